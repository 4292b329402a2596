//! The question that the loader asks about each module call, and the answers to it.

use semver::Version;

use super::fetch::{Packages, Writer};
use super::manifest::Manifest;
use super::source::ModuleSource;
use crate::io::disk::Disk;
use crate::model::tree::GapKind;
use crate::value::addr::{ModuleAddress, ModulePath, PackageAddress};
use crate::value::path::FilePath;
use crate::value::release::Release;

/// One way of finding a module's folder.
pub trait ModuleResolver: Sync {
    /// None means that such a call is not this resolver's business.
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>>;
}

pub struct ModuleRequest<'a> {
    pub source: ModuleSource<'a>,
    /// The call's `version`.
    pub version: Option<&'a str>,
    /// For a remote source, what to fetch or why nothing can be.
    pub address: Option<&'a Result<ModuleAddress, String>>,
    pub writer: Writer,
    /// The names of the calls from the root down to this one.
    pub call_path: &'a ModulePath,
    /// The module that makes the call.
    pub caller: &'a ModuleDir,
    /// The folder in which `init` runs.
    pub root_dir: &'a FilePath,
    pub release: &'a Release,
    /// What `init` has installed for that root.
    pub manifest: &'a Manifest,
    pub disk: &'a Disk,
    pub packages: &'a Packages,
}

pub struct ModuleDir {
    pub dir: FilePath,
    /// Whether it is a copy of a remote module, installed or fetched, which the user cannot edit.
    pub is_remote: bool,
    /// The version that a registry gave for the call.
    pub version: Option<Version>,
}

pub struct NotResolved {
    pub kind: GapKind,
    /// Completes a sentence that starts with the module's address, such as "is not installed".
    pub reason: String,
    /// The package that `--online` has yet to fetch for the call.
    pub wanted: Option<Box<PackageAddress>>,
}

impl ModuleDir {
    /// A folder of the scanned code.
    pub fn own(dir: FilePath) -> Self {
        Self {
            dir,
            is_remote: false,
            version: None,
        }
    }
}

impl NotResolved {
    pub fn new(kind: GapKind, reason: impl Into<String>) -> Self {
        Self {
            kind,
            reason: reason.into(),
            wanted: None,
        }
    }
}
