//! What a repair of a remote state keeps on this machine: the original, and a `.pending` note.
//!
//! An object and its digest cannot be written in one request. The note exists from just before the
//! first write until after the second, and holds the old digest and the new. If a later run finds
//! exactly that mismatch, it knows that this is our half-finished write and not a lost state.
//!
//! Both names and the note's format are released, so they must not change.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::location::S3Location;
use crate::io::atomic;
use crate::io::backup::{BackupPlace, StagedBackup};
use crate::io::files::{explain, with_ending};
use crate::io::system;
use crate::value::hash::{StateDigest, sha256_hex};
use crate::value::path::slashed;

/// Leaves room for an ending within the 255 bytes of a file name.
const LONGEST_NAME: usize = 200;
/// How many digits of the key's hash keep two shortened names apart.
const HASH_DIGITS: usize = 16;

pub struct Journal {
    /// `BACKUP-DIR/BUCKET/ESCAPED-KEY`, to which endings are added.
    stem: PathBuf,
}

impl Journal {
    pub fn of(backup_dir: &Path, location: &S3Location) -> Self {
        Self {
            stem: backup_dir
                .join(&location.bucket)
                .join(file_name(&location.key)),
        }
    }

    /// Stores the original, and returns the path of the copy.
    pub fn back_up(&self, original: &[u8]) -> Result<String> {
        let folder = self.stem.parent().unwrap_or(&self.stem);
        system::create_private_folders(folder)
            .map_err(explain)
            .with_context(|| format!("{} cannot be created; give --backup-dir", slashed(folder)))?;

        // Git knows the folder by its real path.
        let name = self.stem.file_name().unwrap_or_default();
        let real = dunce::canonicalize(folder).map_err(explain)?.join(name);

        let staged = StagedBackup::new(&self.stem, original, BackupPlace::for_secret(&real))
            .context("no backup could be made; give --backup-dir")?;
        staged.sync()?;
        Ok(slashed(staged.keep()?.path()))
    }

    /// Notes that the object is about to get the digest `new` while DynamoDB still holds `stored`.
    pub fn begin_write(&self, stored: StateDigest, new: StateDigest) -> Result<()> {
        atomic::write_private(&self.note_path(), note(stored, new).as_bytes())
    }

    pub fn has_pending_write(&self, stored: StateDigest, computed: StateDigest) -> bool {
        fs::read(self.note_path()).is_ok_and(|found| found == note(stored, computed).as_bytes())
    }

    pub fn end_write(&self) {
        // A note that stays behind matches nothing, so failing to remove it does no harm.
        let _ = fs::remove_file(self.note_path());
    }

    fn note_path(&self) -> PathBuf {
        with_ending(&self.stem, ".pending")
    }
}

fn note(stored: StateDigest, new: StateDigest) -> String {
    format!("{stored} {new}\n")
}

/// A key as one file name that is valid on every system, is not hidden, and is not `..`.
fn file_name(key: &str) -> String {
    let escaped: String = url::form_urlencoded::byte_serialize(key.as_bytes()).collect();
    let mut name = escaped.replace('*', "%2A");
    if name.starts_with('.') {
        name.replace_range(..1, "%2E");
    }
    if name.len() <= LONGEST_NAME {
        return name;
    }

    let kept = &name[..LONGEST_NAME - HASH_DIGITS - 1];
    format!("{kept}-{}", &sha256_hex(key.as_bytes())[..HASH_DIGITS])
}
