//! Sorts the inputs, and what lies in input folders, into folders, states and lock files.
//!
//! Inside a folder a file is known by its name. A file that was given by name is known by its
//! content, since a download can be called anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::loader::{InputKind, Loader};
use super::options::Input;
use super::state_reader::Expectation;
use super::survey::Affected;
use super::walk::walk;
use crate::backends::{Origin, RemoteUrl};
use crate::config::names;
use crate::io::disk::{EntryKind, Folder, FolderEntry};
use crate::io::files::{self, SizeLimit, explain};
use crate::lockfile;
use crate::model::Failure;
use crate::model::scope::PathKind;
use crate::value::path::FilePath;
use crate::value::source::decode;

/// How much of a file is read in order to tell what it is.
const HEAD_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Found {
    /// In order of path.
    pub folders: Vec<Arc<Folder>>,
    /// The folders of the inputs that this loading does not take.
    pub left_out: Vec<Arc<Folder>>,
    pub states: BTreeMap<FilePath, Expectation>,
    pub locks: BTreeSet<FilePath>,
    pub urls: Vec<RemoteUrl>,
}

impl Found {
    /// Whether something that could have been checked lies in a folder that was left out.
    pub fn has_left_out_inputs(&self) -> bool {
        self.left_out.iter().any(|folder| {
            let mut names = folder.entries.iter().map(FolderEntry::text);
            folder.has_code() || names.any(|name| kind_by_name(&name).is_some())
        })
    }
}

impl Loader<'_> {
    /// All the folders of the inputs, in order of path.
    pub fn walk_inputs(&self) -> Vec<Arc<Folder>> {
        let inputs = self.options.inputs.iter().filter_map(Input::folder);
        let mut folders: Vec<_> = inputs
            .flat_map(|path| walk(self.files, &self.policy.scope, path))
            .collect();

        // One input may lie inside another.
        folders.sort_by(|a, b| a.path.cmp(&b.path));
        folders.dedup_by(|a, b| a.path == b.path);
        folders
    }

    /// If there is an `affected`, only that is taken from the folders.
    pub fn find_inputs(&self, walked: &[Arc<Folder>], affected: Option<&Affected>) -> Found {
        let mut found = Found::default();
        for input in &self.options.inputs {
            match input {
                Input::Folder(_) => {}
                Input::File(path) => self.add_named_file(&mut found, path),
                Input::Stdin(_) => self.add_named_file(&mut found, &FilePath::stdin()),
                Input::Remote(url) => found.urls.push(url.clone()),
            }
        }
        (found.folders, found.left_out) = walked
            .iter()
            .cloned()
            .partition(|folder| affected.is_none_or(|affected| affected.has_folder(folder)));

        // Links come last, so that a file which is also reached through one goes by its own name.
        for kind in [EntryKind::File, EntryKind::Link] {
            for folder in walked {
                for entry in folder.entries.iter().filter(|entry| entry.kind == kind) {
                    self.add_listed_file(&mut found, folder, entry, affected);
                }
            }
        }
        found
    }

    fn add_named_file(&self, found: &mut Found, path: &FilePath) {
        if self.policy.scope.is_excluded(path, PathKind::File) {
            return;
        }

        let kind = self.shared.input_kinds.get(path.clone(), || {
            kind_by_content(&self.options.origin(path), path.name())
                .map_err(|error| Failure::new(path, error))
        });
        match kind {
            Ok(InputKind::State) => {
                found.states.insert(path.clone(), Expectation::Named);
            }
            Ok(InputKind::LockFile) => {
                found.locks.insert(path.clone());
            }
            Err(failure) => self.files.record(failure),
        }
    }

    fn add_listed_file(
        &self,
        found: &mut Found,
        folder: &Folder,
        entry: &FolderEntry,
        affected: Option<&Affected>,
    ) {
        let Some(kind) = kind_by_name(&entry.text()) else {
            return;
        };
        if self
            .policy
            .scope
            .is_excluded(&folder.path.join(&entry.name), PathKind::File)
        {
            return;
        }

        let path = folder.path_of(entry);
        if affected
            .is_some_and(|affected| !affected.has_folder(folder) && !affected.has_file(&path))
        {
            return;
        }
        match kind {
            InputKind::State => {
                found.states.entry(path).or_insert(Expectation::Likely);
            }
            InputKind::LockFile => {
                found.locks.insert(path);
            }
        }
    }
}

fn kind_by_name(name: &str) -> Option<InputKind> {
    // macOS keeps a file's attributes in `._NAME` on other systems' disks.
    if name.starts_with("._") {
        None
    } else if name.ends_with(".tfstate") {
        Some(InputKind::State)
    } else if name.ends_with(names::LOCK_FILE) {
        Some(InputKind::LockFile)
    } else {
        None
    }
}

/// What is not a lock file is read as a state, whose parser says what else it is.
fn kind_by_content(origin: &Origin, name: &str) -> Result<InputKind> {
    let head = read_head(origin)?;
    let text = decode(&head);

    let is_json = text.trim_start().starts_with('{');
    if !is_json && (lockfile::resembles(&text) || name.ends_with(".lock.hcl")) {
        return Ok(InputKind::LockFile);
    }

    let is_named_as_configuration =
        names::is_one_of(name, &names::CONFIGURATION) || names::UNIT_FILES.contains(&name);
    ensure!(
        !is_named_as_configuration || text.contains("\"lineage\""),
        "it is configuration, which is only understood as a whole module; give its folder instead"
    );
    Ok(InputKind::State)
}

fn read_head(origin: &Origin) -> Result<Vec<u8>> {
    let path = match origin {
        Origin::Stdin(bytes) => return Ok(bytes.iter().take(HEAD_BYTES).copied().collect()),
        Origin::File(path) => path.real(),
    };
    files::inspect(path, SizeLimit::STATE)?;
    let file = File::open(path).map_err(explain)?;

    // Windows cannot read a state that is locked. Reading it as a state then says who has it.
    let mut head = Vec::new();
    let _ = file.take(HEAD_BYTES as u64).read_to_end(&mut head);
    Ok(head)
}
