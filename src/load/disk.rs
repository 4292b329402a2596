//! The file system as one loading sees it: each folder is listed once, and planned changes lie on top.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::Overlay;
use super::naming::Naming;
use crate::config::names;
use crate::io::files;
use crate::model::Failure;
use crate::value::memo::{Memo, locked};
use crate::value::path::FilePath;
use crate::value::source::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

pub struct Entry {
    pub name: OsString,
    pub kind: EntryKind,
}

impl Entry {
    pub fn text(&self) -> Cow<'_, str> {
        self.name.to_string_lossy()
    }
}

pub struct Folder {
    pub path: FilePath,
    /// In order of name.
    pub entries: Vec<Entry>,
}

impl Folder {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries
            .binary_search_by(|entry| entry.name.as_os_str().cmp(OsStr::new(name)))
            .ok()
            .map(|at| &self.entries[at])
    }

    pub fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    pub fn files<'a>(&'a self, endings: &'a names::Endings) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| {
            entry.kind != EntryKind::Folder && names::is_one_of(&entry.text(), endings)
        })
    }

    pub fn has_configuration(&self) -> bool {
        self.files(&names::CONFIGURATION).next().is_some()
    }

    pub fn has_tofu_files(&self) -> bool {
        self.files(&names::CONFIGURATION)
            .any(|entry| names::is_tofu_only(&entry.text()))
    }

    /// The path of an entry. A link keeps its name and gets its target's real path.
    pub fn path_of(&self, entry: &Entry) -> FilePath {
        let path = self.path.join(&entry.name);
        let target = (entry.kind == EntryKind::Link)
            .then(|| dunce::canonicalize(path.real()).ok())
            .flatten();
        target.map_or(path.clone(), |real| {
            FilePath::new(real, path.shown().to_owned())
        })
    }

    pub fn file(&self, name: &str) -> Option<FilePath> {
        self.entry(name)
            .filter(|entry| entry.kind != EntryKind::Folder)
            .map(|entry| self.path_of(entry))
    }
}

pub struct Disk<'a> {
    pub overlay: &'a Overlay,
    pub naming: &'a Naming,
    folders: Memo<FilePath, Arc<Folder>>,
    failures: Mutex<Vec<Failure>>,
}

impl<'a> Disk<'a> {
    pub fn new(overlay: &'a Overlay, naming: &'a Naming) -> Self {
        Self {
            overlay,
            naming,
            folders: Memo::default(),
            failures: Mutex::default(),
        }
    }

    pub fn fail(&self, path: &FilePath, cause: impl Display) {
        self.record(Failure::new(path, cause));
    }

    pub fn record(&self, failure: Failure) {
        locked(&self.failures).push(failure);
    }

    pub fn into_failures(self) -> Vec<Failure> {
        std::mem::take(&mut locked(&self.failures))
    }

    /// A folder that is not there is empty.
    pub fn folder(&self, path: &FilePath) -> Arc<Folder> {
        self.folders.get(path.clone(), || {
            let mut entries = self.list(path).unwrap_or_else(|error| {
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                    self.fail(path, files::explain(error));
                }
                Vec::new()
            });
            let below = self
                .overlay
                .files
                .range(path.clone()..)
                .map(|(file, _)| file.real());
            let below = below.take_while(|file| {
                file.as_os_str()
                    .as_encoded_bytes()
                    .starts_with(path.real().as_os_str().as_encoded_bytes())
            });
            let planned = below
                .filter(|file| file.parent() == Some(path.real()))
                .filter_map(Path::file_name);
            entries.extend(planned.map(|name| Entry {
                name: name.to_owned(),
                kind: EntryKind::File,
            }));
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            entries.dedup_by(|a, b| a.name == b.name);
            Arc::new(Folder {
                path: path.clone(),
                entries,
            })
        })
    }

    /// A folder's listing, if it has been made anyway.
    pub fn listed(&self, path: &FilePath) -> Option<Arc<Folder>> {
        self.folders.known(path)
    }

    fn list(&self, path: &FilePath) -> std::io::Result<Vec<Entry>> {
        let entry = |entry: std::io::Result<fs::DirEntry>| {
            let (entry, kind) =
                entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))?;
            let kind = if kind.is_dir() {
                EntryKind::Folder
            } else if kind.is_symlink() {
                EntryKind::Link
            } else {
                EntryKind::File
            };
            Ok(Entry { name: entry, kind })
        };
        fs::read_dir(path.real())?.map(entry).collect()
    }

    /// A path with its links and `..` resolved, if it exists.
    pub fn resolve(&self, path: &Path) -> Option<FilePath> {
        dunce::canonicalize(path)
            .ok()
            .map(|real| self.naming.name(real))
    }

    /// Reads a text file. A failure is recorded.
    pub fn read(&self, path: &FilePath) -> Option<Arc<Source>> {
        let bytes = self
            .overlay
            .files
            .get(path)
            .cloned()
            .map_or_else(|| files::read_text(path.real()), Ok);
        bytes
            .map_err(|error| self.fail(path, error))
            .ok()
            .map(|bytes| Source::new(path.clone(), bytes))
    }
}
