//! The report as a GitLab code quality report: a JSON list with an issue for each finding.

use serde_json::{Value, json};

use super::fingerprint;
use super::json_text::to_json;
use super::places::Places;
use super::report::Report;
use crate::model::finding::{Finding, Severity};

pub fn render(report: &Report, all: bool) -> String {
    let issues: Vec<Value> = report
        .findings
        .iter()
        .zip(fingerprint::all(report))
        .filter(|(finding, _)| all || report.annotates(finding))
        .map(|(finding, fingerprint)| issue(finding, &fingerprint, &report.places))
        .collect();

    to_json(&issues)
}

fn issue(finding: &Finding, fingerprint: &str, places: &Places) -> Value {
    let severity = match finding.severity {
        Severity::Error => "critical",
        Severity::Warning => "minor",
        Severity::Note => "info",
    };

    // GitLab requires a line, even for a finding about a whole file.
    let location = places.of(finding, &finding.location);
    let line = location.position.map_or(1, |position| position.line);

    json!({
        "description": places.text_of(finding),
        "check_name": finding.rule,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": { "path": location.path, "lines": { "begin": line } },
    })
}
