//! The file system, read once in a run.
//!
//! Each folder is listed once and each text file is read once, however many roots use it and
//! however many times the model is loaded. Whoever writes a file calls [`Disk::forget`]. The paths
//! of a fetched module are served from its package in the same way.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Context;

use super::files;
use super::naming::Naming;
use crate::config::names::{self, Endings};
use crate::model::Failure;
use crate::value::memo::Memo;
use crate::value::package::{self, Contents};
use crate::value::path::{FilePath, Storage, normalize};
use crate::value::source::Source;

pub struct Disk {
    naming: Naming,
    folders: Memo<FilePath, Result<Arc<Folder>, Failure>>,
    texts: Memo<FilePath, Result<Arc<Source>, Failure>>,
    resolved_folders: Memo<PathBuf, Option<FilePath>>,
    resolved_files: Memo<PathBuf, Option<FilePath>>,
}

/// The listing of a folder.
pub struct Folder {
    pub path: FilePath,
    /// In order of name.
    pub entries: Vec<FolderEntry>,
    /// Each of thousands of states in one folder asks.
    has_configuration: OnceLock<bool>,
}

#[derive(Clone)]
pub struct FolderEntry {
    pub name: OsString,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    /// A symbolic link, whatever it leads to.
    Link,
}

impl Disk {
    pub fn new(naming: Naming) -> Self {
        Self {
            naming,
            folders: Memo::default(),
            texts: Memo::default(),
            resolved_folders: Memo::default(),
            resolved_files: Memo::default(),
        }
    }

    /// A real path with its name in reports.
    pub fn name(&self, real: &Path) -> FilePath {
        self.naming.name(real.to_owned())
    }

    /// Lists a folder. One that is not there is empty.
    pub fn folder(&self, path: &FilePath) -> Result<Arc<Folder>, Failure> {
        self.folders.get(path.clone(), || {
            let listed = match path.storage() {
                Storage::Fetched { package, inside } => Ok(list_fetched(&package.contents, inside)),
                _ => list(path.real()),
            };
            let entries = match listed {
                Ok(entries) => entries,
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    Vec::new()
                }
                Err(error) => return Err(Failure::new(path, files::explain(error))),
            };
            Ok(Arc::new(Folder::new(path.clone(), entries)))
        })
    }

    /// Whether a folder has an entry called `name`. It does not list the folder for this, since a
    /// folder above the inputs may be huge or closed to listing.
    pub fn has(&self, folder: &FilePath, name: &str) -> bool {
        match self.folders.known(folder) {
            Some(Ok(listed)) => listed.has(name),
            _ => folder.real().join(name).exists(),
        }
    }

    /// Reads a text file. Each call for one path gives the same `Arc`, by which a caller can tell
    /// that it has parsed this text before.
    pub fn read(&self, path: &FilePath) -> Result<Arc<Source>, Failure> {
        self.texts.get(path.clone(), || match read_bytes(path) {
            Ok(bytes) => Ok(Source::new(path.clone(), bytes)),
            Err(error) => Err(Failure::new(path, error)),
        })
    }

    /// A path with its links and `..` resolved, if it exists.
    pub fn resolve(&self, path: &Path) -> Option<FilePath> {
        let real = dunce::canonicalize(path).ok()?;
        Some(self.naming.name(real))
    }

    /// The folder that `relative` leads to from `base`, if there is one. As in Terraform, `..` is
    /// resolved before links are.
    pub fn resolve_folder(&self, base: &FilePath, relative: &str) -> Option<FilePath> {
        if base.is_fetched() {
            return resolve_fetched(base, relative, Contents::is_folder);
        }

        let path = normalize(&base.real().join(relative));
        self.resolved_folders.get(path.clone(), || {
            self.resolve(&path).filter(|found| found.real().is_dir())
        })
    }

    /// The regular file that `relative` leads to from `base`, if there is one.
    pub fn resolve_file(&self, base: &FilePath, relative: &str) -> Option<FilePath> {
        if base.is_fetched() {
            return resolve_fetched(base, relative, |contents, path| {
                contents.file(path).is_some()
            });
        }

        let path = normalize(&base.real().join(relative));
        self.resolved_files.get(path.clone(), || {
            self.resolve(&path).filter(|found| found.real().is_file())
        })
    }

    /// Makes the next read of a file, and the next listing of its folder, go to the disk again.
    pub fn forget(&self, path: &FilePath) {
        self.texts.forget(path);
        if let Some(folder) = path.real().parent() {
            self.folders.forget(&self.name(folder));
        }
    }
}

fn list(folder: &Path) -> io::Result<Vec<FolderEntry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push(FolderEntry {
            name: entry.file_name(),
            kind: entry.file_type()?.into(),
        });
    }
    Ok(entries)
}

/// A link in a package is listed as what it leads to, and as a file if it leads nowhere.
fn list_fetched(contents: &Contents, folder: &str) -> Vec<FolderEntry> {
    let mut entries = Vec::new();
    for name in contents.names_in(folder) {
        let kind = if contents.is_folder(&package::join(folder, name)) {
            EntryKind::Folder
        } else {
            EntryKind::File
        };
        entries.push(FolderEntry {
            name: name.into(),
            kind,
        });
    }
    entries
}

fn read_bytes(path: &FilePath) -> anyhow::Result<Vec<u8>> {
    let Storage::Fetched { package, inside } = path.storage() else {
        return files::read_text(path.real());
    };
    let bytes = package.contents.file(inside);
    Ok(bytes.context("it is no file of its package")?.to_vec())
}

/// What `relative` leads to from a folder of a package, if that is there and passes `is_wanted`.
fn resolve_fetched(
    base: &FilePath,
    relative: &str,
    is_wanted: fn(&Contents, &str) -> bool,
) -> Option<FilePath> {
    let Storage::Fetched { package, inside } = base.storage() else {
        return None;
    };
    let found = package
        .contents
        .resolve(&package::join(inside, relative))
        .ok()?;
    is_wanted(&package.contents, &found).then(|| FilePath::fetched(package, found))
}

impl From<fs::FileType> for EntryKind {
    fn from(kind: fs::FileType) -> Self {
        if kind.is_dir() {
            Self::Folder
        } else if kind.is_symlink() {
            Self::Link
        } else {
            Self::File
        }
    }
}

impl FolderEntry {
    /// Its name as text.
    pub fn text(&self) -> Cow<'_, str> {
        self.name.to_string_lossy()
    }
}

impl Folder {
    pub fn new(path: FilePath, mut entries: Vec<FolderEntry>) -> Self {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            path,
            entries,
            has_configuration: OnceLock::new(),
        }
    }

    pub fn entry(&self, name: impl AsRef<OsStr>) -> Option<&FolderEntry> {
        let index = self
            .entries
            .binary_search_by(|entry| entry.name.as_os_str().cmp(name.as_ref()))
            .ok()?;
        Some(&self.entries[index])
    }

    pub fn has(&self, name: impl AsRef<OsStr>) -> bool {
        self.entry(name).is_some()
    }

    /// The files and links whose names have one of `endings`.
    pub fn files<'a>(&'a self, endings: &'a Endings) -> impl Iterator<Item = &'a FolderEntry> {
        self.entries.iter().filter(|entry| {
            entry.kind != EntryKind::Folder && names::is_one_of(&entry.text(), endings)
        })
    }

    pub fn unit_file(&self) -> Option<FilePath> {
        names::UNIT_FILES.iter().find_map(|name| self.file(name))
    }

    pub fn has_configuration(&self) -> bool {
        *self
            .has_configuration
            .get_or_init(|| self.files(&names::CONFIGURATION).next().is_some())
    }

    /// Whether it has configuration, or a file that Terragrunt starts from.
    pub fn has_code(&self) -> bool {
        self.has_configuration() || self.unit_file().is_some() || self.has(names::STACK_FILE)
    }

    /// Whether it has configuration that only OpenTofu reads.
    pub fn has_tofu_files(&self) -> bool {
        self.files(&names::CONFIGURATION)
            .any(|entry| names::is_tofu_only(&entry.text()))
    }

    /// The path of an entry. A link keeps its name in reports and gets its target's real path.
    pub fn path_of(&self, entry: &FolderEntry) -> FilePath {
        let path = self.path.join(&entry.name);
        if entry.kind == EntryKind::Link
            && let Ok(target) = dunce::canonicalize(path.real())
        {
            return FilePath::new(target, path.shown().to_owned());
        }
        path
    }

    /// The path of the file or link called `name`, if there is one.
    pub fn file(&self, name: &str) -> Option<FilePath> {
        let entry = self.entry(name)?;
        (entry.kind != EntryKind::Folder).then(|| self.path_of(entry))
    }
}
