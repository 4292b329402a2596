//! What registries, mirrors and caches show about one release of a provider. A lock file's hashes
//! carry no platform label; these do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::value::hash::PackageHash;
use crate::value::platform::Platform;

pub type Hashes = BTreeSet<PackageHash>;
/// Every release of a provider with its platforms, which a source may leave empty.
pub type Releases = BTreeMap<Version, BTreeSet<Platform>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// Of the extracted files, which is what `init` records and `plan` checks.
    pub h1: PackageHash,
    /// Of a zip's raw entries, where directory entries or `./` make that differ. `init` checks a zip by it.
    pub raw_h1: Option<PackageHash>,
    pub zh: Option<PackageHash>,
}

impl Package {
    pub fn hashes(&self) -> impl Iterator<Item = &PackageHash> {
        [&self.h1].into_iter().chain(&self.raw_h1).chain(&self.zh)
    }

    /// Whether both `init` and `plan` accept it with these hashes recorded.
    pub fn works_with(&self, recorded: &Hashes) -> bool {
        recorded.contains(&self.h1)
            && (self.raw_h1.is_none() || self.hashes().skip(1).any(|hash| recorded.contains(hash)))
    }
}

/// A SHA256SUMS file whose signature verified, by file name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignedSums(pub BTreeMap<String, PackageHash>);

impl SignedSums {
    pub fn of(&self, platform: &Platform) -> Option<&PackageHash> {
        let ending = format!("_{platform}.zip");
        self.0
            .iter()
            .find(|(name, _)| name.ends_with(&ending))
            .map(|(_, hash)| hash)
    }

    pub fn contains(&self, hash: &PackageHash) -> bool {
        self.0.values().any(|signed| signed == hash)
    }
}

/// Why a source gave no answer.
#[derive(Clone, Debug)]
pub enum LookupError {
    /// It could not be asked. That never means that something is absent.
    Unknown(String),
    /// What it served contradicts its own checksums or signature.
    Corrupt(String),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SourceKind {
    Registry,
    #[default]
    Mirror,
    /// The plugin cache or `.terraform/providers`. Stray files there change the hash, so it may
    /// confirm a recorded one and never supplies or disputes one.
    LocalCache,
}

/// What one source shows.
#[derive(Default)]
pub struct SourceHashes {
    pub name: String,
    pub role: SourceKind,
    pub packages: BTreeMap<Platform, Package>,
    /// The hashes that a network mirror lists, which were not checked against its zips.
    pub listed: BTreeMap<Platform, Vec<PackageHash>>,
    pub signed: Option<Arc<SignedSums>>,
    /// Of a registry: the platforms that the release has, and the provider's other releases.
    pub published: Option<(BTreeSet<Platform>, Arc<Releases>)>,
    /// By platform, or for the whole release.
    pub troubles: BTreeMap<Option<Platform>, LookupError>,
    /// Whether it has packages that were not looked at.
    pub partial: bool,
}

impl SourceHashes {
    /// Every hash that it shows to belong to the release.
    pub fn hashes(&self) -> impl Iterator<Item = &PackageHash> {
        let signed = self.signed.iter().flat_map(|signed| signed.0.values());
        self.packages
            .values()
            .flat_map(Package::hashes)
            .chain(self.listed.values().flatten())
            .chain(signed)
    }

    /// Whether something that is recorded is its own, so that the lock file is about the same release.
    pub fn accounts_for(&self, recorded: &Hashes) -> bool {
        recorded.is_empty() || self.hashes().any(|hash| recorded.contains(hash))
    }

    /// Whether some recorded h1 is not its own.
    pub fn leaves_h1_of(&self, recorded: &Hashes) -> bool {
        recorded
            .iter()
            .any(|hash| hash.is_h1() && self.hashes().all(|own| own != hash))
    }

    pub fn confirms(&self, platform: &Platform, recorded: &Hashes) -> bool {
        match self.packages.get(platform) {
            Some(package) => package.works_with(recorded),
            None => self
                .listed
                .get(platform)
                .into_iter()
                .flatten()
                .any(|hash| hash.is_h1() && recorded.contains(hash)),
        }
    }
}
