//! All that a run has to say.

use serde::Serialize;

use super::overview::{CoverageRow, RootStatus};
use crate::model::Failure;
use crate::model::finding::{AffectedResource, Finding, Severity};
use crate::value::path::FilePath;
use crate::value::words::join;
use crate::value::words::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Scanned,
    Planned,
    Applied,
}

pub struct Report {
    pub stage: Stage,
    pub findings: Vec<Finding>,
    /// Of a plan: the findings that it would leave.
    pub remaining: Option<Vec<Finding>>,
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
    pub notices: Vec<String>,
    pub roots: Vec<RootStatus>,
    pub coverage: Vec<CoverageRow>,
    /// The releases that were judged against.
    pub targets: Vec<String>,
    pub states: usize,
    pub lock_files: usize,
    /// How many findings the baseline hid.
    pub baselined: usize,
    /// The command that carries out a plan.
    pub fix_command: String,
}

impl Report {
    /// The findings that a plan would leave, or else all of them.
    pub fn outstanding(&self) -> &[Finding] {
        self.remaining.as_ref().unwrap_or(&self.findings)
    }
}

pub fn tally(findings: &[Finding], severity: Severity) -> usize {
    findings
        .iter()
        .filter(|finding| finding.severity == severity)
        .count()
}

#[derive(Serialize)]
pub struct Change {
    pub path: FilePath,
    pub applied: bool,
    pub backup: Option<String>,
    pub digest: Option<String>,
    /// In a plan, Terraform's commands that do the same. After a repair, those that put a download back.
    pub commands: Vec<String>,
    /// The S3 version that holds the original.
    pub version_id: Option<String>,
    #[serde(rename = "diff")]
    pub hunks: Vec<Hunk>,
    /// What else changes.
    pub notes: Vec<String>,
    /// What came of it.
    pub outcome: Vec<String>,
    #[serde(skip)]
    pub is_state: bool,
    /// What Terraform's commands act on.
    #[serde(skip)]
    pub command_scope: &'static str,
}

#[derive(Serialize)]
pub struct Hunk {
    pub heading: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub resources: Vec<AffectedResource>,
}

impl Change {
    pub fn new(path: &FilePath) -> Self {
        Self {
            path: path.clone(),
            applied: false,
            backup: None,
            digest: None,
            commands: Vec::new(),
            version_id: None,
            hunks: Vec::new(),
            notes: Vec::new(),
            outcome: Vec::new(),
            is_state: false,
            command_scope: "for these addresses",
        }
    }
}

impl Finding {
    /// The next step, with each command on a line of its own.
    pub fn next_step(&self) -> String {
        [&self.help]
            .into_iter()
            .chain(&self.commands)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The message and all that goes with it, for formats that have one text field.
    pub fn full_text(&self) -> String {
        let related = self
            .related
            .iter()
            .take(5)
            .map(|(location, message)| format!("{location}: {message}"));
        let lines = [self.message.clone(), self.label.clone()]
            .into_iter()
            .chain(related)
            .chain(self.notes.clone());
        let lines = lines
            .chain([self.help.clone()])
            .chain(self.commands.clone())
            .filter(|line| !line.is_empty());
        join(lines.map(|line| printable(&line).into_owned()), "\n")
    }
}
