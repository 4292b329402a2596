//! Sorts the inputs, and what lies in input folders, into folders, states and lock files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::disk::{self, Folder};
use super::walk::walk;
use super::{Input, Loader};
use crate::backends::redirect::Origin;
use crate::backends::s3::location::S3Url;
use crate::config::names;
use crate::io::files::{self, explain};
use crate::lockfile;
use crate::model::Failure;
use crate::value::limits::STATE_BYTES;
use crate::value::path::FilePath;
use crate::value::source::decode;

#[derive(Clone, Copy)]
pub enum Kind {
    State,
    Lock,
}

#[derive(Default)]
pub struct Found {
    pub folders: Vec<Arc<Folder>>,
    /// Each with whether it was named, and so must be a state.
    pub states: BTreeMap<FilePath, bool>,
    pub locks: BTreeSet<FilePath>,
    pub s3: Vec<S3Url>,
}

pub fn stdin_path() -> FilePath {
    FilePath::stdin()
}

/// Tells a file by its content. What is not a lock file is read as a state, whose parser says what else it is.
fn kind_of(origin: &Origin, name: &str) -> Result<Kind> {
    let mut head = Vec::new();
    match origin {
        Origin::Stdin(bytes) => head.extend(bytes.iter().take(1 << 16)),
        Origin::File(path) => {
            files::inspect(path.real(), "a state", STATE_BYTES)?;
            // Windows cannot read a state that is locked. Reading it as a state then says who has it.
            let _ = File::open(path.real())
                .map_err(explain)?
                .take(1 << 16)
                .read_to_end(&mut head);
        }
    }
    let text = decode(&head);
    let is_json = text.trim_start().starts_with('{');
    if !is_json && (lockfile::resembles(&text) || name.ends_with(".lock.hcl")) {
        Ok(Kind::Lock)
    } else if (names::is_one_of(name, &names::CONFIGURATION) || name == names::TERRAGRUNT)
        && !text.contains("\"lineage\"")
    {
        bail!(
            "it is configuration, which is only understood as a whole module; give its folder instead"
        )
    } else {
        Ok(Kind::State)
    }
}

impl Loader<'_> {
    pub fn find(&self) -> Found {
        let mut found = Found::default();
        for input in &self.options.inputs {
            match input {
                Input::Folder(path) => {
                    found
                        .folders
                        .extend(walk(self.disk, &self.policy.scope, path, 0))
                }
                Input::File(path) if self.policy.scope.is_excluded(path.real()) => {}
                Input::File(path) => self.add_named(&mut found, path),
                Input::Stdin(_) => self.add_named(&mut found, &stdin_path()),
                Input::S3(url) => found.s3.push(url.clone()),
            }
        }
        found.folders.sort_by(|a, b| a.path.cmp(&b.path));
        found.folders.dedup_by(|a, b| a.path == b.path);
        // Where a file is also reached through a link, it goes by its own name.
        for kind in [disk::EntryKind::File, disk::EntryKind::Link] {
            let entries = found
                .folders
                .iter()
                .flat_map(|folder| folder.entries.iter().map(move |entry| (folder, entry)));
            for (folder, entry) in entries.filter(|(_, entry)| entry.kind == kind) {
                let name = entry.text();
                let is_state = name.ends_with(".tfstate");
                let is_wanted =
                    (is_state || name.ends_with(names::LOCK_FILE)) && !name.starts_with("._");
                if !is_wanted
                    || self
                        .policy
                        .scope
                        .is_excluded(&folder.path.real().join(&entry.name))
                {
                    continue;
                }
                if is_state {
                    found.states.entry(folder.path_of(entry)).or_insert(false);
                } else {
                    found.locks.insert(folder.path_of(entry));
                }
            }
        }
        found
    }

    fn add_named(&self, found: &mut Found, path: &FilePath) {
        let sniff = || {
            kind_of(&self.session.origin(path), path.name())
                .map_err(|error| Failure::new(path, error))
        };
        match self.session.kinds.get(path.clone(), sniff) {
            Ok(Kind::State) => drop(found.states.insert(path.clone(), true)),
            Ok(Kind::Lock) => drop(found.locks.insert(path.clone())),
            Err(failure) => self.disk.record(failure),
        }
    }
}
