//! Verified answers on disk: `v1/HOST/NAMESPACE/TYPE/[VERSION/]NAME.json`.
//!
//! Each fact is a small file that is renamed into place, so concurrent runs need no lock and the
//! folder can be copied anywhere. A file carries a checksum of its name and contents. Anything
//! that a release has written under `v1` must stay readable.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::value::addr::Provider;
use crate::value::hash::sha256_hex;
use crate::value::memo::locked;
use crate::value::path::slashed;
use crate::value::source::decode;

pub struct Cache {
    folder: Option<PathBuf>,
    notices: Mutex<BTreeSet<String>>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    sha256: String,
    #[serde(borrow)]
    value: &'a RawValue,
}

/// The name under which the facts of a provider, or of one of its releases, are kept.
pub fn key(provider: &Provider, version: Option<&Version>) -> String {
    // Windows allows no colon in a file name.
    let provider = provider.to_string().replace(':', "_");
    version.map_or(provider.clone(), |version| format!("{provider}/{version}"))
}

fn checksum(name: &str, value: &RawValue) -> String {
    sha256_hex(format!("{name}\n{}", value.get()).as_bytes())
}

impl Cache {
    pub fn new(folder: Option<&Path>) -> Self {
        Self {
            folder: folder.map(|folder| folder.join("v1")),
            notices: Mutex::default(),
        }
    }

    pub fn notices(&self) -> Vec<String> {
        locked(&self.notices).iter().cloned().collect()
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{name}.json")))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.path(name).filter(|path| path.is_file())?;
        let bytes = fs::read(&path).unwrap_or_default();
        let text = decode(&bytes);
        let envelope = serde_json::from_str::<Envelope>(&text)
            .ok()
            .filter(|found| found.sha256 == checksum(name, found.value));
        let value = envelope.and_then(|envelope| serde_json::from_str(envelope.value.get()).ok());
        if value.is_none() {
            locked(&self.notices).insert(format!(
                "the cache entry {} is damaged and was not used; --online replaces it",
                slashed(&path)
            ));
        }
        value
    }

    /// The names of the facts under `key`, without their ending.
    pub fn list(&self, key: &str) -> BTreeSet<String> {
        let entries = self
            .folder
            .iter()
            .filter_map(|folder| fs::read_dir(folder.join(key)).ok())
            .flatten()
            .flatten();
        entries
            .filter_map(|entry| {
                Some(
                    entry
                        .file_name()
                        .to_str()?
                        .strip_suffix(".json")?
                        .to_owned(),
                )
            })
            .collect()
    }

    pub fn write(&self, name: &str, value: &impl Serialize) {
        let Some((path, folder)) = self.path(name).zip(self.folder.as_ref()) else {
            return;
        };
        let store = || -> io::Result<()> {
            let value = serde_json::value::to_raw_value(value)?;
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent)?;
            let mut file =
                tempfile::Builder::new().make_in(parent, |path| fs::File::create_new(path))?;
            file.write_all(&serde_json::to_vec(&Envelope {
                sha256: checksum(name, &value),
                value: &value,
            })?)?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        if let Err(error) = store() {
            locked(&self.notices).insert(format!(
                "the cache in {} could not be written: {}",
                slashed(folder),
                error.kind()
            ));
        }
    }
}
