//! A planned change to one file, as it may be shown.

use serde::Serialize;

use crate::model::finding::AffectedResource;
use crate::state::Resource;
use crate::value::path::FilePath;
use crate::value::source::Encoding;

pub struct Description {
    pub path: FilePath,
    pub hunks: Vec<Hunk>,
    /// What else changes, such as the serial or the encoding.
    pub notes: Vec<String>,
    /// Terraform's own commands that would do the same.
    pub commands: Vec<String>,
    /// Whether the file is a copy, so that those commands act on the state that it was copied from.
    pub is_copy: bool,
}

/// One part of a diff. Its fields are those of `changes[].diff[]` in the JSON report.
#[derive(Default, Serialize)]
pub struct Hunk {
    pub heading: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// The state entries that it applies to.
    pub resources: Vec<AffectedResource>,
}

impl Hunk {
    /// A change that is the same for each of some state entries, unless there are none.
    pub fn of_entries(heading: &str, resources: &[&Resource]) -> Option<Self> {
        (!resources.is_empty()).then(|| Self {
            heading: heading.to_owned(),
            resources: resources
                .iter()
                .copied()
                .map(AffectedResource::of)
                .collect(),
            ..Self::default()
        })
    }
}

impl Description {
    pub fn new(path: &FilePath) -> Self {
        Self {
            path: path.clone(),
            hunks: Vec::new(),
            notes: Vec::new(),
            commands: Vec::new(),
            is_copy: false,
        }
    }

    /// Adds a note if the encoding changes.
    pub fn note_encodings(&mut self, before: Encoding, after: Encoding) {
        if before != after {
            self.notes
                .push(format!("is converted from {before} to {after}"));
        }
    }
}
