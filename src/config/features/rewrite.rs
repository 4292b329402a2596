//! Rewrites `list(a, b)` as `tolist([a, b])`, and `map(k, v)` as `tomap({k = v})`.
//!
//! Only the function's name and punctuation change. The arguments are not touched, so their
//! comments and line breaks survive, and the edits for nested calls never overlap.

use std::ops::Range;

use hcl::edit::expr::{Expression, FuncCall};

use crate::syntax::range_of;
use crate::syntax::tokens::{Token, ends_with_heredoc, has_bare_line_break, tokenize};
use crate::value::edit::Edit;

/// The edits for the call that covers `range` of `text`, unless it cannot be rewritten safely.
pub fn edits(text: &str, call: &FuncCall, range: Range<usize>) -> Option<Vec<Edit>> {
    let name = call.name.name.as_str();
    let after_name = text.get(range.clone())?.strip_prefix(name)?;
    let parenthesis = range.start + name.len() + after_name.strip_suffix(')')?.find('(')?;

    let written = WrittenCall {
        text,
        arguments: call.args.iter().collect(),
        opening: range.start..parenthesis + 1,
        closing: range.end - 1..range.end,
    };
    let is_list = name == "list";

    if call.args.expand_final() {
        return if is_list {
            written.expanded_list_edits()
        } else {
            None
        };
    }
    if is_list {
        Some(written.list_edits())
    } else {
        written.map_edits()
    }
}

struct WrittenCall<'a> {
    /// The text of the whole file.
    text: &'a str,
    arguments: Vec<&'a Expression>,
    /// The function's name and the `(`.
    opening: Range<usize>,
    /// The `)`.
    closing: Range<usize>,
}

impl WrittenCall<'_> {
    fn list_edits(&self) -> Vec<Edit> {
        vec![
            Edit::replace(self.opening.clone(), "tolist(["),
            Edit::replace(self.closing.clone(), "])"),
        ]
    }

    /// Turns `list(x...)` into `tolist(x)`.
    fn expanded_list_edits(&self) -> Option<Vec<Edit>> {
        let [only] = self.arguments[..] else {
            return None;
        };
        let end = range_of(only).end;
        let dots = end + self.text[end..self.closing.end].rfind("...")?;

        Some(vec![
            Edit::replace(self.opening.clone(), "tolist("),
            Edit::delete(dots..dots + "...".len()),
        ])
    }

    fn map_edits(&self) -> Option<Vec<Edit>> {
        let mut edits = vec![Edit::replace(self.opening.clone(), "tomap({")];

        for pair in self.arguments.chunks(2) {
            let [key, value] = pair else {
                return None;
            };
            edits.extend(self.pair_edits(key, value)?);
        }

        edits.push(Edit::replace(self.closing.clone(), "})"));
        Some(edits)
    }

    /// Turns `key, value` into `key = value`, with parentheses where an object needs them.
    fn pair_edits(&self, key: &Expression, value: &Expression) -> Option<[Edit; 3]> {
        let key_range = range_of(key);
        let value_range = range_of(value);

        let between = key_range.end..value_range.start;
        if self.text[between.clone()].trim() != "," || ends_with_heredoc(&self.tokens_of(key)) {
            return None;
        }

        // A line break ends an item in an object, though it does not end an argument in a call.
        let around_key = Parentheses::when(key_needs_parentheses(key));
        let around_value = Parentheses::when(has_bare_line_break(&self.tokens_of(value)));

        Some([
            Edit::insert(key_range.start, around_key.open),
            Edit::replace(
                between,
                format!("{} = {}", around_key.close, around_value.open),
            ),
            self.end_item(value, around_value.close)?,
        ])
    }

    /// The edit that ends an item after `value`, with the parenthesis `close` or with nothing.
    fn end_item(&self, value: &Expression, close: &str) -> Option<Edit> {
        let end = range_of(value).end;
        let after = &self.text[end..self.closing.end];
        if !ends_with_heredoc(&self.tokens_of(value)) {
            return ends_pair(after).then(|| Edit::insert(end, close));
        }

        // Nothing may follow a heredoc's delimiter on its line.
        let next = self.closing.end - after.trim_start().len();
        match self.text.as_bytes()[next] {
            // The line break has ended the item, and an object takes no second separator.
            b',' if close.is_empty() => Some(Edit::delete(next..next + 1)),
            b',' | b')' => Some(Edit::insert(next, close)),
            _ => None,
        }
    }

    fn tokens_of(&self, expression: &Expression) -> Vec<Token<'_>> {
        tokenize(&self.text[range_of(expression)])
    }
}

/// What to put before and after an expression: parentheses, or nothing.
struct Parentheses {
    open: &'static str,
    close: &'static str,
}

impl Parentheses {
    fn when(needed: bool) -> Self {
        if needed {
            Self {
                open: "(",
                close: ")",
            }
        } else {
            Self {
                open: "",
                close: "",
            }
        }
    }
}

/// Whether what follows a value is its comma on the same line, or the end of the call.
fn ends_pair(after: &str) -> bool {
    after.trim_start_matches([' ', '\t']).starts_with(',') || after.trim() == ")"
}

/// Without parentheses, an object would take a key such as `name` literally.
fn key_needs_parentheses(key: &Expression) -> bool {
    !matches!(
        key,
        Expression::String(_) | Expression::StringTemplate(_) | Expression::Parenthesis(_)
    )
}
