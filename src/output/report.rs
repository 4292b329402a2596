//! All that a run has to say, in no particular format.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::coverage::CoverageRow;
use super::places::Places;
use crate::model::Failure;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::hold::{Hold, HoldKind};
use crate::model::verdict::RootVerdict;
use crate::repair::{Description, Written};
use crate::value::path::FilePath;
use crate::value::release::Release;
use crate::value::words::join;

/// How far the run went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Scanned,
    Planned,
    Applied,
}

pub struct Report {
    pub stage: Stage,
    /// What holds for the files as they are now.
    pub findings: Vec<Finding>,
    /// Of a plan: the findings that it would leave.
    pub remaining: Option<Vec<Finding>>,
    pub changes: Vec<ReportedChange>,
    pub failures: Vec<Failure>,
    pub notices: Vec<String>,
    pub roots: Vec<RootVerdict>,
    pub coverage: Vec<CoverageRow>,
    /// The releases that were judged against.
    pub targets: BTreeSet<Release>,
    /// The states that were checked.
    pub states: BTreeSet<FilePath>,
    /// How many lock files were checked.
    pub lock_files: usize,
    pub places: Places,
    /// How many findings the baseline hid.
    pub baselined: usize,
    pub has_baseline: bool,
    /// Whether `--select` named the rules, so that all they find is wanted.
    pub is_selection: bool,
    pub were_states_asked_for: bool,
    pub unused_entries: Option<UnusedEntries>,
    /// The changes that decided what was checked, as in "the changes since main".
    pub narrowed_to: Option<String>,
    /// Whether the repairs of some root are held, because it did not pass `--verify`.
    pub has_failed_rehearsal: bool,
    /// The command that carries out a plan.
    pub fix_command: String,
    /// This scan with `--remote`.
    pub remote_command: String,
    /// That of `fix` with `--move-pins`. None if this run has that flag.
    pub move_pins_command: Option<String>,
    /// Whether that command would hold every root whose pins are in the way.
    pub would_pins_stay: bool,
    /// This scan with `--schemas`, if `--upgrade` names a version and that flag is missing.
    pub schemas_command: Option<String>,
}

/// The entries of the baseline that match no finding.
pub struct UnusedEntries {
    pub count: usize,
    pub prune_command: String,
}

pub struct ReportedChange {
    pub description: Description,
    /// None until it is applied, and if that failed.
    pub written: Option<Written>,
    /// Why it was left when its turn came, if that was no failure.
    pub hold: Option<Hold>,
}

impl Report {
    /// The findings that a plan would leave, or else all of them.
    pub fn outstanding(&self) -> &[Finding] {
        self.remaining.as_ref().unwrap_or(&self.findings)
    }

    /// The findings that have this severity. A rule's second finding comes after the first of every
    /// other rule, so that a list which is cut still shows each kind.
    pub fn for_review(&self, severity: Severity) -> Vec<&Finding> {
        let mut seen: BTreeMap<RuleId, usize> = BTreeMap::new();
        let mut ranked = Vec::new();

        for finding in self
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
        {
            let earlier = seen.entry(finding.rule).or_default();
            ranked.push((*earlier, finding));
            *earlier += 1;
        }

        ranked.sort_by_key(|(earlier, _)| *earlier);
        ranked.into_iter().map(|(_, finding)| finding).collect()
    }

    /// Whether a finding is only counted without `--all`.
    pub fn only_counts(&self, finding: &Finding) -> bool {
        !self.is_selection
            && (finding.is_advice() || (self.has_baseline && finding.severity == Severity::Note))
    }

    /// Whether a code host is to show a finding without `--all`. The author of a change can do nothing about the others.
    pub fn annotates(&self, finding: &Finding) -> bool {
        let is_out_of_reach = finding.is_blind_spot() && finding.mistakes().next().is_none();
        self.is_selection || !(is_out_of_reach || self.only_counts(finding))
    }

    /// How many states have an error for which no change was tried.
    pub fn skipped_states(&self) -> usize {
        let mut skipped: BTreeSet<&FilePath> = self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| &finding.location.path)
            .filter(|path| self.states.contains(path))
            .collect();

        for change in self.changes.iter().filter(|change| change.hold.is_none()) {
            skipped.remove(&change.description.path);
        }
        skipped.len()
    }

    /// Whether `plan` or `fix` leaves a repair out, because the real binary did not confirm it.
    pub fn has_unverified_repairs(&self) -> bool {
        let mut holds = self.outstanding().iter().flat_map(|finding| &finding.hold);
        let has_held_finding = holds.any(|hold| hold.kind == HoldKind::Unverified);

        self.stage != Stage::Scanned && (has_held_finding || self.has_failed_rehearsal)
    }

    /// Whether the inputs held no root, state or lock file at all.
    pub fn found_nothing(&self) -> bool {
        self.roots.is_empty()
            && self.states.is_empty()
            && self.lock_files == 0
            && self.narrowed_to.is_none()
    }
}

/// How many of the findings have this severity.
pub fn tally(findings: &[Finding], severity: Severity) -> usize {
    findings
        .iter()
        .filter(|finding| finding.severity == severity)
        .count()
}

/// How many of the findings each rule has, as in "12 lock-file-missing, 1 version-drift".
pub fn tally_by_rule(findings: &[&Finding]) -> String {
    let mut by_rule: BTreeMap<RuleId, usize> = BTreeMap::new();
    for finding in findings {
        *by_rule.entry(finding.rule).or_default() += 1;
    }

    let mut counts = Vec::from_iter(by_rule);
    counts.sort_by_key(|(_, findings)| Reverse(*findings));
    join(
        counts
            .iter()
            .map(|(rule, findings)| format!("{findings} {rule}")),
        ", ",
    )
}
