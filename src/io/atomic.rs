//! Replaces files so that a crash leaves either the whole old file or the whole new one.
//!
//! New bytes are staged in the same folder, synced, and then renamed into place. A rename asks only
//! for the right to write to the folder, so the right to write to the file is checked here.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::backup::{Backup, BackupPlace, StagedBackup};
use super::files::{explain, read_text};
use super::staged::Staged;
use super::system;

/// The error for a file or state that is no longer what the plan was made from.
pub const CHANGED: &str = "it changed after it was read, so nothing was written; run it again";

/// Opens a file that is to change. A read-only one is refused even for root, who could write to it.
pub fn open_writable(path: &Path) -> Result<File> {
    ensure!(
        !fs::metadata(path)
            .map_err(explain)?
            .permissions()
            .readonly(),
        "it is read-only; make it writable and run it again"
    );
    File::options()
        .read(true)
        .write(true)
        .open(path)
        .map_err(explain)
        .context("it cannot be opened for writing")
}

/// Writes a new file that only its owner can read, in place of any that is there.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    // Renaming over /dev/stdout or a FIFO would replace it.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(explain);
    }

    let path = dunce::canonicalize(path).unwrap_or(path.to_owned());
    if path.exists() {
        open_writable(&path)?;
    }

    let staged = stage(&path, bytes)?;
    if fs::symlink_metadata(&path).is_ok() {
        staged.replace(&path).map_err(explain)
    } else {
        staged.create_at(&path).map_err(explain)
    }
}

/// Gives a staged file the owner and the rights of the one that it is to replace.
pub fn copy_access(staged: &Staged, like: &File) -> Result<()> {
    system::copy_access(staged.file(), like)
        .map_err(explain)
        .context("it was not replaced, because that would change who has access to it")
}

/// Puts the bytes on the disk, ready to become the file at `path`.
pub fn stage(path: &Path, bytes: &[u8]) -> Result<Staged> {
    let staged = Staged::beside(path, bytes)
        .map_err(explain)
        .context("nothing was changed, because its folder could not be written to")?;
    staged.sync().map_err(explain)?;
    Ok(staged)
}

/// The replacement of a lock or configuration file, or the creation of one.
#[derive(Clone, Copy)]
pub struct TextReplacement<'a> {
    pub path: &'a Path,
    /// What the file must still hold, or None if it must not exist.
    pub before: Option<&'a [u8]>,
    pub after: &'a [u8],
    /// None if no backup is wanted.
    pub backup_place: Option<&'a BackupPlace>,
}

impl<'a> TextReplacement<'a> {
    /// Does all that can be done without a visible change.
    pub fn stage(self) -> Result<StagedText<'a>> {
        let existing = self.open_unchanged()?;

        let new = stage(self.path, self.after)?;
        match &existing {
            Some(existing) => copy_access(&new, existing)?,
            None => system::give_ordinary_access(new.file()),
        }

        Ok(StagedText {
            replacement: self,
            new,
            backup: self.stage_backup(existing.as_ref())?,
        })
    }

    fn stage_backup(&self, existing: Option<&File>) -> Result<Option<StagedBackup>> {
        let (Some(existing), Some(before), Some(place)) =
            (existing, self.before, self.backup_place)
        else {
            return Ok(None);
        };

        let backup = StagedBackup::new(before, place)?;
        backup.copy_owner(&existing.metadata()?);
        backup.sync()?;
        Ok(Some(backup))
    }

    /// Fails unless the file is as the plan saw it and may be written. Returns it if it exists.
    fn open_unchanged(&self) -> Result<Option<File>> {
        match (self.before, fs::symlink_metadata(self.path).ok()) {
            (None, None) => Ok(None),
            (Some(before), Some(metadata))
                if metadata.is_file() && read_text(self.path)? == before =>
            {
                open_writable(self.path).map(Some)
            }
            _ => bail!(CHANGED),
        }
    }
}

/// A replacement that is ready. Dropping it leaves no trace.
pub struct StagedText<'a> {
    replacement: TextReplacement<'a>,
    new: Staged,
    backup: Option<StagedBackup>,
}

impl<'a> StagedText<'a> {
    pub fn put_in_place(self) -> Result<WrittenText<'a>> {
        // The files that were written before this one may have taken a while.
        let replacement = self.replacement;
        replacement.open_unchanged()?;

        let backup = self.backup.map(StagedBackup::keep).transpose()?;
        let written = match replacement.before {
            Some(_) => self.new.replace(replacement.path),
            None => self.new.create_at(replacement.path),
        };
        if let Err(error) = written {
            if let Some(backup) = backup {
                backup.discard();
            }
            return Err(explain(error));
        }

        Ok(WrittenText {
            replacement,
            backup,
        })
    }
}

/// A replacement that took place.
pub struct WrittenText<'a> {
    replacement: TextReplacement<'a>,
    pub backup: Option<Backup>,
}

impl WrittenText<'_> {
    /// Puts the original back, or deletes a file that was created, unless it has changed again.
    pub fn undo(self) -> Result<()> {
        let reverse = TextReplacement {
            path: self.replacement.path,
            before: Some(self.replacement.after),
            after: self.replacement.before.unwrap_or_default(),
            backup_place: None,
        };
        if self.replacement.before.is_some() {
            reverse.stage()?.put_in_place()?;
        } else {
            reverse.open_unchanged()?;
            fs::remove_file(reverse.path).map_err(explain)?;
        }

        if let Some(backup) = self.backup {
            backup.discard();
        }
        Ok(())
    }
}
