//! Finds Git conflict markers in a lock file, and merges the two sides.
//!
//! The merge keeps the entries and hashes of both sides. It never chooses between two versions of a
//! provider.

use std::sync::Arc;

use super::change::{self, LockChange, NewEntry};
use super::file::{Conflict, LockEntry, LockFile};
use super::reader;
use crate::value::release::Tool;
use crate::value::source::Source;

const MARKER_LENGTH: usize = 7;

/// The conflict in a file, if any of its lines is a marker.
pub fn find(source: &Arc<Source>) -> Option<Conflict> {
    let mut lines = source.text.lines();
    let index = lines.position(|line| section_started_by(line).is_some())?;

    Some(Conflict {
        span: source.span(source.line(index + 1)),
        merged: merge(source),
    })
}

/// Which version of the file a line belongs to.
#[derive(Clone, Copy, PartialEq)]
enum ConflictSection {
    /// Outside any conflict.
    Common,
    Ours,
    /// The common ancestor, which Git shows in the diff3 style.
    Base,
    Theirs,
}

impl ConflictSection {
    fn may_precede(self, next: Self) -> bool {
        match self {
            Self::Common => next == Self::Ours,
            Self::Ours => next == Self::Base || next == Self::Theirs,
            Self::Base => next == Self::Theirs,
            Self::Theirs => next == Self::Common,
        }
    }
}

/// The section that follows `line`, if that is a conflict marker.
fn section_started_by(line: &str) -> Option<ConflictSection> {
    let (marker, rest) = line.split_at_checked(MARKER_LENGTH)?;
    let section = match marker {
        "<<<<<<<" => ConflictSection::Ours,
        "|||||||" => ConflictSection::Base,
        "=======" => ConflictSection::Theirs,
        ">>>>>>>" => ConflictSection::Common,
        _ => return None,
    };

    let ends_there = rest.chars().next().is_none_or(|c| c.is_ascii_whitespace());
    ends_there.then_some(section)
}

/// The two sides of a conflict, each as a whole file.
#[derive(Default)]
struct ConflictSides {
    ours: String,
    theirs: String,
}

/// Gives `None` if the markers are out of order.
fn split_sides(text: &str) -> Option<ConflictSides> {
    let mut sides = ConflictSides::default();
    let mut section = ConflictSection::Common;

    for line in text.split_inclusive('\n') {
        if let Some(next) = section_started_by(line) {
            if !section.may_precede(next) {
                return None;
            }
            section = next;
            continue;
        }

        match section {
            ConflictSection::Common => {
                sides.ours += line;
                sides.theirs += line;
            }
            ConflictSection::Ours => sides.ours += line,
            ConflictSection::Theirs => sides.theirs += line,
            ConflictSection::Base => {}
        }
    }

    (section == ConflictSection::Common).then_some(sides)
}

/// Our side, with the entries and hashes of their side added.
fn merge(source: &Source) -> Result<String, String> {
    let sides = split_sides(&source.text).ok_or("the markers are incomplete or nested")?;
    let ours = reader::read(Source::new(source.path.clone(), sides.ours.into()));
    let theirs = reader::read(Source::new(source.path.clone(), sides.theirs.into()));
    if !ours.is_valid() || !theirs.is_valid() {
        return Err("one side is not a valid lock file by itself".into());
    }

    let changes: Vec<LockChange> = theirs
        .entries
        .into_iter()
        .map(|entry| change_to_take_in(&ours, entry))
        .collect::<Result<_, _>>()?;
    Ok(change::apply(&ours.source, &changes, Tool::Terraform))
}

/// The change that brings one of their entries into our file.
fn change_to_take_in(our_file: &LockFile, theirs: LockEntry) -> Result<LockChange, String> {
    let Some(ours) = our_file.entry(&theirs.provider) else {
        return Ok(LockChange::Add(NewEntry {
            provider: theirs.provider,
            version: theirs.version,
            constraints: theirs.constraints,
            hashes: theirs.hashes,
        }));
    };

    if ours.version != theirs.version {
        return Err(format!(
            "one side locks {} at {} and the other at {}",
            theirs.provider.short(),
            ours.version,
            theirs.version
        ));
    }
    Ok(LockChange::AddHashes(theirs.provider, theirs.hashes))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Merges a file of one entry, which has this text between its braces.
    fn merged(body: &str) -> Result<String, String> {
        let source = Source::of("l", format!("provider \"a.test/b/c\" {{{body}}}\n"));
        find(&source).unwrap().merged
    }

    #[test]
    fn hashes_are_merged_and_the_base_is_dropped() {
        let body = concat!(
            "\n",
            "  version = \"1.0.0\"\n",
            "  hashes = [\n",
            "<<<<<<< HEAD\n",
            "    \"h1:b\",\n",
            "||||||| base\n",
            "    \"h1:x\",\n",
            "=======\n",
            "    \"h1:a\",\n",
            ">>>>>>> other\n",
            "  ]\n",
        );
        let expected = r#"provider "a.test/b/c" {
  version = "1.0.0"
  hashes = [
    "h1:a",
    "h1:b",
  ]
}
"#;

        assert_eq!(merged(body).unwrap(), expected);
    }

    #[test]
    fn different_versions_are_not_merged() {
        let body = concat!(
            "\n",
            "<<<<<<< HEAD\n",
            "  version = \"1.0.0\"\n",
            "=======\n",
            "  version = \"2.0.0\"\n",
            ">>>>>>> other\n",
        );

        assert_eq!(
            merged(body).unwrap_err(),
            "one side locks a.test/b/c at 1.0.0 and the other at 2.0.0"
        );
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn a_merge_is_always_a_valid_file(
            common in r#"("h1:[a-c]",?( # c)?\n){0,2}"#,
            ours in r#"<<<<<<< a\n("h1:[a-c]",\n){0,2}(\|{7}\n)?"#,
            theirs in r#"(={7}\n){0,2}("zh:[a-c]",?\n){0,2}(>{7} b\n)?"#,
        ) {
            let body = format!("\nversion = \"1.0.0\"\nhashes = [\n{common}{ours}{theirs}]\n");

            if let Ok(text) = merged(&body) {
                let source = Source::of("l", text);
                prop_assert!(find(&source).is_none());
                prop_assert!(reader::read(source).is_valid());
            }
        }
    }
}
