//! Says why a configuration file could not be read, and whether Terraform certainly cannot either.
//!
//! Our parser is not Terraform's, so a syntax error alone proves nothing. Only the mistakes that
//! are recognised here count as certain. No reason quotes the file, which may hold credentials.

use std::sync::Arc;

use super::names::is_identifier_char;
use crate::syntax::SyntaxError;
use crate::syntax::tokens::{self, Kind};
use crate::value::source::{Source, Span};

#[derive(Clone)]
pub struct Unreadable {
    pub span: Span,
    pub reason: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A form that Terraform 0.11 accepted and no later release does.
    Syntax011,
    /// Two versions of one thing, of which Terraform certainly accepts only one.
    Invalid,
    /// A bracket, string or heredoc that is still open at the end of the file.
    Unclosed,
    /// Anything else. The file may still be valid.
    Unsure,
}

impl Unreadable {
    pub fn from_syntax(source: &Arc<Source>, error: SyntaxError) -> Self {
        let at = source.text.floor_char_boundary(error.offset);
        let line = source.line(source.position(at).line);
        let span = source.span(at..at);

        if source.text[line.clone()].starts_with("<<<<<<< ") {
            return Self::new(span, Cause::Invalid, "it holds Git conflict markers");
        }
        if error.message.contains("redefined attribute") {
            return Self::new(span, Cause::Invalid, "a block sets the same argument twice");
        }

        if !source.path.name().ends_with(".json")
            && let Some(surroundings) = TextAroundError::new(&source.text, line.start, at)
            && let Some(form) = surroundings.form_of_0_11(&error.message)
        {
            return Self::new(span, Cause::Syntax011, form);
        }
        // In JSON, and where lines end with a carriage return alone, the tokens would mislead.
        let has_plain_lines = source.text.contains('\n') || !source.text.contains('\r');
        if has_plain_lines
            && !span.is_json()
            && let Some(opening) = tokens::first_unclosed(&source.text)
        {
            let reason = match opening.kind {
                Kind::OpenHeredoc => "a heredoc is never ended".to_owned(),
                _ => format!("a `{}` is never closed", opening.text),
            };
            return Self::new(source.span(opening.range()), Cause::Unclosed, &reason);
        }
        Self::new(span, Cause::Unsure, &error.message)
    }

    fn new(span: Span, cause: Cause, reason: &str) -> Self {
        Self {
            span,
            reason: reason.to_owned(),
            cause,
        }
    }
}

/// The text around the place at which the parser stopped.
struct TextAroundError<'a> {
    /// The line of the error, trimmed.
    line: &'a str,
    /// Whether no `=` comes before the error on its line.
    is_before_equals: bool,
    /// All the text before the error, and all the text after it, without `gap`.
    before: &'a str,
    after: &'a str,
    /// The white space in which the error lies.
    gap: &'a str,
}

impl<'a> TextAroundError<'a> {
    /// None if the error's line is an empty one at the end of the file.
    fn new(text: &'a str, line_start: usize, at: usize) -> Option<Self> {
        let before = text[..at].trim_end();
        let after = text[at..].trim_start();

        Some(Self {
            line: text[line_start..].lines().next()?.trim(),
            is_before_equals: !text[line_start..at].contains('='),
            before,
            after,
            gap: &text[before.len()..text.len() - after.len()],
        })
    }

    /// Describes the form of Terraform 0.11 at which the parser stopped, if it is one.
    fn form_of_0_11(&self, parser_message: &str) -> Option<&'static str> {
        if self.is_at_quoted_name() {
            Some("an argument name is in quotes")
        } else if self.is_at_name_with_punctuation() {
            Some("an argument name holds a character such as a dot")
        } else if self.is_at_comma_after_value() && parser_message.contains("newline") {
            Some("arguments are separated by commas")
        } else if self.is_at_brace_below_header() {
            Some("a block's `{` is on the next line")
        } else if self.is_at_quoted_block_type() {
            Some("a block type is in quotes")
        } else if self.has_unescaped_percent_brace() {
            Some("a string holds `%{`, which now starts a directive and is written `%%{`")
        } else {
            None
        }
    }

    /// The name of the argument on the line, if the error lies before its `=`. In a block that
    /// stands on one line, the name starts after the `{`.
    fn argument_name(&self) -> Option<&str> {
        if !self.is_before_equals {
            return None;
        }

        let (left, _) = self.line.split_once('=')?;
        Some(left.rsplit('{').next().unwrap_or(left).trim())
    }

    /// `"name" = 1`
    fn is_at_quoted_name(&self) -> bool {
        self.argument_name()
            .is_some_and(|name| name.len() > 1 && name.starts_with('"') && name.ends_with('"'))
    }

    /// `kubernetes.io/role = 1`
    fn is_at_name_with_punctuation(&self) -> bool {
        self.argument_name()
            .is_some_and(|name| name.contains(['.', '/', ':']) && !name.contains([' ', '"']))
    }

    /// `a = 1,`
    fn is_at_comma_after_value(&self) -> bool {
        self.after.starts_with(',')
            && self
                .before
                .ends_with(|c| is_identifier_char(c) || "\"]}".contains(c))
    }

    /// `resource "a" "b"` on one line, and `{` on a later one.
    fn is_at_brace_below_header(&self) -> bool {
        let is_on_later_line = self
            .gap
            .trim_start_matches([' ', '\t', '\r'])
            .starts_with('\n');
        let previous_line = self.before.rsplit('\n').next().unwrap_or_default().trim();
        let follows_header = previous_line.starts_with(is_identifier_char)
            && !previous_line.contains(['=', '{', '}', '(', '[']);

        self.after.starts_with('{') && is_on_later_line && follows_header
    }

    /// `"tags" {`
    fn is_at_quoted_block_type(&self) -> bool {
        self.is_before_equals
            && self.line.starts_with('"')
            && self.line.ends_with('{')
            && !self.line.contains('=')
    }

    /// `format = "%{Referer}i"`
    fn has_unescaped_percent_brace(&self) -> bool {
        let mut after_openers = self.line.split("%{").skip(1);

        self.line.contains("= \"")
            && !self.line.contains("%%{")
            && after_openers.any(|rest| rest.contains('}') && !starts_directive(rest))
    }
}

/// Whether the text that follows a `%{` starts a template directive.
fn starts_directive(text: &str) -> bool {
    let text = text.trim_start_matches(['~', ' ']);
    ["if", "else", "end", "for"]
        .iter()
        .any(|keyword| text.starts_with(keyword))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::native;

    fn cause(text: &str) -> Cause {
        let error = native::parse(text).unwrap_err();
        Unreadable::from_syntax(&Source::of("a.tf", text), error).cause
    }

    #[test]
    fn the_forms_of_0_11_are_recognised() {
        for text in [
            "t {\n  \"a\" = 1\n}",
            "t {\n  a.b = 1\n}",
            "t {\n  a = \"%{Referer}i\"\n}",
            "t {\n  a = 1,\n  b = 2\n}",
            "resource \"a\" \"b\"\n{\n}",
            "t {\n  \"a\" {\n}\n}",
        ] {
            assert!(cause(text) == Cause::Syntax011, "{text}");
        }
    }

    #[test]
    fn a_bracket_that_never_closes_is_certain() {
        for text in [
            "t {",
            "t {\n  a = [1\n}\n",
            "a = f(\n",
            "a = <<E\n}\n",
            "a = \"${b\"\n",
        ] {
            assert!(cause(text) == Cause::Unclosed, "{text}");
        }
    }

    #[test]
    fn other_syntax_errors_are_not_certain() {
        for text in [
            "t {\n  a = \n}",
            "a = b.01",
            "a = [1,,2]",
            "a = {\n\"b\" = )\n}",
        ] {
            assert!(cause(text) == Cause::Unsure, "{text}");
        }
    }
}
