//! The question that the loader asks about each module call, and the answers to it.

use super::manifest::Manifest;
use super::source::ModuleSource;
use crate::io::disk::Disk;
use crate::model::tree::GapKind;
use crate::value::addr::ModulePath;
use crate::value::path::FilePath;

/// One way of finding a module's folder.
pub trait ModuleResolver: Sync {
    /// None means that this resolver does not have the module, and the next one is asked.
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>>;
}

pub struct ModuleRequest<'a> {
    pub source: ModuleSource<'a>,
    /// The names of the calls from the root down to this one.
    pub call_path: &'a ModulePath,
    /// The module that makes the call.
    pub caller: &'a ModuleDir,
    /// The folder in which `init` runs.
    pub root_dir: &'a FilePath,
    /// What `init` has installed for that root.
    pub manifest: &'a Manifest,
    pub disk: &'a Disk,
}

pub struct ModuleDir {
    pub dir: FilePath,
    /// Whether it is a copy of a remote module, which the user cannot edit in place.
    pub installed: bool,
}

pub struct NotResolved {
    pub kind: GapKind,
    /// Completes a sentence that starts with the module's address, such as "is not installed".
    pub reason: String,
}
