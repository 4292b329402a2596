//! The diff of a configuration file, a template or a lock file.
//!
//! A line of configuration may hold a secret beside the part that changes, so its comments and the
//! literals that the change is not about are masked. A lock file or a version file holds no secrets.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;
use similar::{DiffTag, TextDiff};

use super::description::{Description, Hunk};
use crate::lockfile::{self, LockEntry};
use crate::repair::plan::TextChange;
use crate::syntax::lexical::{Lexed, lex_secrets, lex_template};
use crate::syntax::mask;
use crate::value::source::Source;

pub fn describe_configuration(change: &TextChange) -> Description {
    describe_with(change, lex_secrets, Shown::Changed)
}

/// A migration cuts up and joins the user's own strings, so a literal that changes may be a secret.
pub fn describe_migration(change: &TextChange) -> Description {
    describe_with(change, lex_secrets, Shown::None)
}

pub fn describe_template(change: &TextChange) -> Description {
    describe_with(change, lex_template, Shown::Changed)
}

/// With no literals or comments known, nothing is masked.
pub fn describe_version_file(change: &TextChange) -> Description {
    describe_with(change, |_| Lexed::default(), Shown::Changed)
}

pub fn describe_lock_file(change: &TextChange) -> Description {
    let mut description = describe_version_file(change);

    let after = lockfile::parse(Arc::clone(&change.after));
    for old in &lockfile::parse(Arc::clone(&change.before)).entries {
        let new = after.entry(&old.provider);
        description
            .notes
            .extend(new.and_then(|new| about_version(old, &new.version)));
    }
    description
}

fn about_version(old: &LockEntry, new: &Version) -> Option<String> {
    let warning = match new.cmp(&old.version) {
        Ordering::Equal => return None,
        Ordering::Less => {
            "; that is an older version, which may be unable to read what the newer one wrote into the state"
        }
        Ordering::Greater if new.major != old.version.major => {
            "; that crosses a major version, so read its upgrade guide and the next plan"
        }
        Ordering::Greater => "",
    };

    let provider = old.provider.short();
    Some(format!(
        "{provider} moves from {} to {new}{warning}",
        old.version
    ))
}

fn describe_with(change: &TextChange, lex: fn(&str) -> Lexed, shown: Shown) -> Description {
    let [before, after] = [&change.before, &change.after].map(|source| Side {
        source,
        lexed: lex(&source.text),
        shown,
    });
    describe(&before, &after)
}

/// Which of the literals that may be secrets are shown.
#[derive(Clone, Copy)]
enum Shown {
    /// Those that the change adds or removes.
    Changed,
    None,
}

/// The file before the change, or after it.
struct Side<'a> {
    source: &'a Source,
    lexed: Lexed,
    shown: Shown,
}

/// For each literal, how many more times it stands in the file after the change than before.
type LiteralBalance<'a> = HashMap<&'a str, isize>;

fn describe(before: &Side, after: &Side) -> Description {
    let mut description = Description::new(&before.source.path);
    description.note_encodings(before.source.encoding, after.source.encoding);
    if before.source.bytes().is_empty() {
        description.notes.push("is created".to_owned());
    }

    let mut balance = LiteralBalance::new();
    for literal in before.literals() {
        *balance.entry(literal).or_default() -= 1;
    }
    for literal in after.literals() {
        *balance.entry(literal).or_default() += 1;
    }

    let diff = TextDiff::from_lines(&before.source.text, &after.source.text);
    for operation in diff
        .ops()
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal)
    {
        description.hunks.push(Hunk {
            heading: format!("line {}", operation.old_range().start + 1),
            removed: before.masked_lines(operation.old_range(), &balance),
            added: after.masked_lines(operation.new_range(), &balance),
            resources: Vec::new(),
        });
    }
    description
}

impl<'a> Side<'a> {
    fn literals(&self) -> impl Iterator<Item = &'a str> {
        self.lexed
            .literals
            .iter()
            .map(|range| &self.source.text[range.clone()])
    }

    /// The lines with these indexes, which count from 0.
    fn masked_lines(&self, indexes: Range<usize>, balance: &LiteralBalance) -> Vec<String> {
        indexes
            .map(|index| {
                mask::line(self.source, &self.lexed, index + 1, &|range| {
                    self.may_show(range, balance)
                })
                .text
            })
            .collect()
    }

    fn may_show(&self, range: &Range<usize>, balance: &LiteralBalance) -> bool {
        matches!(self.shown, Shown::Changed) && balance[&self.source.text[range.clone()]] != 0
    }
}
