//! Keeps the original of a file in a backup folder.
//!
//! A backup is named `NAME.<unix seconds>.backup`, as Terraform names its own, and that name is
//! released. It appears whole or not at all, never overwrites another, and can be read by its owner only.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::backup_folder::BackupFolder;
use super::files::{explain, with_ending};
use super::staged::Staged;
use super::system;
use crate::value::path::slashed;

const NOT_WRITTEN: &str = "nothing was changed, because its backup could not be written";

/// Where the backups of one file go.
#[derive(Clone)]
pub struct BackupPlace {
    pub folder: BackupFolder,
    /// The path inside that folder, to which a backup's ending is added.
    pub stem: PathBuf,
}

impl BackupPlace {
    /// The path that a backup could get.
    pub fn example(&self) -> PathBuf {
        self.folder.path.real().join(self.name_at(0))
    }

    fn name_at(&self, seconds: i64) -> PathBuf {
        with_ending(&self.stem, &format!(".{seconds}.backup"))
    }
}

/// A copy of an original that leaves no trace unless it is kept.
pub struct StagedBackup {
    staged: Staged,
    place: BackupPlace,
}

impl StagedBackup {
    pub fn new(bytes: &[u8], place: &BackupPlace) -> Result<Self> {
        let top = place.folder.create(Path::new("")).context(NOT_WRITTEN)?;
        let staged = Staged::inside(&top, bytes).map_err(explain);

        Ok(Self {
            staged: staged.context(NOT_WRITTEN)?,
            place: place.clone(),
        })
    }

    pub fn copy_owner(&self, like: &Metadata) {
        system::copy_owner(self.staged.file(), like);
    }

    /// Waits until the bytes are on the disk. It must come before [`Self::keep`].
    pub fn sync(&self) -> Result<()> {
        self.staged.sync().map_err(explain)
    }

    pub fn keep(self) -> Result<Backup> {
        let inside = self.take_name().context(NOT_WRITTEN)?;
        let folder = self.place.folder;
        Ok(Backup { folder, inside })
    }

    /// Takes a later number if that of this second is in use.
    fn take_name(&self) -> Result<PathBuf> {
        let BackupPlace { folder, stem } = &self.place;
        folder.create(stem.parent().unwrap_or(Path::new("")))?;

        let mut seconds = jiff::Timestamp::now().as_second();
        loop {
            let inside = self.place.name_at(seconds);
            match self.staged.create_at(&folder.path.real().join(&inside)) {
                Ok(()) => return Ok(inside),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => seconds += 1,
                Err(error) => return Err(explain(error)),
            }
        }
    }
}

/// A backup that has its name.
pub struct Backup {
    folder: BackupFolder,
    inside: PathBuf,
}

impl Backup {
    /// Its path in reports.
    pub fn shown(&self) -> String {
        slashed(&Path::new(self.folder.path.shown()).join(&self.inside))
    }

    /// Deletes the backup of a file that is the original again, and the folders that held only it.
    pub fn discard(self) {
        let top = self.folder.path.real();
        let _ = fs::remove_file(top.join(&self.inside));

        let folders = self.inside.ancestors().skip(1);
        for folder in folders.filter(|folder| !folder.as_os_str().is_empty()) {
            let _ = fs::remove_dir(top.join(folder));
        }
    }
}
