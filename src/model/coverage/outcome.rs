//! The result of comparing a lock entry with the sources of its provider.

use std::collections::BTreeMap;

use semver::Version;

use crate::model::evidence::Hashes;
use crate::value::platform::Platform;

#[derive(Default)]
pub struct EntryCoverage {
    /// How the entry fares on each platform that the user named.
    pub by_platform: BTreeMap<Platform, PlatformCoverage>,
    pub mismatches: Vec<HashMismatch>,
    /// The name of the source that is known to lack this version altogether.
    pub absent_from: Option<String>,
    /// The name of the source that says which platforms exist, or empty if none does.
    pub publisher: String,
    /// The hashes that a repair may add. There are none as long as there is any mismatch.
    pub additions: Hashes,
    /// The platforms that do not work now and will once the additions are made.
    pub covered_after_repair: Vec<Platform>,
}

/// Whether a lock entry works on one platform.
#[derive(Clone, Debug, PartialEq)]
pub enum PlatformCoverage {
    Covered,
    /// The platform's h1 is not recorded.
    Missing {
        zh: ZhStatus,
    },
    /// The entry has too few h1 hashes for all the platforms that are marked this way. Which of
    /// them lack one is not known.
    TooFewHashes,
    /// Nothing shows whether it works.
    Unknown(WhyUnknown),
    /// The release has no package for the platform. `nearest` is the closest version that has one.
    Unavailable {
        nearest: Option<Version>,
    },
    /// There is a [`HashMismatch`] about the platform or about the whole release.
    Mismatch,
    /// The entry has no hashes, so any package passes.
    Unchecked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WhyUnknown {
    /// The errors that kept sources from answering.
    pub errors: Vec<String>,
    /// Why the registry was not asked although the run is online.
    pub hidden_registry: Option<String>,
}

/// Whether the lock entry has a platform's zh, which lets `init` install its zip even without the
/// h1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ZhStatus {
    Recorded,
    NotRecorded,
    Unknown,
}

/// A contradiction between a source and the lock entry, another source, or its own checksums.
pub struct HashMismatch {
    /// `None` if it is about the whole release.
    pub platform: Option<Platform>,
    pub reason: String,
}

impl HashMismatch {
    pub fn affects(&self, platform: &Platform) -> bool {
        self.platform.as_ref().is_none_or(|own| own == platform)
    }
}
