//! `.terraform.lock.hcl`: bytes in, a spanned model or edits out.

pub mod change;
pub mod conflict;
mod parse;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;

pub use self::parse::parse;
use crate::value::addr::Provider;
use crate::value::edit::Edit;
use crate::value::hash::PackageHash;
use crate::value::source::{Source, Span};

pub struct LockFile {
    pub source: Arc<Source>,
    /// The entries whose address and version could be made out, even in a file with problems.
    pub entries: Vec<LockEntry>,
    /// What makes Terraform refuse the file.
    pub problems: Vec<Problem>,
    pub conflict: Option<conflict::Conflict>,
}

impl LockFile {
    pub fn is_valid(&self) -> bool {
        self.problems.is_empty() && self.conflict.is_none()
    }

    pub fn entry(&self, provider: &Provider) -> Option<&LockEntry> {
        self.entries
            .iter()
            .find(|entry| entry.provider == *provider)
    }
}

pub struct LockEntry {
    pub provider: Provider,
    pub version: Version,
    pub constraints: String,
    pub hashes: BTreeSet<PackageHash>,
    /// `provider "..."`
    pub header: Span,
    pub version_span: Span,
    layout: Layout,
}

/// Where the parts of an entry lie. Arguments run from their name to the end of their value.
struct Layout {
    block: Range<usize>,
    version: Range<usize>,
    constraints: Option<Range<usize>>,
    hashes: Option<Range<usize>>,
    items: Vec<(PackageHash, Range<usize>)>,
}

impl LockEntry {
    pub fn h1(&self) -> impl Iterator<Item = &PackageHash> {
        self.hashes.iter().filter(|hash| hash.is_h1())
    }

    pub fn zh(&self) -> impl Iterator<Item = &PackageHash> {
        self.hashes.iter().filter(|hash| hash.is_zh())
    }
}

pub struct Problem {
    pub span: Span,
    pub message: String,
    /// The summary of Terraform's own error.
    pub terraform_says: &'static str,
    /// The repair, where there is only one. No edits means that encoding the text again is enough.
    pub edits: Option<Vec<Edit>>,
}

/// Whether text is meant as a lock file, whatever state it is in.
pub fn resembles(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let is_entry = |line: &str| {
        let label = line
            .strip_prefix("provider")
            .and_then(|rest| rest.trim_start().strip_prefix('"')?.split('"').next());
        label.is_some_and(|label| label.contains('/'))
    };
    lines.any(|line| {
        line.starts_with("# This file is maintained automatically by") || is_entry(line)
    })
}
