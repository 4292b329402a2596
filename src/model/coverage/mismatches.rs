//! Finds the contradictions between a lock entry and the sources of its provider.
//!
//! One mismatch is enough to keep a repair from adding any hash to the entry. A hash that is merely
//! absent is not a mismatch.

use super::entry_evidence::EntryEvidence;
use super::outcome::HashMismatch;
use crate::model::evidence::{LookupError, Package, SourceHashes, SourceKind};
use crate::value::platform::Platform;

/// The mismatches that concern the `wanted` platforms, or any platform if none is wanted.
pub fn find(evidence: &EntryEvidence, wanted: &[Platform]) -> Vec<HashMismatch> {
    let mut mismatches = Vec::new();
    for source in evidence.trusted_sources() {
        mismatches.extend(corrupt_answers(source));
        mismatches.extend(package_mismatches(evidence, source, wanted));
    }

    if mismatches.is_empty()
        && let Some(mismatch) = release_mismatch(evidence, wanted)
    {
        mismatches.push(mismatch);
    }
    mismatches
}

/// The cases in which a source contradicted its own checksums or signature.
fn corrupt_answers(source: &SourceHashes) -> impl Iterator<Item = HashMismatch> {
    source
        .errors
        .iter()
        .filter_map(|(platform, error)| match error {
            LookupError::Corrupt(reason) => Some(HashMismatch {
                platform: platform.clone(),
                reason: reason.clone(),
            }),
            LookupError::Unknown(_) | LookupError::NotFound(_) => None,
        })
}

fn package_mismatches(
    evidence: &EntryEvidence,
    source: &SourceHashes,
    wanted: &[Platform],
) -> Vec<HashMismatch> {
    let mut mismatches = Vec::new();
    for (platform, package) in &source.packages {
        // The packages of other platforms were fetched only to trace the recorded hashes.
        if !wanted.is_empty() && !wanted.contains(platform) {
            continue;
        }

        if let Some(problem) = package_problem(evidence, source, platform, package) {
            mismatches.push(HashMismatch {
                platform: Some(platform.clone()),
                reason: format!("the {platform} package from {} {problem}", source.name),
            });
        }
    }
    mismatches
}

/// What is wrong with the package that `source` has for `platform`, as the end of a sentence.
fn package_problem(
    evidence: &EntryEvidence,
    source: &SourceHashes,
    platform: &Platform,
    package: &Package,
) -> Option<&'static str> {
    if package
        .hashes()
        .any(|hash| evidence.recorded.contains(hash))
    {
        return None;
    }

    if let Some(zh) = &package.zh {
        if evidence
            .signed_zh(platform)
            .is_some_and(|signed| signed != zh)
        {
            return Some("is not the one in the registry's signed SHA256SUMS");
        }
        if has_unexplained_zh(evidence) {
            return Some("matches none of the recorded zh hashes");
        }
    }

    let is_overruled = evidence.trusted_sources().any(|other| {
        has_priority(evidence, other, source, platform) && has_other_build(other, platform, package)
    });
    is_overruled.then_some("differs from the one that another source has for that platform")
}

/// Whether a recorded zh belongs to no package that a trusted source knows of.
fn has_unexplained_zh(evidence: &EntryEvidence) -> bool {
    evidence
        .recorded_zh()
        .any(|zh| !evidence.trusted_sources().any(|source| source.has_hash(zh)))
}

/// Whether `other` is to be believed over `source` about `platform`. The registry is believed over
/// a mirror, and so is any source whose package the lock entry accepts.
fn has_priority(
    evidence: &EntryEvidence,
    other: &SourceHashes,
    source: &SourceHashes,
    platform: &Platform,
) -> bool {
    let is_registry_over_mirror =
        other.kind == SourceKind::Registry && source.kind != SourceKind::Registry;
    is_registry_over_mirror || other.confirms(platform, evidence.recorded)
}

/// Whether `other` has something for `platform` that is not known to be the same as `package`.
fn has_other_build(other: &SourceHashes, platform: &Platform, package: &Package) -> bool {
    match other.packages.get(platform) {
        Some(theirs) => theirs.h1 != package.h1,
        None => other.has_platform(platform),
    }
}

/// The mismatch of an entry that shares no hash with any source, although one of them should have
/// it.
fn release_mismatch(evidence: &EntryEvidence, wanted: &[Platform]) -> Option<HashMismatch> {
    let mut sources = evidence.sources.iter();
    if sources.any(|source| source.matches_lock_entry(evidence.recorded)) {
        return None;
    }

    let source = evidence
        .trusted_sources()
        .find(|source| should_know_a_recorded_hash(evidence, source, wanted))?;
    Some(HashMismatch {
        platform: None,
        reason: format!(
            "none of the recorded hashes belongs to a package from {}",
            source.name
        ),
    })
}

/// Whether `source` shows enough of the release that it would have a hash of a correct entry.
fn should_know_a_recorded_hash(
    evidence: &EntryEvidence,
    source: &SourceHashes,
    wanted: &[Platform],
) -> bool {
    // A folder or a list of h1 hashes says nothing about a zh. Only the signed sums do.
    if evidence.has_recorded_zh() {
        return source.signed.is_some();
    }

    if source.is_partial || !source.errors.is_empty() {
        return false;
    }
    if source.signed.is_some() {
        return true;
    }

    // A mirror need not hold every platform, so it disputes nothing unless it has one that matters.
    if wanted.is_empty() {
        source.has_platform(&Platform::current())
    } else {
        wanted.iter().any(|platform| source.has_platform(platform))
    }
}
