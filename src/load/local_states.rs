//! Finds the files from which the local backend reads a root's workspaces.
//!
//! Terragrunt runs Terraform in a copy of the module, so there a relative path also counts from
//! that copy in `.terragrunt-cache`.

use std::path::PathBuf;

use super::loader::Loader;
use crate::config::backend::BackendConfig;
use crate::config::names::{
    DEFAULT_WORKSPACE, STATE_FILE, TERRAGRUNT_CACHE, WORKSPACE_DIR, is_identifier_char,
};
use crate::config::terragrunt::Unit;
use crate::io::disk::EntryKind;
use crate::io::disk::Folder;
use crate::model::root::Root;
use crate::syntax::eval::Value;
use crate::value::path::FilePath;

/// A file from which the local backend reads a workspace's state.
pub struct LocalState {
    pub path: FilePath,
    pub workspace: String,
}

#[derive(Default)]
pub struct LocalStates {
    pub found: Vec<LocalState>,
    /// Why there may be others.
    pub not_read: Option<String>,
}

impl Loader<'_> {
    /// With a remote `backend`, these are the files that `init` would offer to move there.
    pub fn local_states(&self, root: &Root, backend: Option<&BackendConfig>) -> LocalStates {
        let local = backend.filter(|backend| backend.is_local());
        let mut states = LocalStates {
            found: self.states_in(&root.dir, local),
            not_read: match backend {
                Some(_) => local.and_then(unknown_place),
                None => file_that_may_have_backend(root),
            },
        };

        if let Some(unit) = &root.unit
            && backend.is_none_or(BackendConfig::is_local)
        {
            match self.states_in_terragrunt_cache(root, unit, local) {
                Ok(found) => states.found.extend(found),
                Err(reason) => states.not_read = Some(reason.to_owned()),
            }
        }
        states
    }

    fn states_in_terragrunt_cache(
        &self,
        root: &Root,
        unit: &Unit,
        local: Option<&BackendConfig>,
    ) -> Result<Vec<LocalState>, &'static str> {
        if local.is_none() && root.tree.lacks_terragrunt_files() {
            return Err("its backend may be in a part of the module that was not read");
        }
        if unit.has_other_cache {
            return Err("Terragrunt keeps it in a cache outside the unit's folder");
        }

        let cache = root.dir.join(TERRAGRUNT_CACHE);
        let mut copies_with_states = root
            .cache_copies
            .iter()
            .map(|working_dir| self.states_in(working_dir, local))
            .map(|states| only_below(states, &cache))
            .filter(|states| !states.is_empty())
            .collect::<Vec<_>>();

        if copies_with_states.len() > 1 {
            return Err(
                "several copies in .terragrunt-cache have a state; give the live one by name",
            );
        }
        Ok(copies_with_states.pop().unwrap_or_default())
    }

    /// The two levels of the cache are named by hashes of the unit's path and of its source.
    pub fn cache_copies(&self, folder: &Folder, unit: &Unit) -> Vec<FilePath> {
        let cache = folder
            .entry(TERRAGRUNT_CACHE)
            .map(|entry| folder.path_of(entry));
        cache
            .iter()
            .flat_map(|cache| self.subfolders(cache))
            .flat_map(|by_unit| self.subfolders(&by_unit))
            .filter_map(|copy| self.files.disk.resolve_folder(&copy, unit.subfolder()))
            .collect()
    }

    fn subfolders(&self, dir: &FilePath) -> Vec<FilePath> {
        let folder = self.files.folder(dir);
        let entries = folder.entries.iter();
        entries
            .filter(|entry| entry.kind != EntryKind::File)
            .map(|entry| folder.path_of(entry))
            .collect()
    }

    /// The states that Terraform finds when it runs in `dir`.
    fn states_in(&self, dir: &FilePath, local: Option<&BackendConfig>) -> Vec<LocalState> {
        let folder = self.files.folder(dir);
        let disk = self.files.disk;

        let default = match local.and_then(|backend| backend.text("path")) {
            Some(path) => disk.resolve(&dir.real().join(path)),
            None => folder.file(STATE_FILE),
        };
        let mut states = Vec::from_iter(default.map(|path| LocalState {
            path,
            workspace: DEFAULT_WORKSPACE.to_owned(),
        }));

        let workspace_dir = match local.and_then(|backend| backend.text("workspace_dir")) {
            Some(path) => disk.resolve(&dir.real().join(path)),
            None => folder
                .entry(WORKSPACE_DIR)
                .map(|entry| folder.path_of(entry)),
        };
        for workspace in workspace_dir.iter().flat_map(|dir| self.subfolders(dir)) {
            if let Some(path) = self.files.folder(&workspace).file(STATE_FILE) {
                states.push(LocalState {
                    path,
                    workspace: workspace.name().to_owned(),
                });
            }
        }
        states
    }
}

/// A state at an absolute path is the same for every copy, and is found from the unit's folder too.
fn only_below(mut states: Vec<LocalState>, cache: &FilePath) -> Vec<LocalState> {
    states.retain(|state| state.path.real().starts_with(cache.real()));
    states
}

/// A file that could not even be opened has no text, and may hold anything.
fn file_that_may_have_backend(root: &Root) -> Option<String> {
    let unreadable = root
        .module()
        .files
        .iter()
        .filter(|file| file.unreadable.is_some());
    let source = unreadable.map(|file| &file.source).find(|source| {
        let mut words = source.text.split(|c: char| !is_identifier_char(c));
        source.text.is_empty() || words.any(|word| word == "backend" || word == "cloud")
    })?;
    Some(format!(
        "its backend may be in {}, which could not be read",
        source.path
    ))
}

fn unknown_place(local: &BackendConfig) -> Option<String> {
    ["path", "workspace_dir"]
        .into_iter()
        .find_map(|name| match local.get(name)? {
            Value::Unknown(why) => Some(format!("its {name} depends on {why}")),
            _ => None,
        })
}

/// Where the local backend keeps a workspace's state, whether or not it is there. None if that is not known.
pub fn local_place(root: &Root, local: Option<&BackendConfig>, workspace: &str) -> Option<PathBuf> {
    let argument = |name, usual: &str| {
        PathBuf::from(
            local
                .and_then(|backend| backend.text(name))
                .unwrap_or(usual.into()),
        )
    };
    let path = match workspace {
        DEFAULT_WORKSPACE => argument("path", STATE_FILE),
        _ => argument("workspace_dir", WORKSPACE_DIR)
            .join(workspace)
            .join(STATE_FILE),
    };

    let is_known =
        local.and_then(unknown_place).is_none() && (root.unit.is_none() || path.is_absolute());
    is_known.then(|| root.dir.real().join(path))
}
