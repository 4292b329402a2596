//! The table of locked providers by platform, with one row for all the lock files that agree.

use std::collections::BTreeMap;

use semver::Version;

use crate::model::Model;
use crate::model::coverage::PlatformCoverage;
use crate::value::platform::Platform;

/// The word for a platform that works.
pub const COVERED: &str = "ok";

pub struct CoverageRow {
    provider: String,
    version: Version,
    /// A word for each platform that the user named.
    pub cells: BTreeMap<Platform, &'static str>,
    /// How many lock files say exactly this.
    pub lock_files: usize,
}

impl CoverageRow {
    /// The provider and its version.
    pub fn release(&self) -> String {
        format!("{} {}", self.provider, self.version)
    }

    fn subject(&self) -> impl Ord {
        (&self.provider, &self.version, &self.cells)
    }
}

/// It is empty if no platform was named.
pub fn coverage_table(model: &Model) -> Vec<CoverageRow> {
    let mut rows = Vec::new();
    for (entry, coverage) in model.locks.iter().flat_map(|lock| lock.assessed()) {
        let cells: BTreeMap<Platform, &str> = coverage
            .by_platform
            .iter()
            .map(|(platform, coverage)| (platform.clone(), word(coverage)))
            .collect();
        if !cells.is_empty() {
            rows.push(CoverageRow {
                provider: entry.provider.short(),
                version: entry.version.clone(),
                cells,
                lock_files: 1,
            });
        }
    }
    join_rows(rows)
}

/// Sorts the rows, and makes one of those that say the same.
fn join_rows(mut rows: Vec<CoverageRow>) -> Vec<CoverageRow> {
    rows.sort_by(|a, b| a.subject().cmp(&b.subject()));
    rows.dedup_by(|later, kept| {
        let is_same = later.subject() == kept.subject();
        if is_same {
            kept.lock_files += later.lock_files;
        }
        is_same
    });
    rows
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
