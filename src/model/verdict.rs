//! The verdict on each root: blocked, not checked, or ready.
//!
//! A root of which something was not seen is never ready, even if the warning about that is turned off.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::coverage::PlatformCoverage;
use super::finding::{Finding, RuleId, Severity, UpgradeStop};
use super::inventory::Model;
use super::lock::Lock;
use super::policy::Policy;
use super::root::Root;
use super::tree::GapKind;
use crate::value::path::FilePath;
use crate::value::words::{count, join};

/// From the worst to the best.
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

/// Its fields are those of `roots[]` in the JSON report.
#[derive(Serialize)]
pub struct RootVerdict {
    pub path: FilePath,
    pub status: Status,
    pub target: String,
    pub blocked_by: BTreeSet<RuleId>,
    pub not_seen: Vec<String>,
    /// Whether a `required_version` keeps the target from running it.
    pub excludes_target: bool,
    /// The releases that cannot be skipped on the way to the target, in order.
    pub stops: BTreeSet<UpgradeStop>,
}

impl RootVerdict {
    /// What blocks it, or else what was not seen, or else what its being ready depends on.
    pub fn reason(&self) -> String {
        match self.status {
            Status::Blocked => join(&self.blocked_by, ", "),
            Status::NotChecked => self.not_seen.join(", "),
            Status::Ready if self.excludes_target => {
                format!("once its required_version allows {}", self.target)
            }
            Status::Ready => String::new(),
        }
    }

    /// `0.12.31 (...), then 0.13.7 (...), then Terraform 1.15.9`, unless it can go straight there.
    pub fn route(&self) -> Option<String> {
        if self.stops.is_empty() {
            return None;
        }
        let stops = self
            .stops
            .iter()
            .map(|stop| format!("{} ({})", stop.version, stop.action));
        Some(join(stops.chain([self.target.clone()]), ", then "))
    }
}

/// The verdict on each root that is among the inputs.
pub fn judge_roots(model: &Model, policy: &Policy, findings: &[Finding]) -> Vec<RootVerdict> {
    let findings_by_root = by_root(findings);
    let with_unknown_platforms: HashSet<usize> = model
        .locks
        .iter()
        .filter(|lock| has_unknown_platforms(lock, policy))
        .filter_map(|lock| lock.root)
        .collect();

    let mut verdicts = Vec::new();
    for (index, root) in model
        .roots
        .iter()
        .enumerate()
        .filter(|(_, root)| root.in_scope)
    {
        let mut not_seen = parts_not_seen(model, root);
        if with_unknown_platforms.contains(&index) {
            not_seen.push("platforms".into());
        }
        if policy.is_narrowed {
            not_seen.push("the rules that were not selected".into());
        }

        let own_findings = findings_by_root.get(&root.dir).map(Vec::as_slice);
        verdicts.push(judge(root, own_findings.unwrap_or_default(), not_seen));
    }
    verdicts
}

/// The findings that bear on a verdict, under each root that they affect.
fn by_root(findings: &[Finding]) -> HashMap<&FilePath, Vec<&Finding>> {
    let mut by_root: HashMap<&FilePath, Vec<&Finding>> = HashMap::new();
    for finding in findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error || !finding.stops.is_empty())
    {
        for root in &finding.roots {
            by_root.entry(root).or_default().push(finding);
        }
    }
    by_root
}

fn judge(root: &Root, findings: &[&Finding], not_seen: Vec<String>) -> RootVerdict {
    let blocked_by: BTreeSet<RuleId> = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .map(|finding| finding.rule)
        .collect();
    let stops = findings
        .iter()
        .flat_map(|finding| &finding.stops)
        .filter(|stop| stop.version < root.release.version)
        .cloned()
        .collect();

    let status = if !blocked_by.is_empty() {
        Status::Blocked
    } else if !not_seen.is_empty() {
        Status::NotChecked
    } else {
        Status::Ready
    };
    RootVerdict {
        path: root.dir.clone(),
        status,
        target: root.release.to_string(),
        blocked_by,
        not_seen,
        excludes_target: root.excludes_release(),
        stops,
    }
}

fn parts_not_seen(model: &Model, root: &Root) -> Vec<String> {
    let mut parts = Vec::new();
    if model.unread_state(root).is_some() {
        parts.push("state".to_owned());
    }

    if root.tree.has_gap(GapKind::Generated) {
        parts.push("what Terragrunt adds".to_owned());
    } else if !root.tree.gaps.is_empty() {
        parts.push(count(root.tree.gaps.len(), "module"));
    }

    let unreadable = root.tree.unreadable_files().count();
    if unreadable > 0 {
        parts.push(count(unreadable, "file"));
    }
    parts
}

/// Whether it is left open if the lock file works on some platform that the user named.
fn has_unknown_platforms(lock: &Lock, policy: &Policy) -> bool {
    let has_unchecked_entry =
        !policy.platforms.is_empty() && lock.coverage.len() < lock.file.entries.len();
    let mut platforms = lock
        .coverage
        .values()
        .flat_map(|entry| entry.by_platform.values());
    has_unchecked_entry
        || platforms.any(|coverage| matches!(coverage, PlatformCoverage::Unknown(_)))
}
