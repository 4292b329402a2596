//! Runs the steps of the comparison for one lock entry. Mismatches are found first, because they
//! overrule everything else.

use semver::Version;

use super::entry_evidence::EntryEvidence;
use super::outcome::EntryCoverage;
use super::{additions, mismatches, platforms};
use crate::model::evidence::{Hashes, SourceHashes};
use crate::value::platform::Platform;

/// Compares the `recorded` hashes of one release with what `sources` show.
///
/// `named` are the platforms to judge, and `wanted` are those to find hashes for.
pub fn assess(
    version: &Version,
    recorded: &Hashes,
    named: &[Platform],
    wanted: &[Platform],
    sources: &[SourceHashes],
) -> EntryCoverage {
    let evidence = EntryEvidence::new(recorded, sources);

    let mismatches = mismatches::find(&evidence, wanted);
    let mut coverage = EntryCoverage {
        by_platform: platforms::judge(&evidence, version, named, &mismatches),
        mismatches,
        ..EntryCoverage::default()
    };

    if let Some(publisher) = sources.iter().find(|source| source.published.is_some()) {
        coverage.publisher.clone_from(&publisher.name);
        if is_release_absent(&evidence, publisher) {
            coverage.absent_from = Some(publisher.name.clone());
        }
    }

    if coverage.mismatches.is_empty() {
        let additions = additions::find(&evidence, wanted);
        coverage.additions = additions.hashes;
        coverage.covered_after_repair = additions.platforms;
    }

    coverage
}

/// Whether `publisher` does not have the release, and no mirror has it either.
fn is_release_absent(evidence: &EntryEvidence, publisher: &SourceHashes) -> bool {
    let is_unpublished = publisher
        .published
        .as_ref()
        .is_some_and(|published| published.platforms.is_empty());
    is_unpublished
        && evidence
            .trusted_sources()
            .all(|source| source.hashes().next().is_none())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::coverage::outcome::{PlatformCoverage, ZhStatus};
    use crate::model::evidence::{Package, SignedSums, SourceKind};
    use crate::value::hash::PackageHash;
    use crate::value::words::join;

    /// A made-up hash that shows which system it belongs to, such as `h1:linux`.
    fn hash(scheme: &str, os: &str) -> PackageHash {
        format!("{scheme}:{os}").parse().unwrap()
    }

    fn platform(os: &str) -> Platform {
        format!("{os}_amd64").parse().unwrap()
    }

    /// A source with an unpacked package for each of `systems`.
    fn folder(kind: SourceKind, systems: &[&str]) -> SourceHashes {
        let mut source = SourceHashes::new(String::new(), kind);
        for os in systems {
            let package = Package {
                h1: hash("h1", os),
                raw_h1: None,
                zh: None,
            };
            source.packages.insert(platform(os), package);
        }
        source
    }

    /// A registry with signed zips for Linux and macOS.
    fn registry() -> SourceHashes {
        let mut source = folder(SourceKind::Registry, &["linux", "darwin"]);
        let mut sums = SignedSums::default();
        for (platform, package) in &mut source.packages {
            let zh = hash("zh", platform.os());
            package.zh = Some(zh.clone());
            sums.0.insert(format!("p_{platform}.zip"), zh);
        }

        source.signed = Some(Arc::new(sums));
        source
    }

    /// Checks how an entry with the `recorded` hashes fares on Linux, and what may be added to it.
    #[track_caller]
    fn assert_on_linux(
        source: SourceHashes,
        recorded: &str,
        expected: PlatformCoverage,
        additions: &str,
    ) {
        let linux = [platform("linux")];
        let recorded = recorded
            .split_whitespace()
            .map(|hash| hash.parse().unwrap())
            .collect();

        let coverage = assess(&Version::new(1, 0, 0), &recorded, &linux, &linux, &[source]);

        assert_eq!(coverage.by_platform[&linux[0]], expected);
        assert_eq!(join(coverage.additions, " "), additions);
    }

    fn missing(zh: ZhStatus) -> PlatformCoverage {
        PlatformCoverage::Missing { zh }
    }

    #[test]
    fn a_complete_entry_needs_nothing() {
        let recorded = "h1:linux zh:linux zh:darwin";
        assert_on_linux(registry(), recorded, PlatformCoverage::Covered, "");
    }

    #[test]
    fn the_registry_completes_an_entry_that_matches_it() {
        assert_on_linux(
            registry(),
            "h1:darwin zh:linux zh:darwin",
            missing(ZhStatus::Recorded),
            "h1:linux",
        );

        let all = "h1:linux zh:darwin zh:linux";
        assert_on_linux(registry(), "h1:darwin", missing(ZhStatus::NotRecorded), all);
        assert_on_linux(registry(), "", PlatformCoverage::Unchecked, all);
    }

    #[test]
    fn nothing_is_added_to_an_entry_that_contradicts_the_registry() {
        for recorded in ["h1:other", "h1:darwin zh:darwin zh:other"] {
            assert_on_linux(registry(), recorded, PlatformCoverage::Mismatch, "");
        }
    }

    #[test]
    fn a_mirror_is_trusted_only_if_it_has_a_recorded_hash() {
        let recorded = "h1:darwin zh:x";

        let with_darwin = folder(SourceKind::Mirror, &["linux", "darwin"]);
        assert_on_linux(
            with_darwin,
            recorded,
            missing(ZhStatus::Unknown),
            "h1:linux",
        );

        let without_darwin = folder(SourceKind::Mirror, &["linux"]);
        assert_on_linux(without_darwin, recorded, missing(ZhStatus::Unknown), "");
    }

    #[test]
    fn a_local_cache_confirms_a_hash_and_never_supplies_one() {
        let cases = [
            ("h1:linux", PlatformCoverage::Covered),
            ("h1:other", PlatformCoverage::Unknown(Default::default())),
            ("h1:darwin", missing(ZhStatus::NotRecorded)),
        ];

        for (recorded, expected) in cases {
            let cache = folder(SourceKind::LocalCache, &["linux", "darwin"]);
            assert_on_linux(cache, recorded, expected, "");
        }
    }
}
