//! The table of module resolvers, in the order in which they are asked.

use super::installed::InstalledModules;
use super::local::LocalModules;
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use crate::model::tree::GapKind;

const RESOLVERS: &[&dyn ModuleResolver] = &[&LocalModules, &InstalledModules];

/// The answer of the first resolver that has one.
pub fn resolve(request: &ModuleRequest) -> Result<ModuleDir, NotResolved> {
    let answer = RESOLVERS
        .iter()
        .find_map(|resolver| resolver.resolve(request));
    answer.unwrap_or_else(|| {
        Err(NotResolved {
            kind: GapKind::NotInstalled,
            reason: "is not installed".to_owned(),
        })
    })
}
