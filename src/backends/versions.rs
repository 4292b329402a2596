//! An earlier or the present version of a state, as a listing shows it.

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::io::staged::folder_of;

#[derive(Clone)]
pub struct StoredVersion {
    pub kind: VersionKind,
    /// For a backup it is the file's path.
    pub id: String,
    pub time: Option<Timestamp>,
    /// Set if the listing shows it.
    pub serial: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VersionKind {
    /// One that the backend keeps.
    Version,
    /// The state was deleted then. It has no bytes.
    Deletion,
    /// A file on this machine.
    Backup,
}

/// How much of a version to download.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// Enough to read its serial.
    Start,
}

impl StoredVersion {
    /// `time` is in the form of RFC 3339.
    pub fn new(kind: VersionKind, id: &str, time: Option<&str>) -> Self {
        Self {
            kind,
            id: id.to_owned(),
            time: time.and_then(|time| time.parse().ok()),
            serial: None,
        }
    }

    /// The files `STEM.backup` and `STEM.SECONDS.backup`, as Terraform and we name them, unless they are empty.
    pub fn backups_of(stem: &Path) -> Vec<Self> {
        let stem_name = stem.file_name().unwrap_or_default().to_string_lossy();
        let entries = fs::read_dir(folder_of(stem))
            .into_iter()
            .flatten()
            .flatten();

        let backup = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let middle = name.strip_prefix(&*stem_name)?.strip_suffix(".backup")?;
            let metadata = entry
                .metadata()
                .ok()
                .filter(|found| found.is_file() && found.len() > 0)?;
            let time = match middle.strip_prefix('.') {
                Some(seconds) => Timestamp::from_second(seconds.parse().ok()?).ok(),
                None if middle.is_empty() => Timestamp::try_from(metadata.modified().ok()?).ok(),
                None => return None,
            };
            Some(Self {
                time,
                ..Self::new(VersionKind::Backup, entry.path().to_str()?, None)
            })
        };
        entries.filter_map(backup).collect()
    }
}
