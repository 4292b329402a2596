//! The model of a lock file: its entries, and whatever makes Terraform refuse it.
//!
//! Every range here is a range of offsets into the text of the file's [`Source`].

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;

use crate::value::addr::Provider;
use crate::value::edit::Edit;
use crate::value::hash::PackageHash;
use crate::value::source::{Source, Span};

pub struct LockFile {
    pub source: Arc<Source>,
    /// The entries whose address and version could be read, even in a file with problems.
    pub entries: Vec<LockEntry>,
    /// What makes Terraform refuse the file.
    pub problems: Vec<LockProblem>,
    /// A file with a merge conflict is not read any further, so it has no entries.
    pub conflict: Option<Conflict>,
}

impl LockFile {
    /// Whether Terraform can read the file.
    pub fn is_valid(&self) -> bool {
        self.problems.is_empty() && self.conflict.is_none()
    }

    pub fn entry(&self, provider: &Provider) -> Option<&LockEntry> {
        self.entries
            .iter()
            .find(|entry| entry.provider == *provider)
    }
}

/// One `provider` block.
pub struct LockEntry {
    pub provider: Provider,
    pub version: Version,
    /// The `constraints` argument as it is written, or the empty string if there is none.
    pub constraints: String,
    pub hashes: BTreeSet<PackageHash>,
    /// The block's type and label: `provider "..."`.
    pub header: Span,
    /// The value of `version`.
    pub version_span: Span,
    pub(super) layout: EntryLayout,
}

impl LockEntry {
    /// The hashes of the contents of packages.
    pub fn h1(&self) -> impl Iterator<Item = &PackageHash> {
        self.hashes.iter().filter(|hash| hash.is_h1())
    }

    /// The hashes of zip files.
    pub fn zh(&self) -> impl Iterator<Item = &PackageHash> {
        self.hashes.iter().filter(|hash| hash.is_zh())
    }
}

/// Where the parts of an entry are. An argument runs from its name to the end of its value.
pub(super) struct EntryLayout {
    pub block: Range<usize>,
    pub version: Range<usize>,
    pub constraints: Option<Range<usize>>,
    pub hashes: Option<Range<usize>>,
    /// The valid items of `hashes`, in the order in which they are written.
    pub hash_items: Vec<HashItem>,
}

pub(super) struct HashItem {
    pub hash: PackageHash,
    /// The string with its quotes.
    pub range: Range<usize>,
}

/// One reason for Terraform to refuse the file.
pub struct LockProblem {
    pub span: Span,
    pub message: String,
    /// The summary of Terraform's own error.
    pub terraform_says: &'static str,
    /// The repair, where there is only one. An empty list means that it is enough to save the text
    /// again as UTF-8.
    pub edits: Option<Vec<Edit>>,
}

/// A Git merge conflict in the file.
pub struct Conflict {
    /// The first marker.
    pub span: Span,
    /// The merged text, or why the sides cannot be merged.
    pub merged: Result<String, String>,
}
