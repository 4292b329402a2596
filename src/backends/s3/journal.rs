//! What a repair of a remote state keeps on this machine: the original, and, until the digest is
//! written, a note of the write that lets a later run tell it from a lost one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::backends::s3::location::Location;
use crate::io::files::{self, Staged, explain};
use crate::io::system;
use crate::value::hash::{StateDigest, sha256_hex};
use crate::value::path::slashed;

/// Leaves room for an ending within the 255 bytes of a file name.
const LONGEST_NAME: usize = 200;

/// `BACKUP-DIR/BUCKET/ESCAPED-KEY`, to which endings are added.
pub struct Journal(PathBuf);

impl Journal {
    pub fn of(backup_dir: &Path, location: &Location) -> Self {
        let mut name: String = url::form_urlencoded::byte_serialize(location.key.as_bytes())
            .collect::<String>()
            .replace('*', "%2A");
        if name.starts_with('.') {
            name.replace_range(..1, "%2E");
        }
        if name.len() > LONGEST_NAME {
            name = format!(
                "{}-{}",
                &name[..LONGEST_NAME - 17],
                &sha256_hex(location.key.as_bytes())[..16]
            );
        }
        Self(backup_dir.join(&location.bucket).join(name))
    }

    fn create_folder(&self) -> Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        system::create_private_folders(folder)
            .map_err(explain)
            .with_context(|| format!("{} cannot be created; give --backup-dir", slashed(folder)))
    }

    pub fn back_up(&self, original: &[u8]) -> Result<String> {
        self.create_folder()?;
        let staged = Staged::beside(&self.0, original)
            .context("no backup could be made; give --backup-dir")?;
        staged.sync()?;
        Ok(format!(
            "{}{}",
            slashed(&self.0),
            staged.keep_as_backup(&self.0, None)?
        ))
    }

    fn note(&self) -> PathBuf {
        files::with_ending(&self.0, ".pending")
    }

    pub fn begin(&self, stored: StateDigest, new: StateDigest) -> Result<()> {
        files::write_private(&self.note(), format!("{stored} {new}\n").as_bytes())
    }

    pub fn shows(&self, stored: StateDigest, computed: StateDigest) -> bool {
        fs::read(self.note()).is_ok_and(|note| note == format!("{stored} {computed}\n").as_bytes())
    }

    /// A note that stays behind matches nothing, so failing to remove it does no harm.
    pub fn end(&self) {
        let _ = fs::remove_file(self.note());
    }
}
