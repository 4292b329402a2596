//! A summary for a pull request or a job page: a row for each root, then the findings.
//!
//! Text from the user's files only ever stands inside a code span.

use std::cmp::Reverse;

use super::report::Report;
use super::text;
use crate::model::finding::{Finding, Severity};
use crate::model::verdict::RootVerdict;
use crate::value::words::{count, printable};

/// Keeps a comment within what the hosts accept.
const MOST_FINDINGS: usize = 100;

pub fn render(report: &Report, all: bool) -> String {
    let mut page = format!("## terraform-doctor\n\n{}\n", text::totals(report));
    page += &roots_table(report);
    page += &environments_table(report);
    page += &failures_table(report);
    page += &changes_table(report);
    page += &findings_table(report, all);
    page
}

fn roots_table(report: &Report) -> String {
    let mut roots: Vec<&RootVerdict> = report.roots.iter().collect();
    roots.sort_by_key(|root| root.status);

    let rows = roots.iter().map(|root| {
        [
            code(root.path.shown()),
            root.standing(),
            root.reason(),
            root.route().unwrap_or_default(),
            root.configuration.name().into(),
            root.state.name().into(),
        ]
    });
    table(
        [
            "Root",
            "Status",
            "Blocked by, or not seen",
            "Upgrade stops",
            "Configuration",
            "State",
        ],
        rows,
    )
}

fn environments_table(report: &Report) -> String {
    let rows = report.roots.iter().flat_map(|root| {
        root.environments.iter().map(|environment| {
            [
                code(root.path.shown()),
                code(&environment.name),
                environment.status.name().into(),
            ]
        })
    });
    table(["Root", "Environment", "Status"], rows)
}

fn failures_table(report: &Report) -> String {
    let rows = report
        .failures
        .iter()
        .map(|failure| [code(&failure.path), code(&failure.message)]);
    table(["Could not be done", "Why"], rows)
}

fn changes_table(report: &Report) -> String {
    let rows = report.changes.iter().map(|change| {
        let status = if change.written.is_some() {
            "written"
        } else {
            "not written"
        };
        [code(change.description.path.shown()), status.into()]
    });
    table(["Change", "Status"], rows)
}

/// Without `all`, notes are left out and the list is cut.
fn findings_table(report: &Report, all: bool) -> String {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    if !all {
        findings.retain(|finding| finding.severity > Severity::Note);
        findings.truncate(MOST_FINDINGS);
    }

    let rows = findings.iter().map(|finding| {
        [
            finding.severity.name().into(),
            finding.rule.to_string(),
            place(finding),
            code(&finding.message),
        ]
    });
    let mut section = table(["Severity", "Rule", "Where", "What"], rows);

    let hidden = report.findings.len() - findings.len();
    if hidden > 0 {
        section += &format!("\n`--all` shows {}.\n", count(hidden, "more finding"));
    }
    section
}

/// For a finding in a fetched module, the call and then the module's own line.
fn place(finding: &Finding) -> String {
    let location = code(&finding.location.to_string());
    if !finding.origin().path.is_fetched() {
        return location;
    }
    format!("{location}, from {}", code(&finding.origin().to_string()))
}

/// A table after a blank line, or nothing if it has no rows.
fn table<const COLUMNS: usize>(
    head: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    let body: String = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    if body.is_empty() {
        return body;
    }
    format!(
        "\n| {} |\n|{}\n{body}",
        head.join(" | "),
        " --- |".repeat(COLUMNS)
    )
}

/// A code span that stays within its table cell. Inside one, nothing is a link, a mention or HTML.
fn code(text: &str) -> String {
    // A backslash just before a bar would undo the bar's escape.
    let text = printable(text).replace(r"\|", r"\ |").replace('|', r"\|");

    let longest_run_of_backticks = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run_of_backticks + 1);
    let pad = if longest_run_of_backticks > 0 {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}
