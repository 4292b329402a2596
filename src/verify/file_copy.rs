//! Copies files and folders so that every relative path between them stays the same.
//!
//! The copy of `/a/b` is `a/b` below one top folder, and only what is asked for is there. A link to a
//! folder leads to that folder's place in the copy, and a link to a file becomes the file. So no
//! relative path leads back into the repository. A plan's changes are laid over what is copied.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::mem;
use std::path::{Component, Path, PathBuf};

use super::scratch::{self, Scratch};
use crate::config::names::{
    self, CONFIGURATION, DATA_DIR, TERRAGRUNT_CACHE, TESTS, UNIT_FILES, WORKSPACE_DIR,
};
use crate::config::pins::VERSION_FILES;
use crate::io::backup_folder::BACKUP_FOLDER;
use crate::io::system;
use crate::load::{LoadOptions, Overlay};
use crate::model::verification::Obstacle;
use crate::value::limits::{COPY_BYTES, PACKAGE_FILES, too_large};
use crate::value::path::FilePath;

const FOLDERS_LEFT_OUT: [&str; 5] = [
    ".git",
    DATA_DIR,
    TERRAGRUNT_CACHE,
    WORKSPACE_DIR,
    BACKUP_FOLDER,
];

pub struct FileCopy<'a> {
    pub top: PathBuf,
    scratch: &'a Scratch,
    options: &'a LoadOptions,
    overlay: &'a Overlay,
    /// For each file in the copy, the user's file that it stands for.
    pub origins: HashMap<PathBuf, FilePath>,
    copied_folders: HashSet<PathBuf>,
    /// The copied files that may name other files, until [`Self::take_texts`] hands them out.
    texts: Vec<CopiedText>,
    bytes: u64,
}

pub struct CopiedText {
    /// The real folder in which it is listed.
    pub folder: PathBuf,
    pub copy: PathBuf,
}

/// Which of the folders below a folder are copied with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Below {
    /// All but those with configuration of their own, which are other roots or modules.
    Files,
    All,
}

impl<'a> FileCopy<'a> {
    pub fn new(
        scratch: &'a Scratch,
        options: &'a LoadOptions,
        overlay: &'a Overlay,
    ) -> io::Result<Self> {
        Ok(Self {
            top: scratch.folder()?,
            scratch,
            options,
            overlay,
            origins: HashMap::new(),
            copied_folders: HashSet::new(),
            texts: Vec::new(),
            bytes: 0,
        })
    }

    /// Where the copy of an absolute path lies.
    pub fn place_of(&self, real: &Path) -> PathBuf {
        let mut place = self.top.clone();
        for part in real.components() {
            match part {
                Component::Normal(name) => place.push(name),
                // A drive of Windows becomes a folder.
                Component::Prefix(drive) => {
                    let drive = drive.as_os_str().to_string_lossy();
                    place.push(drive.replace(|c: char| !c.is_alphanumeric(), "_"));
                }
                Component::RootDir | Component::CurDir | Component::ParentDir => {}
            }
        }
        place
    }

    /// Copies whatever an absolute path with no `..` leads to, with the links on the way there.
    pub fn add(&mut self, path: &Path) -> Result<(), Obstacle> {
        if path.starts_with(self.scratch.path()) {
            return Ok(());
        }

        let mut reached = PathBuf::new();
        for part in path.components() {
            reached.push(part);
            if reached.is_symlink() && reached.is_dir() {
                reached = self.add_link(&reached, &self.place_of(&reached))?;
            }
        }

        let place = self.place_of(&reached);
        if !reached.is_dir() {
            if !self.origins.contains_key(&place) {
                self.add_file(&reached, &place)?;
            }
        } else if self.copied_folders.insert(reached.clone()) {
            self.add_folder(&reached, &place, Below::Files)?;
        }
        Ok(())
    }

    /// Copies what a folder holds into `place`, over whatever is there.
    pub fn add_folder(&mut self, real: &Path, place: &Path, below: Below) -> Result<(), Obstacle> {
        scratch::create_folders(place)?;

        for entry in fs::read_dir(real)? {
            let name = entry?.file_name();
            let (path, copy) = (real.join(&name), place.join(&name));

            if !path.is_dir() {
                if !is_file_left_out(&name) {
                    self.add_file(&path, &copy)?;
                }
            } else if self.is_folder_left_out(&path, below) {
                continue;
            } else if path.is_symlink() {
                self.add_link(&path, &copy)?;
            } else {
                self.add_folder(&path, &copy, below)?;
            }
        }

        // These include the files that the plan creates.
        let planned = self.overlay.texts.keys().map(FilePath::real);
        for path in planned.filter(|path| path.parent() == Some(real) && !path.exists()) {
            self.add_file(path, &place.join(path.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }

    /// Writes a file that is not on the disk.
    pub fn add_bytes(&mut self, place: &Path, bytes: &[u8], origin: FilePath) -> io::Result<()> {
        scratch::write(place, bytes)?;
        self.origins.insert(place.to_owned(), origin);
        Ok(())
    }

    pub fn take_texts(&mut self) -> Vec<CopiedText> {
        mem::take(&mut self.texts)
    }

    /// Returns the real folder that the link leads to.
    fn add_link(&self, link: &Path, place: &Path) -> io::Result<PathBuf> {
        let target = dunce::canonicalize(link)?;
        scratch::link(&self.place_of(&target), place)?;
        Ok(target)
    }

    /// What is no regular file is passed over, and so is one that we may not read, unless it is
    /// configuration.
    fn add_file(&mut self, path: &Path, place: &Path) -> Result<(), Obstacle> {
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let origin = self.options.naming.name(real);
        let may_name_files = may_name_files(path);

        if let Some(planned) = self.overlay.texts.get(&origin) {
            scratch::write(place, planned.bytes())?;
        } else if let Some(found) = fs::metadata(path).ok().filter(fs::Metadata::is_file) {
            self.count(found.len())?;
            match scratch::copy(path, place) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied && !may_name_files => {
                    return Ok(());
                }
                result => result?,
            }
        } else {
            return Ok(());
        }

        if self.overlay.executables.contains(&origin) {
            system::make_executable(place)?;
        }
        if may_name_files && let Some(folder) = path.parent() {
            self.texts.push(CopiedText {
                folder: folder.to_owned(),
                copy: place.to_owned(),
            });
        }
        self.origins.insert(place.to_owned(), origin);
        Ok(())
    }

    fn count(&mut self, size: u64) -> Result<(), Obstacle> {
        self.bytes += size;

        let cause = if self.bytes > COPY_BYTES {
            too_large("a copy", COPY_BYTES)
        } else if self.origins.len() >= PACKAGE_FILES {
            format!("it has more than the limit of {PACKAGE_FILES} files for a copy")
        } else {
            return Ok(());
        };
        Err(Obstacle::new(
            cause,
            "verify it in a checkout that has no build output in or below its folders",
        ))
    }

    fn is_folder_left_out(&self, path: &Path, below: Below) -> bool {
        let is_data_dir = self.options.data_dir.as_ref();
        if path == self.scratch.path()
            || FOLDERS_LEFT_OUT.iter().any(|name| path.ends_with(name))
            || is_data_dir.is_some_and(|data_dir| path.ends_with(data_dir))
        {
            return true;
        }

        let Ok(entries) = fs::read_dir(path) else {
            return true;
        };
        let mut names = entries.flatten().map(|entry| entry.file_name());
        below == Below::Files && !path.is_symlink() && names.any(|name| marks_a_module(&name))
    }
}

fn marks_a_module(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    names::is_one_of(&name, &CONFIGURATION) || UNIT_FILES.contains(&&*name)
}

/// A version file would have a version manager run another release than the one that it was asked for.
fn is_file_left_out(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    is_state(&name) || name.ends_with(".backup") || VERSION_FILES.contains(&&*name)
}

pub fn is_state(name: &str) -> bool {
    name.ends_with(".tfstate")
}

fn may_name_files(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    names::is_one_of(&name, &CONFIGURATION)
        || names::is_one_of(&name, &TESTS)
        || names::is_variable_file(&name)
}
