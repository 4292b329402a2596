//! All that a run has to say, in no particular format.

use std::collections::BTreeSet;

use super::coverage::CoverageRow;
use crate::model::Failure;
use crate::model::finding::{Finding, Severity};
use crate::model::hold::HoldKind;
use crate::model::verdict::RootVerdict;
use crate::repair::{Description, Written};
use crate::value::path::FilePath;
use crate::value::words::{join, printable};

/// How many related places a format with a single text field lists.
const MOST_RELATED: usize = 5;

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
    pub targets: Vec<String>,
    /// The states that were checked.
    pub states: BTreeSet<FilePath>,
    /// How many lock files were checked.
    pub lock_files: usize,
    /// How many findings the baseline hid.
    pub baselined: usize,
    /// Whether the repairs of some root are held, because it did not pass `--verify`.
    pub has_failed_rehearsal: bool,
    /// The command that carries out a plan.
    pub fix_command: String,
    /// The same with `--move-pins`. None if this run has that flag.
    pub move_pins_command: Option<String>,
}

pub struct ReportedChange {
    pub description: Description,
    /// None until it is applied, and if that failed.
    pub written: Option<Written>,
}

impl Report {
    /// The findings that a plan would leave, or else all of them.
    pub fn outstanding(&self) -> &[Finding] {
        self.remaining.as_ref().unwrap_or(&self.findings)
    }

    /// How many states have an error that no change was planned for.
    pub fn skipped_states(&self) -> usize {
        let mut skipped: BTreeSet<&FilePath> = self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| &finding.location.path)
            .filter(|path| self.states.contains(path))
            .collect();

        for change in &self.changes {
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
    pub fn checked_nothing(&self) -> bool {
        self.roots.is_empty() && self.states.is_empty() && self.lock_files == 0
    }
}

/// How many of the findings have this severity.
pub fn tally(findings: &[Finding], severity: Severity) -> usize {
    findings
        .iter()
        .filter(|finding| finding.severity == severity)
        .count()
}

impl Finding {
    /// The next step, with each command on a line of its own.
    pub fn next_step(&self) -> String {
        join([&self.help].into_iter().chain(&self.commands), "\n")
    }

    /// The message and all that goes with it, for formats that have one text field.
    pub fn full_text(&self) -> String {
        let mut lines = vec![self.message.clone(), self.label.clone()];
        lines.extend(
            self.related
                .iter()
                .take(MOST_RELATED)
                .map(ToString::to_string),
        );
        lines.extend(self.notes.iter().cloned());
        lines.push(self.help.clone());
        lines.extend(self.commands.iter().cloned());

        join(
            lines
                .iter()
                .filter(|line| !line.is_empty())
                .map(|line| printable(line)),
            "\n",
        )
    }
}
