//! The JSON documents that a provider registry serves.
//!
//! A list is an `Option` wherever a registry may leave it out or send `null`. Versions, platforms
//! and hashes that do not parse are skipped.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::model::evidence::Releases;
use crate::value::addr::ProviderSource;
use crate::value::constraint::parse_version;
use crate::value::hash::PackageHash;
use crate::value::platform::Platform;

/// The document `NAMESPACE/TYPE/versions`.
#[derive(Deserialize)]
pub struct VersionsJson {
    id: Option<String>,
    moved_to: Option<String>,
    versions: Option<Vec<VersionJson>>,
}

#[derive(Deserialize)]
struct VersionJson {
    version: String,
    platforms: Option<Vec<PlatformJson>>,
}

#[derive(Deserialize)]
struct PlatformJson {
    os: String,
    arch: String,
}

/// The document `NAMESPACE/TYPE/VERSION/download/OS/ARCH`. Its URLs may be relative to its own.
#[derive(Deserialize)]
pub struct DownloadJson {
    os: String,
    arch: String,
    pub filename: String,
    pub download_url: String,
    pub shasum: String,
    pub shasums_url: String,
    pub shasums_signature_url: String,
    signing_keys: Option<SigningKeysJson>,
    /// The hashes of every platform's package. Only OpenTofu's protocol has this.
    packages: Option<BTreeMap<String, PackageJson>>,
}

#[derive(Deserialize)]
struct SigningKeysJson {
    gpg_public_keys: Option<Vec<PublicKeyJson>>,
}

#[derive(Deserialize)]
struct PublicKeyJson {
    ascii_armor: String,
}

#[derive(Deserialize)]
struct PackageJson {
    hashes: Option<Vec<String>>,
}

impl VersionsJson {
    pub fn releases(&self) -> Releases {
        self.versions
            .iter()
            .flatten()
            .filter_map(|listed| Some((parse_version(&listed.version)?, listed.platforms())))
            .collect()
    }

    /// The address that the provider has today, if the registry gives one with a namespace.
    pub fn current_address(&self) -> Option<ProviderSource> {
        let address = self.moved_to.as_ref().or(self.id.as_ref())?;
        if !address.contains('/') {
            return None;
        }
        address.parse().ok()
    }
}

impl VersionJson {
    fn platforms(&self) -> BTreeSet<Platform> {
        self.platforms
            .iter()
            .flatten()
            .filter_map(|platform| format!("{}_{}", platform.os, platform.arch).parse().ok())
            .collect()
    }
}

impl DownloadJson {
    pub fn is_for(&self, platform: &Platform) -> bool {
        self.os == platform.os() && self.arch == platform.arch()
    }

    /// The public keys that may have signed the SHA256SUMS file, in ASCII armour.
    pub fn signing_keys(&self) -> Vec<&str> {
        self.signing_keys
            .iter()
            .flat_map(|keys| keys.gpg_public_keys.iter().flatten())
            .map(|key| key.ascii_armor.as_str())
            .collect()
    }

    /// The h1 that the registry lists for `platform`, provided that it lists `signed_zh` beside it.
    pub fn listed_h1(&self, platform: &Platform, signed_zh: &PackageHash) -> Option<PackageHash> {
        let package = self.packages.as_ref()?.get(&platform.to_string())?;
        let listed = package.hashes.as_ref()?;
        let hashes: Vec<PackageHash> = listed.iter().filter_map(|hash| hash.parse().ok()).collect();

        if !hashes.contains(signed_zh) {
            return None;
        }
        hashes.into_iter().find(PackageHash::is_h1)
    }
}
