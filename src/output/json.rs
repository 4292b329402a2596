//! The JSON report. It is released: fields may be added, and none is ever removed or changed in
//! meaning. `docs/reference.md` describes them.

use serde::Serialize;

use super::json_text::to_json;
use super::report::{Report, ReportedChange, Stage, tally};
use crate::model::Failure;
use crate::model::finding::{AffectedResource, Finding, Location, Related, RuleId, Severity};
use crate::model::remote_finding::InRemoteModule;
use crate::model::verdict::RootVerdict;
use crate::repair::Hunk;
use crate::value::path::FilePath;
use crate::value::platform::Platform;

#[derive(Serialize)]
struct JsonReport<'a> {
    schema_version: u32,
    findings: Vec<JsonFinding<'a>>,
    changes: Vec<JsonChange<'a>>,
    failures: &'a [Failure],
    notices: &'a [String],
    roots: &'a [RootVerdict],
    summary: JsonSummary,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: RuleId,
    severity: Severity,
    message: &'a str,
    help: String,
    notes: Vec<&'a String>,
    path: &'a FilePath,
    line: Option<usize>,
    column: Option<usize>,
    fixable: bool,
    /// Why the repair is held, if it is.
    held: Option<&'a str>,
    provider: &'a Option<String>,
    replacement: &'a Option<String>,
    resources: &'a [AffectedResource],
    platform: &'a Option<Platform>,
    related: Vec<JsonRelated<'a>>,
    roots: &'a [FilePath],
    module: Option<JsonModule<'a>>,
}

/// The remote module in which a finding's cause lies.
#[derive(Serialize)]
struct JsonModule<'a> {
    name: &'a FilePath,
    path: &'a FilePath,
    line: Option<usize>,
    calls: Vec<JsonCall<'a>>,
    upgrade_to: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonCall<'a> {
    root: &'a FilePath,
    path: &'a FilePath,
    line: Option<usize>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    path: &'a FilePath,
    line: Option<usize>,
    message: &'a str,
}

#[derive(Serialize)]
struct JsonChange<'a> {
    path: &'a FilePath,
    applied: bool,
    held: Option<&'a str>,
    backup: Option<&'a str>,
    digest: Option<String>,
    /// In a plan, Terraform's commands that do the same. After a repair, the script that puts a download back.
    commands: &'a [String],
    version_id: Option<&'a str>,
    diff: &'a [Hunk],
    notes: &'a [String],
    outcome: &'a [String],
}

#[derive(Serialize)]
struct JsonSummary {
    roots: usize,
    states: usize,
    lock_files: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    baselined: usize,
    unused_baseline_entries: usize,
    narrowed: bool,
}

pub fn render(report: &Report) -> String {
    to_json(&JsonReport {
        schema_version: 1,
        findings: report.findings.iter().map(finding).collect(),
        changes: report
            .changes
            .iter()
            .map(|reported| change(reported, report.stage))
            .collect(),
        failures: &report.failures,
        notices: &report.notices,
        roots: &report.roots,
        summary: JsonSummary {
            roots: report.roots.len(),
            states: report.states.len(),
            lock_files: report.lock_files,
            errors: tally(&report.findings, Severity::Error),
            warnings: tally(&report.findings, Severity::Warning),
            notes: tally(&report.findings, Severity::Note),
            baselined: report.baselined,
            unused_baseline_entries: report
                .unused_entries
                .as_ref()
                .map_or(0, |unused| unused.count),
            narrowed: report.narrowed_to.is_some(),
        },
    })
}

fn finding(finding: &Finding) -> JsonFinding<'_> {
    // JSON has no code excerpt for the label to stand under, so it becomes the first note.
    let mut notes: Vec<&String> = finding.notes.iter().collect();
    if !finding.label.is_empty() {
        notes.insert(0, &finding.label);
    }

    let related = finding
        .related
        .iter()
        .map(|Related { location, message }| JsonRelated {
            path: &location.path,
            line: line(location),
            message,
        });

    JsonFinding {
        rule: finding.rule,
        severity: finding.severity,
        message: &finding.message,
        help: finding.next_step(),
        notes,
        path: &finding.location.path,
        line: line(&finding.location),
        column: finding.location.position.map(|position| position.column),
        fixable: finding.offered_fix().is_some(),
        held: finding.hold.as_ref().map(|hold| hold.reason.as_str()),
        provider: &finding.provider,
        replacement: &finding.replacement,
        resources: &finding.resources,
        platform: &finding.platform,
        related: related.collect(),
        roots: &finding.roots,
        module: finding.remote.as_deref().map(module),
    }
}

fn module(remote: &InRemoteModule) -> JsonModule<'_> {
    let calls = remote.calls.iter().map(|call| JsonCall {
        root: &call.root,
        path: &call.location.path,
        line: line(&call.location),
    });

    JsonModule {
        name: &remote.called,
        path: &remote.location.path,
        line: line(&remote.location),
        calls: calls.collect(),
        upgrade_to: remote.upgrade_to.as_deref(),
    }
}

fn line(location: &Location) -> Option<usize> {
    location.position.map(|position| position.line)
}

fn change(reported: &ReportedChange, stage: Stage) -> JsonChange<'_> {
    let description = &reported.description;
    let planned = JsonChange {
        path: &description.path,
        applied: false,
        held: reported.hold.as_ref().map(|hold| hold.reason.as_str()),
        backup: None,
        digest: None,
        commands: if stage == Stage::Applied {
            &[]
        } else {
            &description.commands
        },
        version_id: None,
        diff: &description.hunks,
        notes: &description.notes,
        outcome: &[],
    };

    let Some(written) = &reported.written else {
        return planned;
    };
    JsonChange {
        applied: true,
        backup: written.backup.as_deref(),
        digest: written.digest.map(|digest| digest.to_string()),
        commands: written.upload_script.as_slice(),
        version_id: written.version_id.as_deref(),
        outcome: &written.notes,
        ..planned
    }
}
