//! Why a configuration file could not be read, and whether Terraform certainly cannot either.

use std::sync::Arc;

use crate::syntax::SyntaxError;
use crate::value::source::{Source, Span};

#[derive(Clone)]
pub struct Unreadable {
    pub span: Span,
    pub reason: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A form that 0.11 accepted and no later release does.
    Syntax011,
    /// Something else that Terraform certainly refuses.
    Invalid,
    /// Anything else. Our parser is not Terraform's, so the file may still be valid.
    Unsure,
}

impl Unreadable {
    pub fn from_syntax(source: &Arc<Source>, error: SyntaxError) -> Self {
        let at = source.text.floor_char_boundary(error.offset);
        let line = source.line(source.position(at).line);
        let (cause, reason) = if source.text[line.clone()].starts_with("<<<<<<< ") {
            (Cause::Invalid, "it holds Git conflict markers".to_owned())
        } else if error.message.contains("redefined attribute") {
            (
                Cause::Invalid,
                "a block sets the same argument twice".to_owned(),
            )
        } else if let Some(form) = form_of_0_11(&source.text, line.start, at, &error.message)
            && !source.path.name().ends_with(".json")
        {
            (Cause::Syntax011, form.to_owned())
        } else {
            (Cause::Unsure, error.message)
        };
        Self {
            span: source.span(at..at),
            reason,
            cause,
        }
    }
}

fn form_of_0_11(text: &str, line_start: usize, at: usize, message: &str) -> Option<&'static str> {
    let line = text[line_start..].lines().next()?.trim();
    let (before, after) = (text[..at].trim_end(), text[at..].trim_start());
    let is_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    // What stands before `=` on the line, or after the `{` of a one-line block.
    let key = line
        .split_once('=')
        .map(|(key, _)| key.rsplit('{').next().unwrap_or(key).trim());
    let at_key = !text[line_start..at].contains('=');
    let is_not_directive = |rest: &str| {
        !["if", "else", "end", "for"]
            .iter()
            .any(|word| rest.trim_start_matches(['~', ' ']).starts_with(word))
            && rest.contains('}')
    };
    let is_header =
        |line: &str| line.starts_with(is_name) && !line.contains(['=', '{', '}', '(', '[']);
    if at_key && key.is_some_and(|key| key.len() > 1 && key.starts_with('"') && key.ends_with('"'))
    {
        Some("an argument name is in quotes")
    } else if at_key
        && key.is_some_and(|key| key.contains(['.', '/', ':']) && !key.contains([' ', '"']))
    {
        Some("an argument name holds a character such as a dot")
    } else if after.starts_with(',')
        && before.ends_with(|c| is_name(c) || "\"]}".contains(c))
        && message.contains("newline")
    {
        Some("arguments are separated by commas")
    } else if after.starts_with('{')
        && text[before.len()..]
            .trim_start_matches([' ', '\t', '\r'])
            .starts_with('\n')
        && is_header(before.rsplit('\n').next()?.trim())
    {
        Some("a block's `{` is on the next line")
    } else if at_key && line.starts_with('"') && line.ends_with('{') && key.is_none() {
        Some("a block type is in quotes")
    } else if line.contains("= \"")
        && !line.contains("%%{")
        && line.split("%{").skip(1).any(is_not_directive)
    {
        Some("a string holds `%{`, which now starts a directive and is written `%%{`")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::native;

    fn cause(text: &str) -> Cause {
        Unreadable::from_syntax(&Source::of("a.tf", text), native::parse(text).unwrap_err()).cause
    }

    #[test]
    fn only_forms_of_0_11_are_called_so() {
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
        for text in [
            "t {\n  a = \n}",
            "t {",
            "a = b.01",
            "a = [1,,2]",
            "a = {\n\"b\" = )\n}",
        ] {
            assert!(cause(text) == Cause::Unsure, "{text}");
        }
    }
}
