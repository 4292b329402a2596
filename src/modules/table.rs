//! The table of module resolvers, in the order in which they are asked.

use super::fetched::FetchedModules;
use super::installed::InstalledModules;
use super::local::LocalModules;
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use crate::model::tree::GapKind;

/// Errors speak of a clean checkout, so for a range or a branch what was fetched outranks a copy
/// that `init` made at some time.
const RESOLVERS: &[&dyn ModuleResolver] = &[
    &LocalModules,
    &InstalledModules::Exact,
    &FetchedModules,
    &InstalledModules::Any,
];

/// The first folder that a resolver finds, or else the first reason why there is none.
pub fn resolve(request: &ModuleRequest) -> Result<ModuleDir, NotResolved> {
    let mut first_reason = None;

    for resolver in RESOLVERS {
        match resolver.resolve(request) {
            Some(Ok(found)) => return Ok(found),
            // The call is asked about again once that has been fetched.
            Some(Err(reason)) if reason.wanted.is_some() => return Err(reason),
            // What a clean checkout gets is not known, whatever is installed.
            Some(Err(reason)) if reason.kind == GapKind::FetchFailed => return Err(reason),
            Some(Err(reason)) => first_reason = first_reason.or(Some(reason)),
            None => {}
        }
    }
    Err(first_reason.unwrap_or_else(|| NotResolved::new(GapKind::NotInstalled, "is not installed")))
}
