//! Where the original of a remote state is kept on this machine.
//!
//! The names of the files for S3 are released, so they must not change.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::versions::StoredVersion;
use crate::io::backup::{BackupPlace, StagedBackup};
use crate::io::backup_folder::{BACKUP_FOLDER, BackupFolder};
use crate::io::files::with_ending;
use crate::io::links::through_links;
use crate::value::hash::sha256_hex;
use crate::value::path::{FilePath, slashed};

pub const NO_BACKUP_FOLDER: &str = "this user has no data folder; give --backup-dir";

/// Leaves room for an ending within the 255 bytes of a file name.
const LONGEST_NAME: usize = 200;
/// How many digits of the key's hash keep two shortened names apart.
const HASH_DIGITS: usize = 16;

/// `BACKUP-DIR/FOLDER/ESCAPED-KEY`, to which endings are added.
pub struct BackupName {
    stem: PathBuf,
}

impl BackupName {
    /// `folder` must be a valid name of a folder.
    pub fn new(backup_dir: &Path, folder: &str, key: &str) -> Self {
        Self {
            stem: backup_dir.join(folder).join(file_name(key)),
        }
    }

    /// For `gs://bucket/key`, the folder is `gs+bucket`, which no bucket in S3 can be named.
    pub fn of_url(backup_dir: &Path, url: &str) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (host, key) = rest.split_once('/').unwrap_or((rest, ""));
        let key = if key.is_empty() { "state" } else { key };
        Self::new(backup_dir, &format!("{scheme}+{}", file_name(host)), key)
    }

    pub fn with_ending(&self, ending: &str) -> PathBuf {
        with_ending(&self.stem, ending)
    }

    /// In a work tree, a folder that has other files gets one of ours inside it.
    pub fn existing(&self) -> Vec<StoredVersion> {
        let inside = self
            .stem
            .with_file_name(BACKUP_FOLDER)
            .join(self.stem.file_name().unwrap_or_default());
        [&self.stem, &inside]
            .into_iter()
            .flat_map(|stem| StoredVersion::backups_of(stem))
            .collect()
    }

    /// Stores the original, and returns the path of the copy.
    pub fn back_up(&self, original: &[u8]) -> Result<String> {
        let folder = self.stem.parent().unwrap_or(&self.stem);
        let real = through_links(&std::path::absolute(folder)?);
        let place = BackupPlace {
            folder: BackupFolder::chosen(FilePath::new(real, slashed(folder))),
            stem: self.stem.file_name().unwrap_or_default().into(),
        };

        let staged = StagedBackup::new(original, &place)?;
        staged.sync()?;
        Ok(staged.keep()?.shown())
    }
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
