//! Git conflict markers in a lock file, and the merge of the two sides.

use std::sync::Arc;

use super::change::{self, LockChange, NewEntry};
use super::parse;
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

pub struct Conflict {
    /// The first marker.
    pub span: Span,
    /// The merged text, or why the sides cannot be merged.
    pub merged: Result<String, String>,
}

fn marker(line: &str) -> Option<u8> {
    let first = *line
        .as_bytes()
        .first()
        .filter(|first| b"<|=>".contains(first))?;
    let rest = line.as_bytes().strip_prefix(&[first; 7])?;
    rest.first()
        .is_none_or(u8::is_ascii_whitespace)
        .then_some(first)
}

pub(super) fn find(source: &Arc<Source>) -> Option<Conflict> {
    let line = source
        .text
        .lines()
        .position(|line| marker(line).is_some())?
        + 1;
    Some(Conflict {
        span: source.span(source.line(line)),
        merged: merge(source),
    })
}

/// Our side and theirs, each as a whole file. The base of a diff3 conflict is left out.
fn sides(text: &str) -> Option<[String; 2]> {
    let (mut sides, mut section) = ([String::new(), String::new()], b'>');
    for line in text.split_inclusive('\n') {
        match (section, marker(line)) {
            (b'>', Some(next @ b'<'))
            | (b'<', Some(next @ (b'|' | b'=')))
            | (b'|', Some(next @ b'='))
            | (b'=', Some(next @ b'>')) => {
                section = next;
            }
            (_, Some(_)) => return None,
            (b'<', None) => sides[0] += line,
            (b'=', None) => sides[1] += line,
            (b'>', None) => sides.iter_mut().for_each(|side| *side += line),
            _ => {}
        }
    }
    (section == b'>').then_some(sides)
}

fn merge(source: &Source) -> Result<String, String> {
    let sides = sides(&source.text).ok_or("the markers are incomplete or nested")?;
    let [ours, theirs] = sides.map(|text| parse(Source::new(source.path.clone(), text.into())));
    if !ours.is_valid() || !theirs.is_valid() {
        return Err("one side is not a valid lock file by itself".into());
    }
    let changes = theirs.entries.iter().map(|entry| {
        let (provider, hashes) = (entry.provider.clone(), entry.hashes.clone());
        match ours.entry(&provider) {
            Some(own) if own.version == entry.version => {
                Ok(LockChange::AddHashes(provider, hashes))
            }
            Some(own) => Err(format!(
                "one side locks {} at {} and the other at {}",
                provider.short(),
                own.version,
                entry.version
            )),
            None => Ok(LockChange::Add(NewEntry {
                provider,
                hashes,
                version: entry.version.clone(),
                constraints: entry.constraints.clone(),
            })),
        }
    });
    Ok(change::apply(
        &ours.source,
        &changes.collect::<Result<Vec<_>, _>>()?,
        Tool::Terraform,
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn merged(inside: &str) -> Result<String, String> {
        find(&Source::of(
            "l",
            format!("provider \"a.test/b/c\" {{\n{inside}}}\n"),
        ))
        .unwrap()
        .merged
    }

    #[test]
    fn hashes_are_merged_and_the_base_is_dropped() {
        let text = merged(
            "  version = \"1.0.0\"\n  hashes = [\n<<<<<<< HEAD\n    \"h1:b\",\n||||||| base\n    \"h1:x\",\n=======\n    \"h1:a\",\n>>>>>>> other\n  ]\n",
        );
        assert_eq!(
            text.unwrap(),
            "provider \"a.test/b/c\" {\n  version = \"1.0.0\"\n  hashes = [\n    \"h1:a\",\n    \"h1:b\",\n  ]\n}\n"
        );
    }

    #[test]
    fn different_versions_are_not_merged() {
        let error = merged(
            "<<<<<<< HEAD\n  version = \"1.0.0\"\n=======\n  version = \"2.0.0\"\n>>>>>>> other\n",
        )
        .unwrap_err();
        assert_eq!(
            error,
            "one side locks a.test/b/c at 1.0.0 and the other at 2.0.0"
        );
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn a_merge_is_always_a_valid_file(lines in r#"("h1:[a-c]",?( # c)?\n){0,2}<<<<<<< a\n("h1:[a-c]",\n){0,2}(\|{7}\n)?(={7}\n){0,2}("zh:[a-c]",?\n){0,2}(>{7} b\n)?"#) {
            if let Ok(text) = merged(&format!("version = \"1.0.0\"\nhashes = [\n{lines}]\n")) {
                prop_assert!(parse(Source::of("l", text)).is_valid());
            }
        }
    }
}
