//! The report as GitHub Actions workflow commands, one line for each annotation.
//!
//! All text from the user's files is escaped, so that it can neither end its command nor start
//! another.

use std::cmp::Reverse;

use super::report::Report;
use crate::model::Failure;
use crate::model::finding::{Finding, Severity};
use crate::value::words::printable;

pub fn render(report: &Report) -> String {
    // GitHub shows only the first few annotations of a step, so the gravest come first.
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));

    let failures = report.failures.iter().map(failure_annotation);
    failures
        .chain(findings.into_iter().map(finding_annotation))
        .collect()
}

fn failure_annotation(failure: &Failure) -> String {
    let file = escape_property(&failure.path);
    let message = escape_message(&printable(&failure.message));

    format!("::error file={file}::{message}\n")
}

fn finding_annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = escape_property(finding.location.path.shown());
    let position = match finding.location.position {
        Some(position) => format!(",line={},col={}", position.line, position.column),
        None => String::new(),
    };
    let title = finding.rule;
    let message = escape_message(&finding.full_text());

    format!("::{level} file={file}{position},title={title}::{message}\n")
}

/// Escapes the text after `::`, which ends at the end of the line.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Escapes the value of a property such as `file=`, which also ends at `,` and at `::`.
fn escape_property(text: &str) -> String {
    escape_message(&printable(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
