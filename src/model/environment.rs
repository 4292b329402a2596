//! An environment: one of several backends that a root is run with, each described by a file for
//! `init -backend-config`.

use crate::config::backend::BackendConfig;
use crate::value::path::FilePath;

pub struct Environment {
    /// The file's path from the root's folder, without its ending.
    pub name: String,
    pub file: FilePath,
    /// The root's backend with the file's arguments. None if the file could not be read.
    pub backend: Option<BackendConfig>,
    /// The states of its workspaces. Another environment may share one.
    pub states: Vec<FilePath>,
    /// Why some state of it was not read, if one was not.
    pub state_not_read: Option<String>,
}
