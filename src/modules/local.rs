//! Modules whose source is a path, such as `../network`.

use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use super::source::ModuleSource;
use crate::model::tree::GapKind;

pub struct LocalModules;

impl ModuleResolver for LocalModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let ModuleSource::Local(path) = &request.source else {
            return None;
        };

        Some(
            match request.disk.resolve_folder(&request.caller.dir, path) {
                // A path inside an installed package leads to another part of that package.
                Some(dir) => Ok(ModuleDir {
                    dir,
                    installed: request.caller.installed,
                }),
                None => Err(NotResolved {
                    kind: GapKind::Missing,
                    reason: format!("is at {path}, which does not exist"),
                }),
            },
        )
    }
}
