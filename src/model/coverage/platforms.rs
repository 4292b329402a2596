//! Decides whether a lock entry works on each platform that the user named.
//!
//! A platform is called missing only when that is proved, either by its own hash or by counting.

use std::collections::BTreeMap;

use semver::Version;

use super::entry_evidence::EntryEvidence;
use super::outcome::{HashMismatch, PlatformCoverage, WhyUnknown, ZhStatus};
use crate::model::evidence::Releases;
use crate::value::hash::PackageHash;
use crate::value::platform::Platform;

pub fn judge(
    evidence: &EntryEvidence,
    version: &Version,
    named: &[Platform],
    mismatches: &[HashMismatch],
) -> BTreeMap<Platform, PlatformCoverage> {
    let mut by_platform = BTreeMap::new();
    for platform in named {
        let coverage = if mismatches.iter().any(|mismatch| mismatch.affects(platform)) {
            PlatformCoverage::Mismatch
        } else {
            judge_platform(evidence, version, platform)
        };
        by_platform.insert(platform.clone(), coverage);
    }

    settle_by_counting(evidence, &mut by_platform);
    by_platform
}

fn judge_platform(
    evidence: &EntryEvidence,
    version: &Version,
    platform: &Platform,
) -> PlatformCoverage {
    if evidence.is_covered(platform) {
        return PlatformCoverage::Covered;
    }

    // A mirror may hold a build for a platform that was never published.
    let h1_is_known = evidence
        .trusted_sources()
        .any(|source| source.has_platform(platform));
    let published = evidence
        .sources
        .iter()
        .find_map(|source| source.published.as_ref());
    if let Some(published) = published
        && !published.platforms.contains(platform)
        && !h1_is_known
    {
        let nearest = nearest_version_for(platform, version, &published.releases);
        return PlatformCoverage::Unavailable { nearest };
    }

    if evidence.recorded.is_empty() {
        return PlatformCoverage::Unchecked;
    }
    if h1_is_known {
        let zh = zh_status(evidence, known_zh(evidence, platform));
        return PlatformCoverage::Missing { zh };
    }
    PlatformCoverage::Unknown(WhyUnknown {
        errors: lookup_errors(evidence, platform),
        hidden_registry: evidence
            .sources
            .iter()
            .find_map(|source| source.hidden_because.clone()),
    })
}

/// Of the stable releases that have `platform`, the first after `version`, or else the newest.
fn nearest_version_for(
    platform: &Platform,
    version: &Version,
    releases: &Releases,
) -> Option<Version> {
    let candidates: Vec<&Version> = releases
        .iter()
        .filter(|(candidate, platforms)| candidate.pre.is_empty() && platforms.contains(platform))
        .map(|(candidate, _)| candidate)
        .collect();

    let next = candidates.iter().find(|candidate| **candidate > version);
    next.or(candidates.last()).copied().cloned()
}

/// The zh of `platform`: the signed one, or else that of a zip from a trusted source.
fn known_zh<'a>(evidence: &'a EntryEvidence, platform: &Platform) -> Option<&'a PackageHash> {
    evidence.signed_zh(platform).or_else(|| {
        evidence
            .trusted_sources()
            .find_map(|source| source.packages.get(platform)?.zh.as_ref())
    })
}

/// Whether the entry has a platform's zh. `zh` is that hash, if it is known.
fn zh_status(evidence: &EntryEvidence, zh: Option<&PackageHash>) -> ZhStatus {
    if !evidence.has_recorded_zh() {
        return ZhStatus::NotRecorded;
    }

    match zh {
        Some(zh) if evidence.recorded.contains(zh) => ZhStatus::Recorded,
        Some(_) => ZhStatus::NotRecorded,
        None => ZhStatus::Unknown,
    }
}

/// The errors of all sources about `platform` or about the whole release.
fn lookup_errors(evidence: &EntryEvidence, platform: &Platform) -> Vec<String> {
    evidence
        .sources
        .iter()
        .flat_map(|source| &source.errors)
        .filter(|(about, _)| about.as_ref().is_none_or(|about| about == platform))
        .map(|(_, error)| error.message().to_owned())
        .collect()
}

/// Settles the unknown platforms if the entry cannot possibly cover them all.
///
/// Each platform needs an h1 of its own, and it cannot be one that a source shows to belong to
/// another platform.
fn settle_by_counting(
    evidence: &EntryEvidence,
    by_platform: &mut BTreeMap<Platform, PlatformCoverage>,
) {
    let unexplained_h1_count = evidence
        .recorded
        .iter()
        .filter(|hash| hash.is_h1() && !evidence.sources.iter().any(|source| source.has_hash(hash)))
        .count();
    let unknown: Vec<_> = by_platform
        .iter_mut()
        .filter(|(_, coverage)| matches!(coverage, PlatformCoverage::Unknown(_)))
        .collect();
    if unknown.len() <= unexplained_h1_count {
        return;
    }

    for (platform, coverage) in unknown {
        *coverage = if unexplained_h1_count == 0 {
            let zh = zh_status(evidence, evidence.signed_zh(platform));
            PlatformCoverage::Missing { zh }
        } else {
            PlatformCoverage::TooFewHashes
        };
    }
}
