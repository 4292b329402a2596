//! The table of locked providers by platform, with one row for all the lock files that agree.

use std::collections::BTreeMap;

use crate::model::Model;
use crate::model::coverage::PlatformCoverage;
use crate::value::platform::Platform;

/// The word for a platform that works.
pub const COVERED: &str = "ok";

pub struct CoverageRow {
    /// The provider and its version.
    pub release: String,
    /// A word for each platform that the user named.
    pub cells: BTreeMap<Platform, &'static str>,
    /// How many lock files say exactly this.
    pub lock_files: usize,
}

/// It is empty if no platform was named.
pub fn coverage_table(model: &Model) -> Vec<CoverageRow> {
    let mut counts = BTreeMap::new();
    for (entry, coverage) in model.locks.iter().flat_map(|lock| lock.assessed()) {
        let cells: BTreeMap<Platform, &str> = coverage
            .by_platform
            .iter()
            .map(|(platform, coverage)| (platform.clone(), word(coverage)))
            .collect();
        if !cells.is_empty() {
            *counts
                .entry((entry.provider.short(), &entry.version, cells))
                .or_default() += 1;
        }
    }

    counts
        .into_iter()
        .map(|((name, version, cells), lock_files)| CoverageRow {
            release: format!("{name} {version}"),
            cells,
            lock_files,
        })
        .collect()
}

fn word(coverage: &PlatformCoverage) -> &'static str {
    match coverage {
        PlatformCoverage::Covered => COVERED,
        PlatformCoverage::Missing { .. } => "missing",
        PlatformCoverage::TooFewHashes => "too few",
        PlatformCoverage::Unknown(_) => "unknown",
        PlatformCoverage::Unavailable { .. } => "no build",
        PlatformCoverage::Mismatch => "mismatch",
        PlatformCoverage::Unchecked => "no hashes",
    }
}
