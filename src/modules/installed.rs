//! Remote modules that `init` or `get` has copied into a root's `.terraform`.
//!
//! A copy is trusted only where `init` would keep it: its whole source must be the call's, and its
//! version must still fit.

use super::fetch::may_name_a_version;
use super::manifest::InstalledModule;
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use super::source::{ModuleSource, version_choice};
use crate::value::addr::{PackageAddress, RemoteSource};
use crate::value::constraint::{VersionChoice, parse_version};

pub enum InstalledModules {
    /// The copies of one exact version, which a clean checkout would get too.
    Exact,
    /// Also those of a range or a branch, for which a clean checkout may get something newer.
    Any,
}

impl ModuleResolver for InstalledModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let ModuleSource::Remote(source) = request.source else {
            return None;
        };
        // Below a module that `init` has yet to install, it installs everything anew.
        if request.caller.dir.is_fetched() || (matches!(self, Self::Exact) && !is_exact(request)) {
            return None;
        }

        let installed = request.manifest.module_at(request.call_path)?;
        if !has_source(installed, source, request) || !has_version(installed, request) {
            return None;
        }

        let dir = request
            .disk
            .resolve_folder(request.root_dir, &installed.dir.replace('\\', "/"))?;
        Some(Ok(ModuleDir {
            dir,
            is_remote: true,
            version: parse_version(&installed.version),
        }))
    }
}

fn is_exact(request: &ModuleRequest) -> bool {
    let Some(Ok(address)) = request.address else {
        return false;
    };

    match &address.package {
        PackageAddress::Registry { version, .. } => matches!(version, VersionChoice::Exactly(_)),
        PackageAddress::Git(source) => may_name_a_version(source),
        PackageAddress::Hosted(_) => true,
    }
}

/// 0.13 records a source as it is written, and later releases its long form. A copy from one tool's
/// registry stands for the same module in the other's.
fn has_source(installed: &InstalledModule, source: &str, request: &ModuleRequest) -> bool {
    let tool = request.release.tool;

    installed.source == source
        || [tool, tool.other()].into_iter().any(|tool| {
            let recorded = RemoteSource::parse(&installed.source, tool);
            recorded.is_some() && recorded == RemoteSource::parse(source, tool)
        })
}

fn has_version(installed: &InstalledModule, request: &ModuleRequest) -> bool {
    let Some(version) = parse_version(&installed.version) else {
        return true;
    };
    request.version.is_none()
        || version_choice(request.version, request.release)
            .is_some_and(|choice| choice.allows(&version))
}
