//! A lock entry's hashes beside everything that the sources show, and the questions about them that
//! several steps of the comparison ask.

use crate::model::evidence::{Hashes, SignedSums, SourceHashes, SourceKind};
use crate::value::hash::PackageHash;
use crate::value::platform::Platform;

pub struct EntryEvidence<'a> {
    /// The hashes in the lock entry.
    pub recorded: &'a Hashes,
    /// Every source, the local caches included.
    pub sources: &'a [SourceHashes],
    /// The registry's signed sums, whether or not they match the entry.
    signed: Option<&'a SignedSums>,
}

impl<'a> EntryEvidence<'a> {
    pub fn new(recorded: &'a Hashes, sources: &'a [SourceHashes]) -> Self {
        let signed = sources.iter().find_map(|source| source.signed.as_deref());
        Self {
            recorded,
            sources,
            signed,
        }
    }

    /// The sources that may supply or dispute a hash, which is all but the local caches.
    pub fn trusted_sources(&self) -> impl Iterator<Item = &SourceHashes> {
        self.sources
            .iter()
            .filter(|source| source.kind != SourceKind::LocalCache)
    }

    /// The zh that the registry signed for `platform`.
    pub fn signed_zh(&self, platform: &Platform) -> Option<&PackageHash> {
        self.signed?.of_platform(platform)
    }

    pub fn recorded_zh(&self) -> impl Iterator<Item = &PackageHash> {
        self.recorded.iter().filter(|hash| hash.is_zh())
    }

    pub fn has_recorded_zh(&self) -> bool {
        self.recorded_zh().next().is_some()
    }

    /// Whether a recorded zh is in no signed list, and so could be any platform's.
    pub fn has_unsigned_zh(&self) -> bool {
        match self.signed {
            Some(signed) => self.recorded_zh().any(|zh| !signed.contains(zh)),
            None => self.has_recorded_zh(),
        }
    }

    /// Whether the entry works on `platform` as it is.
    pub fn is_covered(&self, platform: &Platform) -> bool {
        let is_confirmed = self
            .sources
            .iter()
            .any(|source| source.confirms(platform, self.recorded));
        is_confirmed && !self.init_refuses_a_zip(platform)
    }

    /// Whether a source has the right files for `platform` in a zip that `init` would still refuse.
    /// See `Package::raw_h1` for how that can be.
    fn init_refuses_a_zip(&self, platform: &Platform) -> bool {
        self.trusted_sources()
            .filter_map(|source| source.packages.get(platform))
            .any(|package| {
                self.recorded.contains(&package.h1) && !package.works_with(self.recorded)
            })
    }
}
