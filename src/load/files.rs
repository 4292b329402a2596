//! The files as one loading sees them: the disk, with a plan's changes laid on top.
//!
//! What cannot be read is recorded here as a failure, and the caller goes on without it.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::io::disk::{Disk, EntryKind, Folder, FolderEntry};
use crate::model::Failure;
use crate::model::stored::Snapshot;
use crate::value::memo::locked;
use crate::value::path::FilePath;
use crate::value::source::Source;

/// Files and states as they will be once a plan is carried out.
#[derive(Default)]
pub struct Overlay {
    pub texts: HashMap<FilePath, Arc<Source>>,
    pub states: HashMap<FilePath, Arc<Snapshot>>,
    pub executables: BTreeSet<FilePath>,
}

pub struct Files<'a> {
    pub disk: &'a Disk,
    pub overlay: &'a Overlay,
    /// The names of the overlay's text files, by folder. Some may not exist on disk yet.
    planned_names: HashMap<&'a Path, Vec<&'a OsStr>>,
    failures: Mutex<Vec<Failure>>,
}

impl<'a> Files<'a> {
    pub fn new(disk: &'a Disk, overlay: &'a Overlay) -> Self {
        let mut planned_names: HashMap<&Path, Vec<&OsStr>> = HashMap::new();
        for path in overlay.texts.keys().map(FilePath::real) {
            if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
                planned_names.entry(folder).or_default().push(name);
            }
        }
        Self {
            disk,
            overlay,
            planned_names,
            failures: Mutex::default(),
        }
    }

    pub fn fail(&self, path: &FilePath, cause: impl Display) {
        self.record(Failure::new(path, cause));
    }

    pub fn record(&self, failure: Failure) {
        locked(&self.failures).push(failure);
    }

    pub fn failures(&self) -> Vec<Failure> {
        locked(&self.failures).clone()
    }

    /// Lists a folder. One that is not there, or cannot be listed, is empty.
    pub fn folder(&self, path: &FilePath) -> Arc<Folder> {
        let listed = self.disk.folder(path).unwrap_or_else(|failure| {
            self.record(failure);
            Arc::new(Folder::new(path.clone(), Vec::new()))
        });
        let Some(planned) = self.planned_names.get(path.real()) else {
            return listed;
        };

        let mut entries = listed.entries.clone();
        for name in planned.iter().filter(|name| !listed.has(name)) {
            entries.push(FolderEntry {
                name: name.into(),
                kind: EntryKind::File,
            });
        }
        Arc::new(Folder::new(listed.path.clone(), entries))
    }

    /// Whether a folder has an entry called `name`, or is going to. It does not list the folder.
    pub fn has(&self, folder: &FilePath, name: &str) -> bool {
        let planned = self.planned_names.get(folder.real());
        planned.is_some_and(|names| names.contains(&OsStr::new(name)))
            || self.disk.has(folder, name)
    }

    /// Reads a text file. Until the file changes, each call gives the same `Arc`.
    pub fn read(&self, path: &FilePath) -> Option<Arc<Source>> {
        let source = match self.overlay.texts.get(path) {
            Some(planned) => Arc::clone(planned),
            None => match self.disk.read(path) {
                Ok(source) => source,
                // The user cannot mend it. Its module counts as not read, which is no failure.
                Err(_) if path.is_fetched() => return None,
                Err(failure) => {
                    self.record(failure);
                    return None;
                }
            },
        };

        // A lock file that several roots link to is reported under each root's name for it.
        if source.path.shown() != path.shown() {
            return Some(Source::new(path.clone(), source.bytes().to_vec()));
        }
        Some(source)
    }
}
