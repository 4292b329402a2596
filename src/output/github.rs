//! GitHub Actions workflow commands, one line for each annotation.

use super::report::Report;
use crate::model::finding::{Finding, Severity};
use crate::value::words::printable;

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

fn annotation(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Note {
        "notice"
    } else {
        finding.severity.name()
    };
    let position = finding
        .location
        .position
        .map(|position| format!(",line={},col={}", position.line, position.column));
    let file = property(finding.location.path.shown());
    format!(
        "::{level} file={file}{},title={}::{}\n",
        position.unwrap_or_default(),
        finding.rule,
        data(&finding.full_text())
    )
}

/// GitHub shows only the first few annotations of a step, so errors come first.
pub fn render(report: &Report) -> String {
    let failures = report.failures.iter().map(|failure| {
        format!(
            "::error file={}::{}\n",
            property(&failure.path),
            data(&printable(&failure.message))
        )
    });
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    failures
        .chain(findings.into_iter().map(annotation))
        .collect()
}
