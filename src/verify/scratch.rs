//! The one temporary folder that holds every copy, provider and output of a run.
//!
//! Only this user can enter it. It is deleted when it is dropped, and by Ctrl-C. Whatever is written
//! into it goes through this module, so that nothing is added while a signal is deleting it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use crate::io::files::explain;
use crate::io::interrupts::before_any_exit;
use crate::io::system;
use crate::io::temporary::TemporaryFolder;
use crate::model::verification::Obstacle;

pub struct Scratch {
    pub top: TemporaryFolder,
    folders_made: AtomicUsize,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let top = TemporaryFolder::new()
            .map_err(explain)
            .context("--verify cannot make its temporary folder; set TMPDIR to another place")?;

        Ok(Self {
            top,
            folders_made: AtomicUsize::new(0),
        })
    }

    pub fn path(&self) -> &Path {
        self.top.path()
    }

    /// A new and empty folder.
    pub fn folder(&self) -> io::Result<PathBuf> {
        let number = self.folders_made.fetch_add(1, Ordering::Relaxed);
        let folder = self.path().join(number.to_string());
        create_folders(&folder)?;
        Ok(folder)
    }
}

pub fn create_folders(path: &Path) -> io::Result<()> {
    before_any_exit(|| system::create_private_folders(path))
}

/// Creates an empty file in place of any that has the name, which may be read-only.
pub fn create_file(path: &Path) -> io::Result<File> {
    make_way_for(path)?;
    before_any_exit(|| system::create_private_file(path))
}

pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    io::Write::write_all(&mut create_file(path)?, bytes)
}

/// Copies a file with its mode, since it may be a program.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    make_way_for(to)?;
    before_any_exit(|| fs::copy(from, to).map(drop))
}

/// Makes a link to a folder, unless something has the name already.
pub fn link(folder: &Path, link: &Path) -> io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Ok(());
    }

    create_folders(folder)?;
    make_way_for(link)?;
    before_any_exit(|| system::link_to_folder(folder, link))
}

/// Deletes a file, a link or a folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_file() => before_any_exit(|| fs::remove_file(path)),
        Ok(_) => before_any_exit(|| fs::remove_dir_all(path)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn make_way_for(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        create_folders(folder)?;
    }
    remove(path)
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Self::new(
            format!("the work on its copy failed: {error}"),
            "check that its files can be read, and that TMPDIR names a folder with room",
        )
    }
}
