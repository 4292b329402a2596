//! Finds, by its name alone, where an attribute is read from a value that cannot be traced to a resource.

use super::module::Module;
use super::names::is_identifier_char;
use crate::syntax::tokens::{Token, tokenize};
use crate::value::source::Span;

pub struct UntracedRead {
    pub span: Span,
    /// Whether it is a `lookup` with a default, which does not fail.
    pub has_default: bool,
}

/// The places in a module that read an attribute of this name from something that may have come from elsewhere:
/// a local value, an output, the variable of a loop or the result of a function. An input variable counts in a module
/// that `is_called`.
pub fn reads_of(
    module: &Module,
    resource_type: &str,
    name: &str,
    is_called: bool,
) -> Vec<UntracedRead> {
    let (dotted, quoted) = (format!(".{name}"), format!("\"{name}\""));
    let mut places = Vec::new();

    for file in &module.files {
        let text = &file.source.text;
        if !text.contains(&dotted) && !text.contains(&quoted) {
            continue;
        }

        let tokens = tokenize(text);
        for index in 1..tokens.len() {
            let (token, before) = (&tokens[index], &tokens[index - 1]);
            let is_key = text[token.start..].starts_with(&quoted);
            let is_looked_up = is_key && before.is(",") && is_in_lookup(&tokens[..index - 1]);
            if !(is_looked_up || (is_key && before.is("[")) || (token.is(name) && before.is("."))) {
                continue;
            }

            let may_be_resource = match names_before(&tokens[..index - 1])[..] {
                [kind, _] | ["data", kind, _] if is_looked_up && kind == resource_type => true,
                ["var", _, ..] => is_called,
                ["local", _, ..] | ["module", _, _, ..] | ["each", "value", ..] => true,
                [
                    "var" | "local" | "module" | "each" | "self" | "count" | "path" | "terraform"
                    | "data" | "ephemeral",
                    ..,
                ] => false,
                [kind, resource, ..] => module.blocks().at(&format!("{kind}.{resource}")).is_none(),
                [kind] => module.blocks().at(&format!("{kind}.{name}")).is_none(),
                // A list that starts with the name.
                [] => {
                    !before.is("[") || tokens[..index - 1].last().is_some_and(|last| last.is(")"))
                }
            };
            places.extend(may_be_resource.then(|| UntracedRead {
                span: file.source.span(
                    token.start..token.start + if is_key { quoted.len() } else { name.len() },
                ),
                has_default: is_looked_up && tokens.get(index + 3).is_some_and(|next| next.is(",")),
            }));
        }
    }
    places
}

/// Whether `tokens` end with the first argument of `lookup`.
fn is_in_lookup(tokens: &[Token]) -> bool {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate().rev() {
        match token.text {
            ")" | "]" | "}" => depth += 1,
            "(" | "[" | "{" if depth > 0 => depth -= 1,
            "(" => return tokens[..index].last().is_some_and(|name| name.is("lookup")),
            "[" | "{" | "," if depth == 0 => return false,
            _ => {}
        }
    }
    false
}

/// The names of the reference with which `tokens` end. There are none if it starts with a call or a bracket.
fn names_before<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut depth = 0_usize;

    for (index, token) in tokens.iter().enumerate().rev() {
        match token.text {
            "]" => depth += 1,
            "[" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            "." | "*" => {}
            digits if digits.parse::<usize>().is_ok() => {}
            name if name.starts_with(is_identifier_char) => {
                names.insert(0, name);
                if !tokens[..index].last().is_some_and(|before| before.is(".")) {
                    return names;
                }
            }
            _ => break,
        }
    }
    Vec::new()
}
