//! Modules whose source is a path, such as `../network`.

use super::fetched::folder_in_package;
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use super::source::ModuleSource;
use crate::model::tree::GapKind;
use crate::value::package;
use crate::value::path::{FilePath, Storage};

pub struct LocalModules;

impl ModuleResolver for LocalModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let (path, if_absent) = match &request.source {
            ModuleSource::Local(path) => (path, GapKind::Missing),
            // A rule reports the source. What it was meant to lead to is still worth checking.
            ModuleSource::BarePath(path) => (path, GapKind::InvalidSource),
            ModuleSource::Remote(_) => return None,
        };
        let absent = NotResolved::new(if_absent, format!("is at {path}, which does not exist"));

        let caller = request.caller;
        let dir = match caller.dir.storage() {
            Storage::Fetched { package, inside } => {
                folder_in_package(package, &package::join(inside, path), absent)
            }
            _ => request.disk.resolve_folder(&caller.dir, path).ok_or(absent),
        };

        if dir.is_err()
            && let Some(dir) = in_unit_folder(request, path)
        {
            return Some(Ok(ModuleDir::own(dir)));
        }

        // A path inside a remote package leads to another part of that package.
        Some(dir.map(|dir| ModuleDir {
            dir,
            is_remote: caller.is_remote,
            version: None,
        }))
    }
}

/// Terragrunt lays the unit's folder over the root module, which can then call a folder in it.
fn in_unit_folder(request: &ModuleRequest, path: &str) -> Option<FilePath> {
    let is_below_root_module = request.call_path.0.len() == 1 && !path.starts_with("..");
    let dir = request.disk.resolve_folder(request.root_dir, path);
    dir.filter(|_| is_below_root_module)
}
