//! Finds the references to data sources in a file, and the edits that point them at a local value.
//!
//! It works on tokens, and edits only the two ends of a reference. So whatever stands in an index,
//! even another reference, can have edits of its own.

use std::ops::Range;

use super::rendering::Repetition;
use crate::syntax::tokens::{Kind, Token, tokenize};
use crate::value::edit::Edit;

/// One `data.TYPE.NAME`, with what follows it.
pub struct DataReference<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub kind_range: Range<usize>,
    /// From `data` to the name.
    pub head: Range<usize>,
    /// None unless it reads `rendered` or `id`.
    reading: Option<Reading>,
}

struct Reading {
    selector: Selector,
    is_id: bool,
    /// `.rendered` or `.id`.
    attribute: Range<usize>,
}

/// What stands between the name and the attribute.
enum Selector {
    Nothing,
    /// `[expression]`, which stays as it is.
    Index,
    /// `.0`
    Number(Range<usize>),
    /// `.*` or `[*]`
    Splat(Range<usize>),
}

/// The tokens of a file without its comments and line breaks.
pub fn code_tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokenize(text);
    tokens.retain(|token| !token.is_comment() && token.kind != Kind::Newline);
    tokens
}

/// The positions at which the variable `name` is read, as opposed to an attribute of that name.
pub fn uses_of<'t>(tokens: &'t [Token], name: &'t str) -> impl Iterator<Item = usize> + 't {
    (0..tokens.len()).filter(move |&at| tokens[at].is(name) && !(at > 0 && tokens[at - 1].is(".")))
}

/// Whether a loop or a `dynamic` block has a variable called `name`, which hides the built-in one.
pub fn is_shadowed(tokens: &[Token], name: &str) -> bool {
    tokens.array_windows().any(|[before, middle, after]| {
        let is_loop_variable = middle.is(name) && (before.is("for") || after.is("in"));
        let is_iterator = before.is("iterator") && after.is(name);
        is_loop_variable || is_iterator || (before.is("dynamic") && after.text == name)
    })
}

pub fn find<'a>(tokens: &[Token<'a>]) -> Vec<DataReference<'a>> {
    let mut references = Vec::new();
    for at in uses_of(tokens, "data") {
        if let [data, first_dot, kind, second_dot, name, rest @ ..] = &tokens[at..]
            && first_dot.is(".")
            && second_dot.is(".")
        {
            references.push(DataReference {
                kind: kind.text,
                name: name.text,
                kind_range: kind.range(),
                head: data.start..name.end(),
                reading: Reading::at_start_of(rest),
            });
        }
    }
    references
}

impl Reading {
    fn at_start_of(tokens: &[Token]) -> Option<Self> {
        let (selector, rest) = Selector::at_start_of(tokens)?;
        let [dot, attribute, after @ ..] = rest else {
            return None;
        };
        if !dot.is(".") || !(attribute.is("rendered") || attribute.is("id")) {
            return None;
        }

        // What follows a splat applies to each item. Only an index after `.*` applies to the list.
        let next = after.first();
        let is_continued =
            next.is_some_and(|next| next.is(".") || (next.is("[") && tokens[0].is("[")));
        if matches!(selector, Selector::Splat(_)) && is_continued {
            return None;
        }

        Some(Self {
            selector,
            is_id: attribute.is("id"),
            attribute: dot.start..attribute.end(),
        })
    }
}

impl Selector {
    /// The selector, and the tokens after it.
    fn at_start_of<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(Self, &'t [Token<'a>])> {
        Some(match tokens {
            [open, star, close, rest @ ..] if open.is("[") && star.is("*") && close.is("]") => {
                (Self::Splat(open.start..close.end()), rest)
            }
            [open, ..] if open.is("[") => (Self::Index, after_brackets(tokens)?),
            [dot, star, rest @ ..] if dot.is(".") && star.is("*") => {
                (Self::Splat(dot.start..star.end()), rest)
            }
            [dot, number, rest @ ..] if dot.is(".") && number.kind == Kind::Number => {
                (Self::Number(dot.start..number.end()), rest)
            }
            _ => (Self::Nothing, tokens),
        })
    }
}

fn after_brackets<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += token.nesting();
        depth == 0
    })?;
    Some(&tokens[close + 1..])
}

impl DataReference<'_> {
    pub fn reads_text_or_id(&self) -> bool {
        self.reading.is_some()
    }

    /// The edits that make it read `local`, which holds the text of each instance. None if it does
    /// not fit the way in which the block is repeated. `text` is that of the file.
    pub fn edits(&self, text: &str, local: &str, repetition: &Repetition) -> Option<Vec<Edit>> {
        let Reading {
            selector,
            is_id,
            attribute,
        } = self.reading.as_ref()?;

        let index = match (selector, repetition) {
            (Selector::Splat(splat), _) => {
                let list = list_of_instances(local, repetition, *is_id)?;
                return Some(vec![
                    Edit::replace(self.head.clone(), list),
                    Edit::delete(splat.start..attribute.end),
                ]);
            }
            (Selector::Number(range), Repetition::Count(_)) => {
                let number = text[range.clone()].trim_start_matches('.').trim();
                Some(Edit::replace(range.clone(), format!("[{number}]")))
            }
            (Selector::Nothing, Repetition::Single)
            | (Selector::Index, Repetition::Count(_) | Repetition::ForEach(_)) => None,
            _ => return None,
        };

        // The provider made the id from the text in just this way.
        let (open, close) = if *is_id { ("sha256(", ")") } else { ("", "") };
        let mut edits = vec![Edit::replace(self.head.clone(), format!("{open}{local}"))];
        edits.extend(index);
        edits.push(Edit::replace(attribute.clone(), close));
        Some(edits)
    }
}

/// What a splat gives. On a block with one instance, that is a list of one.
fn list_of_instances(local: &str, repetition: &Repetition, is_id: bool) -> Option<String> {
    Some(match (repetition, is_id) {
        (Repetition::Single, false) => format!("[{local}]"),
        (Repetition::Single, true) => format!("[sha256({local})]"),
        (Repetition::Count(_), false) => local.to_owned(),
        (Repetition::Count(_), true) => format!("[for text in {local} : sha256(text)]"),
        (Repetition::ForEach(_), _) => return None,
    })
}
