//! Remote modules that `init` or `get` has copied into a root's `.terraform`.
//!
//! A copy is not used if the call has since moved to another source or version.

use semver::Version;

use super::manifest::InstalledModule;
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use super::source::ModuleSource;
use crate::value::constraint::Constraint;

pub struct InstalledModules;

impl ModuleResolver for InstalledModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let ModuleSource::Remote { address, version } = request.source else {
            return None;
        };

        let installed = request.manifest.module_at(request.call_path)?;
        let is_current = address.is_none_or(|address| has_source(installed, address))
            && version.is_none_or(|allowed| has_version(installed, allowed));
        if !is_current {
            return None;
        }

        let dir = request
            .disk
            .resolve_folder(request.root_dir, &installed.dir.replace('\\', "/"))?;
        Some(Ok(ModuleDir {
            dir,
            installed: true,
        }))
    }
}

/// `init` rewrites the front of a source before it records it, but not its last part and `?ref=`.
fn has_source(installed: &InstalledModule, address: &str) -> bool {
    last_part(&installed.source) == last_part(address)
}

fn last_part(address: &str) -> String {
    let last = address.trim_end_matches('/').rsplit('/').next();
    last.unwrap_or_default().replace(".git", "")
}

/// A prerelease gets the benefit of the doubt, since constraints on modules are parsed as
/// `required_version` is, and that never allows one.
fn has_version(installed: &InstalledModule, allowed: &Constraint) -> bool {
    match Version::parse(&installed.version) {
        Ok(version) if version.pre.is_empty() => allowed.allows(&version),
        _ => true,
    }
}
