//! GitLab's code quality report.

use serde_json::json;

use super::fingerprint;
use super::report::Report;
use crate::model::finding::Severity;

pub fn render(report: &Report) -> String {
    let issues = report
        .findings
        .iter()
        .zip(fingerprint::all(&report.findings))
        .map(|(finding, fingerprint)| {
            let severity = match finding.severity {
                Severity::Error => "critical",
                Severity::Warning => "minor",
                Severity::Note => "info",
            };
            let line = finding
                .location
                .position
                .map_or(1, |position| position.line);
            json!({
                "description": finding.full_text(),
                "check_name": finding.rule,
                "fingerprint": fingerprint,
                "severity": severity,
                "location": { "path": finding.location.path, "lines": { "begin": line } },
            })
        });
    super::to_json(&issues.collect::<Vec<_>>())
}
