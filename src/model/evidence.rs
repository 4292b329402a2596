//! What registries, mirrors and caches show about one release of a provider.
//!
//! A lock file records two kinds of hash. An `h1` covers the files of a package, and a `zh` covers
//! its zip. Neither says which platform it is for; the hashes here do. `providers` gathers them,
//! and `coverage` compares them with the lock file.
//!
//! [`Package`], [`SignedSums`] and [`Releases`] are stored in the hash cache, so the way in which
//! they are serialized must not change.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::value::hash::PackageHash;
use crate::value::platform::Platform;

pub type Hashes = BTreeSet<PackageHash>;

/// Every release of a provider, with its platforms. A source may leave the platforms empty.
pub type Releases = BTreeMap<Version, BTreeSet<Platform>>;

/// The hashes of the package for one platform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// The hash of the extracted files. This is what `init` records and `plan` checks.
    pub h1: PackageHash,
    /// The h1 of a zip's entries as they are stored, if directory entries or a leading `./` make it
    /// differ from `h1`. When `init` checks a zip against an h1, it uses this one.
    pub raw_h1: Option<PackageHash>,
    /// The hash of the zip. An unpacked package has none.
    pub zh: Option<PackageHash>,
}

impl Package {
    pub fn hashes(&self) -> impl Iterator<Item = &PackageHash> {
        iter::once(&self.h1).chain(&self.raw_h1).chain(&self.zh)
    }

    /// Whether both `init` and `plan` accept the package when the lock file has these hashes.
    pub fn works_with(&self, recorded: &Hashes) -> bool {
        if !recorded.contains(&self.h1) {
            return false;
        }
        let Some(raw_h1) = &self.raw_h1 else {
            return true;
        };

        // `plan` is satisfied, but `init` needs one of the hashes that it computes from the zip.
        recorded.contains(raw_h1) || self.zh.as_ref().is_some_and(|zh| recorded.contains(zh))
    }

    /// Whether it is a zip whose checksum is in `sums`.
    pub fn is_signed_in(&self, sums: &SignedSums) -> bool {
        self.zh.as_ref().is_some_and(|zh| sums.contains(zh))
    }
}

/// A release's SHA256SUMS file whose signature was verified: the zh of each file, by file name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignedSums(pub BTreeMap<String, PackageHash>);

impl SignedSums {
    pub fn hashes(&self) -> impl Iterator<Item = &PackageHash> {
        self.0.values()
    }

    /// Whether it lists one of these for a package. A release's manifest is listed too, and stays the same
    /// when the packages are built again.
    pub fn has_package_among(&self, hashes: &Hashes) -> bool {
        let mut files = self.0.iter();
        files.any(|(file_name, hash)| !file_name.ends_with(".json") && hashes.contains(hash))
    }

    pub fn of_file(&self, file_name: &str) -> Option<&PackageHash> {
        self.0.get(file_name)
    }

    pub fn of_platform(&self, platform: &Platform) -> Option<&PackageHash> {
        let ending = format!("_{platform}.zip");
        self.0
            .iter()
            .find(|(file_name, _)| file_name.ends_with(&ending))
            .map(|(_, hash)| hash)
    }

    /// Whether the zip with this hash is signed, and not under the name of another platform's.
    pub fn has_zip_for(&self, platform: &Platform, zh: &PackageHash) -> bool {
        self.0.iter().any(|(file_name, signed)| {
            signed == zh && platform_in_name(file_name).is_none_or(|named| named == *platform)
        })
    }

    pub fn contains(&self, hash: &PackageHash) -> bool {
        self.hashes().any(|signed| signed == hash)
    }
}

/// The platform in a name that ends with `_OS_ARCH.zip`. A registry need not name its zips so.
fn platform_in_name(file_name: &str) -> Option<Platform> {
    let mut parts = file_name.strip_suffix(".zip")?.rsplit('_');
    let arch = parts.next()?;
    Platform::named(&format!("{}_{arch}", parts.next()?)).ok()
}

/// Which packages exist, according to the source that has the last word on that.
pub struct Published {
    /// The platforms of the release in question. There are none if that version does not exist.
    pub platforms: BTreeSet<Platform>,
    /// All releases of the provider.
    pub releases: Arc<Releases>,
}

impl Published {
    pub fn new(releases: Arc<Releases>, version: &Version) -> Self {
        let platforms = releases.get(version).cloned().unwrap_or_default();
        Self {
            platforms,
            releases,
        }
    }
}

/// Why a source gave no answer.
#[derive(Clone, Debug)]
pub enum LookupError {
    /// It could not be asked. That never means that something is absent.
    Unknown(String),
    /// A registry answered that it has no such provider. A private one says the same to a token
    /// that may not see it, so this is no proof either.
    NotFound(String),
    /// What it served contradicts its own checksums or signature.
    Corrupt(String),
}

impl LookupError {
    pub fn message(&self) -> &str {
        match self {
            Self::Unknown(message) | Self::NotFound(message) | Self::Corrupt(message) => message,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SourceKind {
    Registry,
    /// A filesystem mirror, a network mirror, or a root's `terraform.d/plugins`.
    #[default]
    Mirror,
    /// The plugin cache or `.terraform/providers`. A stray file there changes a package's hash, so
    /// it may confirm a recorded hash, but it never supplies or disputes one.
    LocalCache,
}

/// What one source shows about a release.
#[derive(Default)]
pub struct SourceHashes {
    /// The host, URL or folder, as a report names it.
    pub name: String,
    pub kind: SourceKind,
    /// The packages that were looked at, which need not be all that the source has.
    pub packages: BTreeMap<Platform, Package>,
    /// The hashes that a network mirror lists. They were not checked against its zips.
    pub listed: BTreeMap<Platform, Vec<PackageHash>>,
    /// Only a registry has signed sums.
    pub signed: Option<Arc<SignedSums>>,
    /// Only a registry has this, or a root's `terraform.d/plugins` that hides the registry.
    pub published: Option<Published>,
    /// What went wrong for each platform. The key `None` stands for the whole release.
    pub errors: BTreeMap<Option<Platform>, LookupError>,
    /// Whether it may have packages whose hashes could not be learned.
    pub is_partial: bool,
    /// Why a registry was not asked although the run is online.
    pub hidden_because: Option<String>,
}

impl SourceHashes {
    /// A source that has shown nothing yet.
    pub fn new(name: String, kind: SourceKind) -> Self {
        Self {
            name,
            kind,
            ..Self::default()
        }
    }

    /// Every hash that it shows to belong to the release.
    pub fn hashes(&self) -> impl Iterator<Item = &PackageHash> {
        let computed = self.packages.values().flat_map(Package::hashes);
        let listed = self.listed.values().flatten();
        let signed = self.signed.iter().flat_map(|sums| sums.hashes());
        computed.chain(listed).chain(signed)
    }

    pub fn has_hash(&self, hash: &PackageHash) -> bool {
        self.hashes().any(|own| own == hash)
    }

    pub fn has_any_of(&self, hashes: &Hashes) -> bool {
        let computed = self.packages.values().flat_map(Package::hashes);
        let mut unsigned = computed.chain(self.listed.values().flatten());

        unsigned.any(|own| hashes.contains(own))
            || self
                .signed
                .as_ref()
                .is_some_and(|sums| sums.has_package_among(hashes))
    }

    /// Whether it knows an h1 for `platform`.
    pub fn has_platform(&self, platform: &Platform) -> bool {
        self.packages.contains_key(platform) || self.listed_h1(platform).next().is_some()
    }

    /// Whether a lock entry with these hashes is about the same build as this source. It is if they
    /// share a hash, and an entry with no hashes matches every source.
    pub fn matches_lock_entry(&self, recorded: &Hashes) -> bool {
        recorded.is_empty() || self.has_any_of(recorded)
    }

    /// Whether some recorded h1 belongs to none of the packages that it shows.
    pub fn leaves_an_h1_unexplained(&self, recorded: &Hashes) -> bool {
        recorded
            .iter()
            .any(|hash| hash.is_h1() && !self.has_hash(hash))
    }

    /// Whether it shows that the recorded hashes work on `platform`.
    pub fn confirms(&self, platform: &Platform, recorded: &Hashes) -> bool {
        match self.packages.get(platform) {
            Some(package) => package.works_with(recorded),
            None => self.listed_h1(platform).any(|h1| recorded.contains(h1)),
        }
    }

    fn listed_h1(&self, platform: &Platform) -> impl Iterator<Item = &PackageHash> {
        let listed = self.listed.get(platform).into_iter().flatten();
        listed.filter(|hash| hash.is_h1())
    }
}
