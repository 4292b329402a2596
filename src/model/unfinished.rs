//! The record that `fix` keeps while it writes, and what a later run makes of one that is still there.
//!
//! A record holds the new texts and the edits of the states, and no state's values. It is stored, so the
//! way in which it is serialized must not change.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fix::StateEdit;
use crate::value::path::FilePath;
use crate::value::source::Source;

/// The name of a record is this, an id and `.json`.
pub const RECORD_PREFIX: &str = "unfinished-";

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The files that share a fix, each group in the order in which it is written.
    pub groups: Vec<Vec<RecordedFile>>,
    /// For the folder of each text, by its path from the record's folder, the fingerprint of its other
    /// configuration files. The texts are right only beside those.
    pub neighbours: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedFile {
    /// A remote state's URL, or else the path from the record's folder.
    pub path: String,
    /// The fingerprint of the bytes from which the change was planned.
    pub before: String,
    #[serde(flatten)]
    pub change: RecordedChange,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordedChange {
    /// The new bytes, in Base64.
    Text(String),
    StateEdits(Vec<StateEdit>),
}

/// A group of files whose writing was cut short.
pub struct UnfinishedRepair {
    pub record: FilePath,
    /// The changes that are still to be made, in order. The error says why this run cannot make them,
    /// as a clause that follows "because".
    pub rest: Result<Vec<PendingChange>, String>,
}

#[derive(Clone)]
pub enum PendingChange {
    Text {
        before: Arc<Source>,
        after: Arc<Source>,
    },
    State {
        /// Its index in the model.
        file: usize,
        edits: Vec<StateEdit>,
    },
}
