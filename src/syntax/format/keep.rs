//! Makes edits in such a way that what passed `terraform fmt -check` still does.
//!
//! A top-level block that was formatted is formatted again, which changes nothing unless an edit
//! touched it. A block that was not formatted gets its edits and nothing more, since its author
//! has a style of their own.

use std::ops::Range;

use super::layout;
use crate::value::edit::{self, Edit};

/// The endings of the files that Terraform, OpenTofu or Terragrunt would format.
const ENDINGS: [&str; 5] = [".tf", ".tofu", ".tfvars", ".tfbackend", ".hcl"];

/// Whether a file of this name is native HCL that people write. `init` lays out a lock file.
pub fn applies_to(name: &str) -> bool {
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && !name.ends_with(".lock.hcl")
}

/// `after`, which sorted `edits` made of `before`, with its formatting restored. It must parse.
pub fn keep_formatted(before: &str, edits: &[Edit], after: &str) -> String {
    let unformatted: Vec<Range<usize>> = layout::sections(before)
        .iter()
        .filter(|section| !section.corrections.is_empty())
        .map(|section| edit::range_after(&section.range, edits))
        .collect();

    let corrections = layout::sections(after)
        .into_iter()
        .filter(|section| !meets_any(&section.range, &unformatted))
        .flat_map(|section| section.corrections);
    edit::apply(after, corrections.collect())
}

/// Whether `range` shares a byte with one of `others`, which are in order.
fn meets_any(range: &Range<usize>, others: &[Range<usize>]) -> bool {
    let first = others.partition_point(|other| other.end <= range.start);
    others
        .get(first)
        .is_some_and(|other| other.start < range.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` with each `old` renamed to `newer`.
    fn renamed(text: &str) -> String {
        let edits: Vec<Edit> = text
            .match_indices("old")
            .map(|(at, old)| Edit::replace(at..at + old.len(), "newer"))
            .collect();
        keep_formatted(text, &edits, &edit::apply(text, edits.clone()))
    }

    #[test]
    fn only_a_block_that_was_formatted_is_formatted_again() {
        let untouched = "a {\n\tb=1\n}\n";
        let before = "c {\n  old = 1 # one\n  d   = 2 # two\n}\n";
        let after = "c {\n  newer = 1 # one\n  d     = 2 # two\n}\n";
        let own_style = "e {\n    old = 1\n    f = 2\n}\n";

        assert_eq!(
            renamed(&[untouched, before, own_style, before].concat()),
            [untouched, after, &own_style.replace("old", "newer"), after].concat()
        );
    }

    #[test]
    fn top_level_arguments_are_aligned_together_or_not_at_all() {
        assert_eq!(renamed("old = 1\na   = 2"), "newer = 1\na     = 2");
        assert_eq!(renamed("abcd = 1\nold = 2\n"), "abcd = 1\nnewer = 2\n");
    }

    #[test]
    fn other_kinds_of_file_are_left_alone() {
        for name in ["main.tf", "main.tofu", "a.tftest.hcl", "terragrunt.hcl"] {
            assert!(applies_to(name), "{name}");
        }
        for name in [
            "main.tf.json",
            ".terraform.lock.hcl",
            ".terraform-version",
            ".tool-versions",
            "mise.toml",
        ] {
            assert!(!applies_to(name), "{name}");
        }
    }
}
