//! Replaces files so that a crash leaves either the whole old file or the whole new one.
//!
//! New bytes are written to a temporary file in the same folder, synced, and then renamed into
//! place. A temporary file or a backup can be read by its owner only.

use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use super::files::{explain, read_text};
use super::system;
use crate::value::path::{FilePath, slashed};

/// The error for a file or state that is no longer what the plan was made from.
pub const CHANGED: &str = "it changed after it was read, so nothing was written; run fix again";

/// Bytes in a hidden file beside their destination. It is deleted unless it is put in place.
pub struct Staged(NamedTempFile);

impl Staged {
    pub fn beside(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::create(folder_of(path), bytes)
            .map_err(explain)
            .context("nothing was changed, because its folder could not be written to")
    }

    fn create(folder: &Path, bytes: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::Builder::new()
            .prefix(".terraform-doctor-")
            .suffix(".tmp")
            .tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        Ok(Self(file))
    }

    /// Waits until the bytes are on the disk. It must come before the file gets its real name.
    pub fn sync(&self) -> Result<()> {
        self.0.as_file().sync_all().map_err(explain)
    }

    /// Gives the file the owner and group of the one that it replaces or backs up.
    pub fn copy_owner(&self, like: &Metadata) {
        system::copy_owner(self.0.as_file(), like);
    }

    /// Becomes `PATH.<unix seconds>.backup`, as Terraform names its own, with a later number if
    /// that exists. Returns what was added to the path.
    pub fn keep_as_backup(self, path: &Path) -> Result<String> {
        let mut file = self.0;
        let mut seconds = jiff::Timestamp::now().as_second();
        loop {
            let ending = format!(".{seconds}.backup");
            let Err(failed) = file.persist_noclobber(with_ending(path, &ending)) else {
                system::sync_folder(folder_of(path));
                return Ok(ending);
            };
            if failed.error.kind() != ErrorKind::AlreadyExists {
                return Err(explain(failed.error).context("the backup could not be written"));
            }

            file = failed.file;
            seconds += 1;
        }
    }

    /// Takes the place of `path`. The mode is widened only afterwards, so that a crash leaves no
    /// temporary copy that others can read.
    pub fn put_at(self, path: &Path, permissions: Option<Permissions>) -> Result<()> {
        // The standard rename, unlike tempfile's, can replace a file that is open on Windows.
        let (file, temporary) = self.0.keep().map_err(|failed| explain(failed.error))?;
        if let Err(error) = fs::rename(&temporary, path) {
            let _ = fs::remove_file(&temporary);
            return Err(explain(error));
        }

        if let Some(permissions) = permissions {
            // A file system without modes refuses this, and loses nothing by it.
            let _ = file.set_permissions(permissions);
        }
        system::sync_folder(folder_of(path));
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// `path` with text added to its last part.
pub fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(ending);
    name.into()
}

/// The name in reports of the backup of `path`. If `path` is a link, it lies beside the target.
pub fn shown_backup(path: &FilePath, ending: &str) -> String {
    if Path::new(path.shown()).is_symlink() {
        format!("{}{ending}", slashed(path.real()))
    } else {
        format!("{path}{ending}")
    }
}

/// Writes a new file that only its owner can read, in place of any that is there.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    // Renaming over /dev/stdout or a FIFO would replace it.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(explain);
    }

    let path = dunce::canonicalize(path).unwrap_or(path.to_owned());
    let staged = Staged::beside(&path, bytes)?;
    staged.sync()?;
    staged.put_at(&path, None)
}

/// The replacement of a lock or configuration file, or the creation of one.
pub struct TextReplacement<'a> {
    pub path: &'a FilePath,
    /// What the file must still hold, or None if it must not exist.
    pub before: Option<&'a [u8]>,
    pub after: &'a [u8],
    pub back_up: bool,
}

impl TextReplacement<'_> {
    /// Writes the file, and returns the name of its backup if one was made.
    pub fn write(&self) -> Result<Option<String>> {
        let existing = self.check_unchanged()?;
        let new = self.stage(self.after, existing.as_ref())?;

        let mut backup = None;
        if self.back_up
            && let Some(before) = self.before
        {
            let ending = self
                .stage(before, existing.as_ref())?
                .keep_as_backup(self.path.real())?;
            backup = Some(shown_backup(self.path, &ending));
        }

        let permissions = match existing {
            Some(metadata) => Some(metadata.permissions()),
            None => system::ordinary_permissions(),
        };
        new.put_at(self.path.real(), permissions)?;
        Ok(backup)
    }

    /// Fails unless the file is as the plan saw it. Returns its metadata if it exists.
    fn check_unchanged(&self) -> Result<Option<Metadata>> {
        let real = self.path.real();
        match (self.before, fs::symlink_metadata(real).ok()) {
            (None, None) => Ok(None),
            (Some(before), Some(metadata)) if metadata.is_file() && read_text(real)? == before => {
                ensure!(
                    !metadata.permissions().readonly(),
                    "it is read-only; make it writable and run fix again"
                );
                Ok(Some(metadata))
            }
            _ => bail!(CHANGED),
        }
    }

    fn stage(&self, bytes: &[u8], existing: Option<&Metadata>) -> Result<Staged> {
        let staged = Staged::beside(self.path.real(), bytes)?;
        staged.sync()?;
        if let Some(metadata) = existing {
            staged.copy_owner(metadata);
        }
        Ok(staged)
    }
}
