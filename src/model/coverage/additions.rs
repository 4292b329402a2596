//! Decides which hashes a repair may add to a lock entry.
//!
//! Terraform will run any package whose hash is added, so this is where trust is given. It must
//! only be asked about an entry that has no mismatch.

use super::entry_evidence::EntryEvidence;
use crate::model::evidence::{Hashes, Package, SignedSums, SourceHashes};
use crate::value::platform::Platform;

#[derive(Default)]
pub struct HashAdditions {
    /// None of these is recorded yet.
    pub hashes: Hashes,
    /// The platforms that start to work once the hashes are added.
    pub platforms: Vec<Platform>,
}

/// The hashes to add so that the entry works on as many of the `wanted` platforms as possible.
pub fn find(evidence: &EntryEvidence, wanted: &[Platform]) -> HashAdditions {
    let mut additions = HashAdditions::default();

    // Terraform records every signed zh. They are left out if the entry has a zh that is not among
    // them, because one of them could then be a second build for that hash's platform.
    let signed = matching_signed_sums(evidence);
    if let Some(signed) = signed
        && !evidence.has_unsigned_zh()
    {
        additions.hashes.extend(signed.hashes().cloned());
    }

    for platform in wanted {
        if !evidence.is_covered(platform)
            && let Some(package) = addable_package(evidence, platform, signed)
        {
            additions.add_package(platform, package, evidence.recorded);
        }
    }

    additions
        .hashes
        .retain(|hash| !evidence.recorded.contains(hash));
    additions
}

impl HashAdditions {
    fn add_package(&mut self, platform: &Platform, package: &Package, recorded: &Hashes) {
        // `init` accepts a zip by its zh or by its raw h1, so the raw h1 is needed only without the
        // zh.
        let will_have_zh = package
            .zh
            .as_ref()
            .is_some_and(|zh| recorded.contains(zh) || self.hashes.contains(zh));
        if let Some(raw_h1) = &package.raw_h1
            && !will_have_zh
        {
            self.hashes.insert(raw_h1.clone());
        }

        self.hashes.insert(package.h1.clone());
        self.platforms.push(platform.clone());
    }
}

/// The registry's signed sums, provided that the entry is about the registry's build.
fn matching_signed_sums<'a>(evidence: &'a EntryEvidence) -> Option<&'a SignedSums> {
    let registry = evidence
        .trusted_sources()
        .find(|source| source.signed.is_some() && source.matches_lock_entry(evidence.recorded))?;
    registry.signed.as_deref()
}

/// The first package for `platform` whose h1 may be added.
fn addable_package<'a>(
    evidence: &'a EntryEvidence,
    platform: &Platform,
    signed: Option<&SignedSums>,
) -> Option<&'a Package> {
    evidence.trusted_sources().find_map(|source| {
        let package = source.packages.get(platform)?;
        may_add(evidence, source, package, signed).then_some(package)
    })
}

/// Whether the h1 of this package from `source` may be added to the lock file.
fn may_add(
    evidence: &EntryEvidence,
    source: &SourceHashes,
    package: &Package,
    signed: Option<&SignedSums>,
) -> bool {
    let is_signed = signed.is_some_and(|signed| package.is_signed_in(signed));
    if !is_signed && !source.matches_lock_entry(evidence.recorded) {
        return false;
    }

    // A recorded hash that nothing explains may be this platform's real one, and this package would
    // then be another build.
    let may_conflict = match &package.zh {
        Some(zh) => !evidence.recorded.contains(zh),
        None => source.leaves_an_h1_unexplained(evidence.recorded),
    };
    !(may_conflict && evidence.has_unsigned_zh())
}
