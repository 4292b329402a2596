//! Something that could not be read or written. Unlike a finding, it means that the job was not
//! done, and the exit status is 2.

use std::fmt::Display;

use serde::Serialize;

use crate::value::path::FilePath;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Failure {
    pub path: String,
    /// The cause and a next step.
    pub message: String,
}

impl Failure {
    pub fn new(path: &FilePath, cause: impl Display) -> Self {
        // The alternate form of an `anyhow::Error` has its whole chain of causes.
        Self {
            path: path.shown().to_owned(),
            message: format!("{cause:#}"),
        }
    }
}
