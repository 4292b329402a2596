//! The verdict on each root, and the table of providers by platform.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::model::Model;
use crate::model::coverage::PlatformCoverage;
use crate::model::finding::{Finding, RuleId, Severity, UpgradeStop};
use crate::model::lock::Lock;
use crate::model::policy::Policy;
use crate::model::root::GapKind;
use crate::model::root::Root;
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::words::{count, join};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Blocked,
    NotChecked,
    Ready,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::NotChecked => "not checked",
            Self::Ready => "ready",
        }
    }
}

#[derive(Serialize)]
pub struct RootStatus {
    pub path: FilePath,
    pub status: Status,
    pub target: String,
    pub blocked_by: BTreeSet<RuleId>,
    pub not_seen: Vec<String>,
    /// The releases that cannot be skipped on the way to the target, in order.
    pub stops: BTreeSet<UpgradeStop>,
}

impl RootStatus {
    /// What blocks it, or else what was not seen.
    pub fn reason(&self) -> String {
        if self.blocked_by.is_empty() {
            self.not_seen.join(", ")
        } else {
            join(&self.blocked_by, ", ")
        }
    }

    /// `0.12.31 (...), then 0.13.7 (...), then Terraform 1.15.9`.
    pub fn route(&self) -> Option<String> {
        let stops = self
            .stops
            .iter()
            .map(|stop| format!("{} ({}), then ", stop.version, stop.action));
        (!self.stops.is_empty()).then(|| join(stops, "") + &self.target)
    }
}

fn not_seen(model: &Model, root: &Root) -> Vec<String> {
    let (gaps, files) = (root.tree.gaps.len(), root.tree.unreadable_files().count());
    let is_terragrunt = root
        .tree
        .gaps
        .iter()
        .any(|gap| gap.kind == GapKind::Generated);
    let modules = if is_terragrunt {
        "what Terragrunt adds".to_owned()
    } else {
        count(gaps, "module")
    };
    let parts = [
        (model.unread_state(root).is_some(), "state".to_owned()),
        (gaps > 0, modules),
        (files > 0, count(files, "file")),
    ];
    parts
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, what)| what)
        .collect()
}

/// A root of which something was not seen is never ready, even if the warning about that is turned off.
pub fn roots(model: &Model, policy: &Policy, findings: &[Finding]) -> Vec<RootStatus> {
    let mut by_root: HashMap<&FilePath, Vec<&Finding>> = HashMap::new();
    for finding in findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error || !finding.stops.is_empty())
    {
        finding
            .roots
            .iter()
            .for_each(|root| by_root.entry(root).or_default().push(finding));
    }
    let is_unsettled = |lock: &&Lock| {
        let mut by_platform = lock
            .coverage
            .values()
            .flat_map(|assessment| assessment.by_platform.values());
        let is_skipped =
            !policy.platforms.is_empty() && lock.coverage.len() < lock.file.entries.len();
        is_skipped || by_platform.any(|verdict| matches!(verdict, PlatformCoverage::Unknown(_)))
    };
    let unsettled: HashSet<&FilePath> = model
        .locks
        .iter()
        .filter(is_unsettled)
        .filter_map(|lock| Some(&model.root(lock.root)?.dir))
        .collect();
    let status = |root: &Root| {
        let own = by_root.get(&root.dir).into_iter().flatten();
        let blocked_by: BTreeSet<RuleId> = own
            .clone()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| finding.rule)
            .collect();
        let stops = own
            .flat_map(|finding| &finding.stops)
            .filter(|stop| stop.version < root.release.version)
            .cloned()
            .collect();
        let mut not_seen = not_seen(model, root);
        not_seen.extend(unsettled.contains(&root.dir).then(|| "platforms".into()));
        not_seen.extend(
            policy
                .is_narrowed
                .then(|| "the rules that were not selected".into()),
        );
        let status = match (blocked_by.is_empty(), not_seen.is_empty()) {
            (false, _) => Status::Blocked,
            (true, false) => Status::NotChecked,
            (true, true) => Status::Ready,
        };
        RootStatus {
            path: root.dir.clone(),
            status,
            target: root.release.to_string(),
            blocked_by,
            not_seen,
            stops,
        }
    };
    model
        .roots
        .iter()
        .filter(|root| root.in_scope)
        .map(status)
        .collect()
}

/// Lock files that say the same about one release.
pub struct CoverageRow {
    pub release: String,
    pub cells: Vec<(Platform, &'static str)>,
    pub lock_files: usize,
}

pub fn coverage(model: &Model) -> Vec<CoverageRow> {
    let word = |verdict: &PlatformCoverage| match verdict {
        PlatformCoverage::Covered => "ok",
        PlatformCoverage::Missing { .. } => "missing",
        PlatformCoverage::TooFewHashes => "too few",
        PlatformCoverage::Unknown(_) => "unknown",
        PlatformCoverage::Unavailable { .. } => "no build",
        PlatformCoverage::Mismatch => "mismatch",
        PlatformCoverage::Unchecked => "no hashes",
    };
    let mut rows: BTreeMap<_, usize> = BTreeMap::new();
    for (entry, assessment) in model
        .locks
        .iter()
        .flat_map(|lock| lock.assessed())
        .filter(|(_, found)| !found.by_platform.is_empty())
    {
        let cells: Vec<_> = assessment
            .by_platform
            .iter()
            .map(|(platform, verdict)| (platform.clone(), word(verdict)))
            .collect();
        *rows
            .entry((entry.provider.short(), &entry.version, cells))
            .or_default() += 1;
    }
    rows.into_iter()
        .map(|((name, version, cells), lock_files)| CoverageRow {
            release: format!("{name} {version}"),
            cells,
            lock_files,
        })
        .collect()
}
