//! The module cache, in the folder `modules/v1` of the cache folder, which only its owner can read.
//!
//! ```text
//! sources/KEY    what an address led to when it was last fetched
//! packages/ID    what is kept of a commit or an archive
//! versions/KEY   a registry module's versions, or a repository's tags
//! ```
//!
//! A key is the hash of an address without its credentials, and no URL is stored. These names and the
//! fields of [`Resolution`] are the cache's stored format, so they must not change.

use std::path::Path;
use std::sync::Arc;

use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::io::cache::Cache;
use crate::value::addr::{Hosting, PackageAddress};
use crate::value::constraint::VersionChoice;
use crate::value::hash::sha256_hex;
use crate::value::memo::Memo;
use crate::value::package::Contents;

/// What an address led to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resolution {
    /// The commit, or the hash of the archive.
    pub id: String,
    /// The folder of the package that a registry named, or nothing.
    pub subfolder: String,
    /// The version that a registry's list gave.
    pub version: Option<Version>,
    /// The hosts that a registry sent us to, for `--module-hosts` to judge in a later run.
    pub hosts: Vec<String>,
    /// False for a branch or a range of versions, about which `--online` asks again.
    pub is_fixed: bool,
}

impl Resolution {
    /// The whole of a package that is not expected to change.
    pub fn of(id: String) -> Self {
        Self {
            id,
            subfolder: String::new(),
            version: None,
            hosts: Vec::new(),
            is_fixed: true,
        }
    }
}

pub struct Store {
    cache: Cache,
    /// The packages that this run has read or fetched, by id.
    packages: Memo<String, Option<Arc<Contents>>>,
}

impl Store {
    pub fn new(cache_dir: Option<&Path>) -> Self {
        let folder = cache_dir.map(|folder| folder.join("modules"));
        Self {
            cache: Cache::private(folder.as_deref()),
            packages: Memo::default(),
        }
    }

    pub fn notices(&self) -> Vec<String> {
        self.cache.notices()
    }

    /// What an address led to in an earlier run, if that package is still there.
    pub fn resolution(&self, address: &PackageAddress) -> Option<Resolution> {
        let resolution: Resolution = self.cache.read(&source_name(address))?;
        self.package(&resolution.id).map(|_| resolution)
    }

    pub fn keep_resolution(&self, address: &PackageAddress, resolution: &Resolution) {
        self.cache.write(&source_name(address), resolution);
    }

    pub fn package(&self, id: &str) -> Option<Arc<Contents>> {
        self.packages.get(id.to_owned(), || {
            self.cache.read(&package_name(id)).map(Arc::new)
        })
    }

    pub fn keep_package(&self, id: &str, contents: Contents) {
        self.cache.write(&package_name(id), &contents);
        self.packages.set(id.to_owned(), Some(Arc::new(contents)));
    }

    /// Keeps a package that has no commit under its own hash, which it returns.
    pub fn keep_by_hash(&self, contents: Contents) -> Result<String, String> {
        let hash = sha256_hex(&serde_json::to_vec(&contents).map_err(|error| error.to_string())?);
        self.keep_package(&hash, contents);
        Ok(hash)
    }

    /// The versions or the tags that an earlier run saw.
    pub fn versions<T: DeserializeOwned>(&self, address: &PackageAddress) -> Option<T> {
        self.cache.read(&versions_name(address))
    }

    pub fn keep_versions(&self, address: &PackageAddress, versions: &impl Serialize) {
        self.cache.write(&versions_name(address), versions);
    }
}

fn package_name(id: &str) -> String {
    format!("packages/{id}")
}

fn source_name(address: &PackageAddress) -> String {
    let revision = match address {
        PackageAddress::Registry { version, tool, .. } => {
            // `= 2.0.0-rc1` chooses nothing, and is printed as `2.0.0-rc1` is.
            let is_exact = matches!(version, VersionChoice::Exactly(_));
            format!("{version}\n{is_exact}\n{}", tool.command())
        }
        PackageAddress::Git(source) => {
            let reference = source.reference.as_deref().unwrap_or_default();
            format!("{reference}\n{}", source.is_shallow)
        }
        PackageAddress::Hosted(source) => (source.service == Hosting::Web).to_string(),
    };

    let key = format!("{}\n{revision}", without_version(address));
    format!("sources/{}", sha256_hex(key.as_bytes()))
}

fn versions_name(address: &PackageAddress) -> String {
    format!(
        "versions/{}",
        sha256_hex(without_version(address).as_bytes())
    )
}

fn without_version(address: &PackageAddress) -> String {
    match address {
        PackageAddress::Registry { module, .. } => module.to_string(),
        PackageAddress::Git(source) => source.repository(),
        PackageAddress::Hosted(source) => source.identity(),
    }
}
