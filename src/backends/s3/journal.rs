//! What a repair of a remote state keeps on this machine: the original, and a `.pending` note.
//!
//! An object and its digest cannot be written in one request. The note exists from just before the
//! first write until after the second, and holds the old digest and the new. If a later run finds
//! exactly that mismatch, it knows that this is our half-finished write and not a lost state.
//!
//! Both names and the note's format are released, so they must not change.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::location::S3Location;
use crate::backends::backups::BackupName;
use crate::backends::versions::StoredVersion;
use crate::io::atomic;
use crate::value::hash::StateDigest;

pub struct Journal {
    name: BackupName,
}

impl Journal {
    pub fn of(backup_dir: &Path, location: &S3Location) -> Self {
        Self {
            name: BackupName::new(backup_dir, &location.bucket, &location.key),
        }
    }

    pub fn backups(&self) -> Vec<StoredVersion> {
        self.name.existing()
    }

    /// Stores the original, and returns the path of the copy.
    pub fn back_up(&self, original: &[u8]) -> Result<String> {
        self.name.back_up(original)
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
        self.name.with_ending(".pending")
    }
}

fn note(stored: StateDigest, new: StateDigest) -> String {
    format!("{stored} {new}\n")
}
