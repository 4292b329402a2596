//! A cache on disk that keeps JSON values by name.
//!
//! The value named `a/b` is stored in `v1/a/b.json`. Each file is small and is renamed into place,
//! so concurrent runs need no lock, and the folder can be copied anywhere. A file carries a
//! checksum of its name and its value, so one that was damaged or moved is not used. Anything that
//! a release has written under `v1` must stay readable.
//!
//! The cache never fails a run. Whatever goes wrong becomes a notice for the report.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::system;
use crate::value::hash::sha256_hex;
use crate::value::memo::locked;
use crate::value::path::slashed;
use crate::value::source::decode;

pub struct Cache {
    /// The `v1` folder. Without one, nothing is read or written.
    folder: Option<PathBuf>,
    /// Whether only this user may read what is written.
    is_private: bool,
    /// The flag with which a damaged entry is made anew.
    renewed_by: &'static str,
    notices: Mutex<BTreeSet<String>>,
}

/// The contents of one file.
#[derive(Serialize, Deserialize)]
struct CacheFile<'a> {
    sha256: String,
    /// Kept as text, because the checksum covers its exact bytes.
    #[serde(borrow)]
    value: &'a RawValue,
}

impl Cache {
    pub fn new(folder: Option<&Path>) -> Self {
        Self {
            folder: folder.map(|folder| folder.join("v1")),
            is_private: false,
            renewed_by: "--online",
            notices: Mutex::default(),
        }
    }

    /// A cache for what may be confidential, such as the code of private modules.
    pub fn private(folder: Option<&Path>) -> Self {
        Self {
            is_private: true,
            ..Self::new(folder)
        }
    }

    pub fn renewed_by(self, flag: &'static str) -> Self {
        Self {
            renewed_by: flag,
            ..self
        }
    }

    /// Describes the entries that were damaged and the writes that failed.
    pub fn notices(&self) -> Vec<String> {
        locked(&self.notices).iter().cloned().collect()
    }

    /// The value stored under `name`, if there is one and it is intact.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = entry_path(self.folder.as_ref()?, name);
        if !path.is_file() {
            return None;
        }

        let value = read_entry(&path, name);
        if value.is_none() {
            locked(&self.notices).insert(format!(
                "the cache entry {} is damaged and was not used; {} replaces it",
                slashed(&path),
                self.renewed_by
            ));
        }
        value
    }

    /// How long ago the value under `name` was stored.
    pub fn age(&self, name: &str) -> Option<Duration> {
        let file = fs::metadata(entry_path(self.folder.as_ref()?, name)).ok()?;
        file.modified().ok()?.elapsed().ok()
    }

    /// Each `NAME` for which a value is stored under `prefix/NAME`.
    pub fn list(&self, prefix: &str) -> BTreeSet<String> {
        let Some(folder) = &self.folder else {
            return BTreeSet::new();
        };
        let Ok(entries) = fs::read_dir(folder.join(prefix)) else {
            return BTreeSet::new();
        };

        entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter_map(|file_name| file_name.strip_suffix(".json").map(str::to_owned))
            .collect()
    }

    pub fn write(&self, name: &str, value: &impl Serialize) {
        let Some(folder) = &self.folder else {
            return;
        };

        if let Err(error) = write_entry(folder, name, value, self.is_private) {
            locked(&self.notices).insert(format!(
                "the cache in {} could not be written: {}",
                slashed(folder),
                error.kind()
            ));
        }
    }
}

fn entry_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.json"))
}

fn checksum(name: &str, value: &RawValue) -> String {
    sha256_hex(format!("{name}\n{}", value.get()).as_bytes())
}

fn read_entry<T: DeserializeOwned>(path: &Path, name: &str) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let text = decode(&bytes);
    let file: CacheFile = serde_json::from_str(&text).ok()?;

    if file.sha256 != checksum(name, file.value) {
        return None;
    }
    serde_json::from_str(file.value.get()).ok()
}

fn write_entry(
    folder: &Path,
    name: &str,
    value: &impl Serialize,
    is_private: bool,
) -> io::Result<()> {
    let value = serde_json::value::to_raw_value(value)?;
    let contents = serde_json::to_vec(&CacheFile {
        sha256: checksum(name, &value),
        value: &value,
    })?;

    let path = entry_path(folder, name);
    let parent = path.parent().unwrap_or(folder);
    let mut file = if is_private {
        system::create_private_folders(parent)?;
        tempfile::Builder::new().make_in(parent, system::create_private_file)?
    } else {
        fs::create_dir_all(parent)?;
        tempfile::Builder::new().make_in(parent, |path| File::create_new(path))?
    };
    file.write_all(&contents)?;
    file.persist(&path)?;
    Ok(())
}
