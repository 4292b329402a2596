//! Empties the `provider` blocks that `validate` refuses, so that a second run reaches their resources.
//!
//! `validate` passes over every resource of a provider whose settings have an error. After a major
//! version of a provider both are often wrong, and one report should name both.

use std::fs;
use std::io;
use std::path::Path;

use super::diagnostics::Diagnostic;
use super::scratch;
use crate::syntax::tokens::{Kind, Token, tokenize};
use crate::value::edit::{self, Edit};
use crate::value::source::decode;

/// Empties the blocks in which `errors` lie, and says whether there were any. Every line keeps its number.
pub fn empty_refused(working_dir: &Path, top: &Path, errors: &[Diagnostic]) -> io::Result<bool> {
    let mut any_emptied = false;

    for place in errors.iter().flat_map(|error| &error.place) {
        // A module with an absolute source is installed as a link, which leads out of the copy.
        let path = dunce::canonicalize(working_dir.join(&place.file));
        let Some(path) = path.ok().filter(|path| path.starts_with(top)) else {
            continue;
        };

        let text = decode(&fs::read(&path)?).into_owned();
        if let Some(edit) = emptying(&text, place.line) {
            let mut bytes = text.into_bytes();
            edit::splice(&mut bytes, &[edit]);
            scratch::write(&path, &bytes)?;
            any_emptied = true;
        }
    }
    Ok(any_emptied)
}

/// The edit that leaves only the alias in the `provider` block on this line, if one is there.
fn emptying(text: &str, line: usize) -> Option<Edit> {
    let mut tokens = tokenize(text);
    tokens.retain(|token| !token.is_comment());
    let line_start: usize = text
        .split_inclusive('\n')
        .take(line.saturating_sub(1))
        .map(str::len)
        .sum();

    let mut blocks = items(&tokens).into_iter();
    let block = blocks.find(|item| item.last().is_some_and(|last| last.end() > line_start))?;
    let open = block.iter().position(|token| token.is("{"))?;
    let (close, body) = block[open + 1..].split_last()?;
    if !block[0].is("provider") {
        return None;
    }

    let range = block[open].end()..close.start;
    let mut lines = vec![""; text[range.clone()].matches('\n').count() + 1];
    if let Some(alias) = items(body).into_iter().find(|item| item[0].is("alias")) {
        let second_or_only = usize::from(lines.len() > 1);
        lines[second_or_only] = &text[alias[0].start..alias[alias.len() - 1].end()];
    }
    Some(Edit::replace(range, lines.join("\n")))
}

/// The arguments and blocks of a body, none of which is empty.
fn items<'a>(body: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let mut depth = 0;
    let parts = body.split(|token| {
        depth += token.nesting();
        depth == 0 && token.kind == Kind::Newline
    });
    parts.filter(|part| !part.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "locals {\n a = 1\n}\nprovider \"helm\" { # x\n kubernetes {\n alias = 1\n }\n alias = \"b\"\n}\n";

    #[test]
    fn only_the_alias_and_the_line_breaks_stay() {
        assert_eq!(emptying(TEXT, 5).unwrap().text, "\nalias = \"b\"\n\n\n\n");
        assert!(emptying(TEXT, 2).is_none());
    }
}
