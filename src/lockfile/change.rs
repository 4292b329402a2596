//! The changes that a repair can ask for in a lock file, and how a list of them is applied.
//!
//! The file must be valid. A change names a provider and no byte range, so changes from several
//! rules can be applied one after another.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::file::LockFile;
pub use super::render::NewEntry;
use super::{edits, reader, render};
use crate::value::addr::Provider;
use crate::value::edit::{self, Edit};
use crate::value::hash::PackageHash;
use crate::value::release::Tool;
use crate::value::source::Source;

#[derive(Clone, PartialEq)]
pub enum LockChange {
    AddHashes(Provider, BTreeSet<PackageHash>),
    /// The empty string removes the argument.
    SetConstraints(Provider, String),
    Add(NewEntry),
    /// Takes the place of the entry for the same provider.
    Replace(NewEntry),
    Remove(Provider),
}

/// The text of the file after `changes`. An empty file first gets the header that `tool` writes.
pub fn apply(source: &Arc<Source>, changes: &[LockChange], tool: Tool) -> String {
    let mut text = if source.text.is_empty() {
        render::file_header(tool)
    } else {
        source.text.clone()
    };

    // Each change moves the text after it, so the file is read again for the next one.
    for change in changes {
        let file = reader::read(Source::new(source.path.clone(), text.into()));
        let edits = edits_for(&file, change).unwrap_or_default();
        text = edit::apply(&file.source.text, edits);
    }
    text
}

/// Gives `None` if the entry to change is absent, or the entry to add is there already.
fn edits_for(file: &LockFile, change: &LockChange) -> Option<Vec<Edit>> {
    let source = &file.source;
    match change {
        LockChange::AddHashes(provider, hashes) => {
            let entry = file.entry(provider)?;
            Some(edits::add_hashes(source, entry, hashes))
        }
        LockChange::SetConstraints(provider, constraints) => {
            let entry = file.entry(provider)?;
            Some(edits::set_constraints(source, entry, constraints))
        }
        LockChange::Remove(provider) => {
            let entry = file.entry(provider)?;
            Some(vec![edits::remove_entry(source, entry)])
        }
        LockChange::Replace(new) => {
            let block = file.entry(&new.provider)?.layout.block.clone();
            Some(vec![Edit::replace(
                block,
                render::block(new, source.newline()),
            )])
        }
        LockChange::Add(new) => match file.entry(&new.provider) {
            Some(_) => None,
            None => Some(vec![edits::add_entry(file, new)]),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use semver::Version;

    use super::*;

    fn provider(name: &str) -> Provider {
        Provider::implied(name, Tool::Terraform)
    }

    fn entry(name: &str, constraints: &str, hashes: &BTreeSet<PackageHash>) -> NewEntry {
        NewEntry {
            provider: provider(name),
            version: Version::new(1, 0, 0),
            constraints: constraints.to_owned(),
            hashes: hashes.clone(),
        }
    }

    /// The file that Terraform would write for these entries.
    fn written(entries: &[NewEntry], newline: &str) -> String {
        let mut text = render::file_header(Tool::Terraform).replace('\n', newline);
        for entry in entries {
            text += &format!("{newline}{}{newline}", render::block(entry, newline));
        }
        text
    }

    /// Adds `h1:a` and `h1:c` to an entry with this body, and returns the new body.
    fn with_more_hashes(body: &str) -> String {
        let header = "provider \"registry.terraform.io/hashicorp/a\" ";
        let source = Source::of("l", format!("{header}{body}"));
        let hashes = ["h1:a", "h1:c"].map(|hash| hash.parse().unwrap());
        let change = LockChange::AddHashes(provider("a"), hashes.into());

        let text = apply(&source, &[change], Tool::Terraform);
        text.strip_prefix(header).unwrap().to_owned()
    }

    #[test]
    fn comments_survive() {
        let before = r#"{
  version = "1.0.0"
  hashes = [
    "h1:b" # mac
  ]
}"#;
        let after = r#"{
  version = "1.0.0"
  hashes = [
    "h1:a",
    "h1:b", # mac
    "h1:c",
  ]
}"#;
        assert_eq!(with_more_hashes(before), after);
    }

    #[test]
    fn a_block_on_one_line_is_opened_up() {
        let after = r#"{
  version = "1.0.0"
  hashes = [
    "h1:a",
    "h1:c",
  ]
}"#;
        assert_eq!(with_more_hashes(r#"{ version = "1.0.0" }"#), after);
    }

    fn any_hashes() -> impl Strategy<Value = BTreeSet<PackageHash>> {
        let hash = "(h1|zh):[a-cA]".prop_map(|text| text.parse::<PackageHash>().unwrap());
        prop::collection::btree_set(hash, 0..5)
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn edits_give_what_writing_afresh_gives(
            old_hashes in any_hashes(),
            new_hashes in any_hashes(),
            old_constraints in r"(~> 1\.0)?",
            new_constraints in r"(~> 1\.[01])?",
            added_name in "[ace]",
            newline in "\r?\n",
        ) {
            let untouched = entry("d", "", &old_hashes);
            let added = entry(&added_name, "", &new_hashes);
            let before = [
                entry("b", &old_constraints, &old_hashes),
                untouched.clone(),
                entry("f", "", &old_hashes),
            ];
            let changes = [
                LockChange::AddHashes(provider("b"), new_hashes.clone()),
                LockChange::SetConstraints(provider("b"), new_constraints.clone()),
                LockChange::Remove(provider("f")),
                LockChange::Add(added.clone()),
            ];

            let source = Source::of("l", written(&before, &newline));
            let changed = apply(&source, &changes, Tool::Terraform);

            let all_hashes = &old_hashes | &new_hashes;
            let mut expected = [entry("b", &new_constraints, &all_hashes), untouched, added];
            expected.sort_by_key(|entry| entry.provider.clone());
            prop_assert_eq!(changed, written(&expected, &newline));
        }
    }
}
