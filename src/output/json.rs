//! The JSON report. Fields may be added; none is ever removed or changed in meaning.

use serde::Serialize;

use super::overview::RootStatus;
use super::report::{Change, Report, tally};
use crate::model::Failure;
use crate::model::finding::{AffectedResource, Finding, Location, RuleId, Severity};
use crate::value::path::FilePath;
use crate::value::platform::Platform;

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    findings: Vec<Item<'a>>,
    changes: &'a [Change],
    failures: &'a [Failure],
    notices: &'a [String],
    roots: &'a [RootStatus],
    summary: Summary,
}

#[derive(Serialize)]
struct Item<'a> {
    rule: RuleId,
    severity: Severity,
    message: &'a str,
    help: String,
    notes: Vec<&'a String>,
    path: &'a FilePath,
    line: Option<usize>,
    column: Option<usize>,
    fixable: bool,
    provider: &'a Option<String>,
    replacement: &'a Option<String>,
    resources: &'a [AffectedResource],
    platform: &'a Option<Platform>,
    related: Vec<Related<'a>>,
    roots: &'a [FilePath],
}

#[derive(Serialize)]
struct Related<'a> {
    path: &'a FilePath,
    line: Option<usize>,
    message: &'a str,
}

#[derive(Serialize)]
struct Summary {
    roots: usize,
    states: usize,
    lock_files: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    baselined: usize,
}

fn line(location: &Location) -> Option<usize> {
    location.position.map(|position| position.line)
}

fn item(finding: &Finding) -> Item<'_> {
    Item {
        rule: finding.rule,
        severity: finding.severity,
        message: &finding.message,
        help: finding.next_step(),
        notes: [&finding.label]
            .into_iter()
            .filter(|label| !label.is_empty())
            .chain(&finding.notes)
            .collect(),
        path: &finding.location.path,
        line: line(&finding.location),
        column: finding.location.position.map(|position| position.column),
        fixable: finding.fix.is_some(),
        provider: &finding.provider,
        replacement: &finding.replacement,
        resources: &finding.resources,
        platform: &finding.platform,
        related: finding
            .related
            .iter()
            .map(|(location, message)| Related {
                path: &location.path,
                line: line(location),
                message,
            })
            .collect(),
        roots: &finding.roots,
    }
}

pub fn render(report: &Report) -> String {
    let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| tally(&report.findings, severity));
    let Report {
        states,
        lock_files,
        baselined,
        ..
    } = *report;
    super::to_json(&Document {
        schema_version: 1,
        findings: report.findings.iter().map(item).collect(),
        changes: &report.changes,
        failures: &report.failures,
        notices: &report.notices,
        roots: &report.roots,
        summary: Summary {
            roots: report.roots.len(),
            states,
            lock_files,
            errors,
            warnings,
            notes,
            baselined,
        },
    })
}
