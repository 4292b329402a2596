//! Modules whose source is a path, such as `../network`.

use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use super::source::ModuleSource;
use crate::model::tree::GapKind;

pub struct LocalModules;

impl ModuleResolver for LocalModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let (path, if_absent) = match &request.source {
            ModuleSource::Local(path) => (path, GapKind::Missing),
            // A rule reports the source. What it was meant to lead to is still worth checking.
            ModuleSource::BarePath(path) => (path, GapKind::InvalidSource),
            ModuleSource::Remote { .. } => return None,
        };

        Some(
            match request.disk.resolve_folder(&request.caller.dir, path) {
                // A path inside an installed package leads to another part of that package.
                Some(dir) => Ok(ModuleDir {
                    dir,
                    installed: request.caller.installed,
                }),
                None => Err(NotResolved {
                    kind: if_absent,
                    reason: format!("is at {path}, which does not exist"),
                }),
            },
        )
    }
}
