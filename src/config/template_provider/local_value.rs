//! Writes the `locals` block that takes the place of a `template_file` block.
//!
//! The user's expressions are copied as they are written, with their comments. The other comments of
//! the block go above the new value.

use std::ops::Range;

use super::placeholders::{Placeholder, Reason};
use super::references::{code_tokens, is_shadowed, uses_of};
use super::rendering::{LONGEST_RANGE, Rendering, Repetition, Template};
use crate::syntax::tokens::{Token, ends_with_heredoc, tokenize};
use crate::value::edit::{self, Edit};
use crate::value::source::Source;

/// What a repeated block reads of its own instance, such as `count.index`.
const INSTANCE_KEYS: [[&str; 2]; 3] = [["count", "index"], ["each", "key"], ["each", "value"]];

pub struct LocalValue<'a> {
    pub name: &'a str,
    pub source: &'a Source,
    /// The block that it replaces.
    pub block: &'a Range<usize>,
    pub rendering: &'a Rendering,
    /// Whether the template is a file that holds one placeholder and no text.
    pub is_bare_file: bool,
    pub unmarked: Unmarked,
}

/// The parts of a block that may be sensitive. The provider's result never was, so they lose their mark.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Unmarked {
    pub text: bool,
    pub count: bool,
}

/// Before 1.7, `nonsensitive()` refuses a value that is not sensitive.
fn without_mark(expression: String) -> String {
    format!("nonsensitive(sensitive({expression}))")
}

/// Checks that the code of a block reads its instance only in the ways that a loop can provide.
pub fn check_instance_keys(code: &str) -> Result<(), Reason> {
    let tokens = code_tokens(code);

    for object in ["count", "each"] {
        let mut uses = uses_of(&tokens, object);
        let is_used_otherwise = uses.any(|at| {
            let is_key = tokens.get(at + 1).is_some_and(|next| next.is("="));
            !is_key && instance_key(&tokens[at..]).is_none()
        });
        if is_used_otherwise || is_shadowed(&tokens, object) {
            return Err(format!("it uses `{object}` in an unusual way"));
        }
    }
    Ok(())
}

/// The attribute, if `tokens` start with one of [`INSTANCE_KEYS`].
fn instance_key<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let [object, dot, attribute, ..] = tokens else {
        return None;
    };
    (dot.is(".") && INSTANCE_KEYS.contains(&[object.text, attribute.text])).then_some(*attribute)
}

impl LocalValue<'_> {
    /// The edit that replaces the block. `inner` are the edits of the references inside it.
    pub fn edit(&self, mut inner: Vec<Edit>) -> Edit {
        inner.extend(self.instance_key_edits());
        let mut writer = Writer {
            value: self,
            edits: inner,
            copied: Vec::new(),
        };
        let expression = writer.expression();

        let newline = self.source.newline();
        let comments = self.source.lines_of("  ", &writer.other_comments());
        let text = format!(
            "locals {{{newline}{comments}  {} = {expression}{newline}}}",
            self.name
        );
        Edit::replace(self.block.clone(), text)
    }

    fn code(&self) -> &str {
        &self.source.text[self.block.clone()]
    }

    fn instance_key_edits(&self) -> Vec<Edit> {
        let tokens = code_tokens(self.code());
        let mut edits = Vec::new();

        for at in uses_of(&tokens, "count").chain(uses_of(&tokens, "each")) {
            if let Some(attribute) = instance_key(&tokens[at..]) {
                let range = self.block.start + tokens[at].start..self.block.start + attribute.end();
                edits.push(Edit::replace(range, self.loop_variable(attribute.text)));
            }
        }
        edits
    }

    /// `word`, unless the block has a variable of that name already.
    fn loop_variable(&self, word: &str) -> String {
        let tokens = code_tokens(self.code());
        let mut name = word.to_owned();
        while is_shadowed(&tokens, &name) {
            name.insert_str(0, "outer_");
        }
        name
    }
}

struct Writer<'a> {
    value: &'a LocalValue<'a>,
    edits: Vec<Edit>,
    /// The parts of the block that are in the new value.
    copied: Vec<Range<usize>>,
}

impl Writer<'_> {
    fn expression(&mut self) -> String {
        let mut text = self.text();
        let repetition = &self.value.rendering.repetition;
        let unmarked = self.value.unmarked;
        let is_enclosed = unmarked.text || !matches!(repetition, Repetition::Single);
        if is_enclosed && ends_with_heredoc(&tokenize(&text)) {
            text += self.value.source.newline();
        }
        if unmarked.text {
            text = without_mark(text);
        }

        let [index, key, value] =
            ["index", "key", "value"].map(|word| self.value.loop_variable(word));
        match repetition {
            Repetition::Single => text,
            Repetition::Count(count) => {
                format!("[for {index} in {} : {text}]", self.indexes(count))
            }
            Repetition::ForEach(collection) => {
                let collection = self.copy(collection);
                format!("{{ for {key}, {value} in {collection} : {key} => {text} }}")
            }
        }
    }

    /// The list of the numbers below a count. One that may be large is put together from several ranges.
    fn indexes(&mut self, count: &Range<usize>) -> String {
        let mut count = self.copy(count);
        if self.value.unmarked.count {
            count = without_mark(count);
        }
        if self.value.rendering.fits_one_range {
            return format!("range({count})");
        }

        let first = self.value.loop_variable("first");
        format!(
            "flatten([for {first} in range(0, {count}, {LONGEST_RANGE}) : range({first}, min({first} + {LONGEST_RANGE}, {count}))])"
        )
    }

    /// The expression for the text of one instance.
    fn text(&mut self) -> String {
        let rendering = self.value.rendering;

        match &rendering.template {
            Template::Inline {
                range,
                placeholders,
            } => self.inline(range, placeholders),
            Template::File(path) => {
                let vars = rendering.vars.as_ref().map(|vars| self.copy(vars));
                let call = format!(
                    "templatefile({}, {})",
                    self.copy(path),
                    vars.as_deref().unwrap_or("{}")
                );

                // A template that is one placeholder has the type of that value.
                if self.value.is_bare_file {
                    format!("tostring({call})")
                } else {
                    call
                }
            }
        }
    }

    fn inline(&mut self, range: &Range<usize>, placeholders: &[Placeholder]) -> String {
        let code = &self.value.source.text[range.clone()];
        if let [only] = placeholders
            && only.range == (1..code.len() - 1)
        {
            return format!("tostring({})", self.variable(only));
        }

        let mut edits = Vec::new();
        for placeholder in placeholders {
            let interpolation = format!("${{{}}}", self.variable(placeholder));
            edits.push(Edit::replace(placeholder.range.clone(), interpolation));
        }
        edit::apply(code, edits)
    }

    fn variable(&mut self, placeholder: &Placeholder) -> String {
        let variable = self.value.rendering.variable(&placeholder.name);
        self.copy(&variable.expect("the names were checked").value)
    }

    /// A part of the block, with the edits that lie in it.
    fn copy(&mut self, range: &Range<usize>) -> String {
        self.copied.push(range.clone());

        let inside = self
            .edits
            .iter()
            .filter(|edit| range.contains(&edit.range.start));
        let shifted = inside.map(|edit| {
            Edit::replace(
                edit.range.start - range.start..edit.range.end - range.start,
                &edit.text,
            )
        });
        edit::apply(&self.value.source.text[range.clone()], shifted.collect())
    }

    fn other_comments(&self) -> Vec<String> {
        let mut tokens = tokenize(self.value.code());
        tokens.retain(|token| {
            let start = self.value.block.start + token.start;
            token.is_comment() && !self.copied.iter().any(|range| range.contains(&start))
        });
        tokens.iter().map(|token| token.text.to_owned()).collect()
    }
}
