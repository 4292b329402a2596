//! A summary for a pull request or a job page: a row for each root, then the findings.

use std::cmp::Reverse;

use super::report::Report;
use super::text;
use crate::model::finding::{Finding, Severity};
use crate::value::words::{count, printable};

/// Keeps a comment within what the hosts accept.
const MOST_FINDINGS: usize = 100;

/// A code span that stays within its table cell. Inside one, nothing is a link, a mention or HTML.
fn code(text: &str) -> String {
    let text = printable(text).replace(r"\|", r"\ |").replace('|', r"\|");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let body: String = rows.map(|cells| row(&cells)).collect();
    if body.is_empty() {
        body
    } else {
        format!(
            "\n| {} |\n|{}\n{body}",
            head.join(" | "),
            " --- |".repeat(head.len())
        )
    }
}

pub fn render(report: &Report, all: bool) -> String {
    let mut page = format!("## terraform-doctor\n\n{}\n", text::totals(report));
    let mut roots: Vec<_> = report.roots.iter().collect();
    roots.sort_by_key(|root| root.status);
    page += &table(
        &["Root", "Status", "Blocked by, or not seen", "Upgrade stops"],
        roots.iter().map(|root| {
            vec![
                code(root.path.shown()),
                root.status.name().into(),
                root.reason(),
                root.route().unwrap_or_default(),
            ]
        }),
    );
    page += &table(
        &["Could not be done", "Why"],
        report
            .failures
            .iter()
            .map(|failure| vec![code(&failure.path), code(&failure.message)]),
    );
    let changes = report.changes.iter().map(|change| {
        vec![
            code(change.path.shown()),
            if change.applied {
                "written"
            } else {
                "not written"
            }
            .into(),
        ]
    });
    page += &table(&["Change", "Status"], changes);
    let mut findings: Vec<&Finding> = report
        .findings
        .iter()
        .filter(|finding| all || finding.severity > Severity::Note)
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings.truncate(if all { usize::MAX } else { MOST_FINDINGS });
    let row = |finding: &&Finding| {
        vec![
            finding.severity.name().into(),
            finding.rule.to_string(),
            code(&finding.location.to_string()),
            code(&finding.message),
        ]
    };
    page += &table(
        &["Severity", "Rule", "Where", "What"],
        findings.iter().map(row),
    );
    if findings.len() < report.findings.len() {
        page += &format!(
            "\n`--all` shows {}.\n",
            count(report.findings.len() - findings.len(), "more finding")
        );
    }
    page
}
