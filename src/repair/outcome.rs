//! What came of each change of a plan, for the report.

use std::fmt::Display;

use anyhow::Result;

use crate::model::Failure;
use crate::model::hold::Hold;
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;

/// What came of one change. Both `written` and `failure` are set if the state was written but
/// something is left to do, such as storing its digest.
pub struct Outcome {
    pub path: FilePath,
    pub written: Option<Written>,
    pub failure: Option<Failure>,
    /// Set if it was left for a reason that showed only when it was to be written. That is no failure.
    pub hold: Option<Hold>,
}

#[derive(Default)]
pub struct Written {
    /// The file that holds the original.
    pub backup: Option<String>,
    /// The version in the backend that holds the original.
    pub version_id: Option<String>,
    /// That of a state's new bytes.
    pub digest: Option<StateDigest>,
    pub notes: Vec<String>,
    /// The script that puts a repaired download back.
    pub upload_script: Option<String>,
    /// What is left to do.
    pub(super) unfinished: Option<String>,
}

impl Outcome {
    pub(super) fn new(path: &FilePath, result: Result<Written>) -> Self {
        let failure = match &result {
            Ok(written) => written
                .unfinished
                .as_ref()
                .map(|left| Failure::new(path, left)),
            Err(error) => Some(Failure::new(path, error)),
        };
        Self {
            path: path.clone(),
            written: result.ok(),
            failure,
            hold: None,
        }
    }

    pub(super) fn held(path: &FilePath, hold: Hold) -> Self {
        Self {
            path: path.clone(),
            written: None,
            failure: None,
            hold: Some(hold),
        }
    }

    /// Adds something that went wrong afterwards.
    pub(super) fn add_failure(&mut self, cause: impl Display) {
        let message = match self.failure.take() {
            Some(earlier) => format!("{}\n{cause:#}", earlier.message),
            None => format!("{cause:#}"),
        };
        self.failure = Some(Failure::new(&self.path, message));
    }
}
