//! The order of the page: what could not be done, the findings, the changes, and then the roots.

use super::roots;
use super::table::{Table, code};
use crate::model::finding::{Finding, Severity};
use crate::output::report::{Report, tally_by_rule};
use crate::output::{text, upgrades};
use crate::value::words::count;

/// Without `all`, notes are only counted and long lists are cut.
pub fn render(report: &Report, all: bool) -> String {
    let mut page = format!("## terraform-doctor\n\n{}\n", text::totals(report));
    if report.narrowed_to.is_some() {
        page += "Only what the changed files can affect was checked.\n";
    }
    page += &failures(report).render(all);
    page += &findings(report, all).render(all);
    if !all {
        page += &count_notes(report);
    }
    page += &changes(report).render(all);
    page += &upgrades(report).render(all);
    page += &roots::render(report, all);
    page + &about_the_baseline(report)
}

/// A row for each cause, or for the whole group where it has none.
fn upgrades(report: &Report) -> Table<4> {
    let mut rows = Vec::new();
    for group in upgrades::groups(&report.roots) {
        let row = |why: String, roots: usize| {
            [
                code(group.wanted),
                group.takes.describe().to_owned(),
                why,
                roots.to_string(),
            ]
        };

        rows.extend(
            group
                .causes
                .iter()
                .map(|(cause, roots)| row(code(cause), roots.len())),
        );
        if group.causes.is_empty() {
            rows.push(row(
                group
                    .acceptance()
                    .map(|words| code(&words))
                    .unwrap_or_default(),
                group.roots.len(),
            ));
        }
    }

    Table {
        head: ["Upgrade to", "What it takes", "Why", "Roots"],
        noun: "cause",
        rows,
    }
}

fn about_the_baseline(report: &Report) -> String {
    let Some(unused) = &report.unused_entries else {
        return String::new();
    };

    let (entries, command) = (count(unused.count, "entry"), code(&unused.prune_command));
    format!("\nThe baseline has {entries} with no finding. {command} prunes it.\n")
}

fn failures(report: &Report) -> Table<2> {
    let failures = report.failures.iter();
    Table {
        head: ["Could not be done", "Why"],
        noun: "failure",
        rows: failures
            .map(|failure| [code(&failure.path), code(&failure.message)])
            .collect(),
    }
}

fn findings(report: &Report, with_notes: bool) -> Table<4> {
    let mut findings = report.for_review(Severity::Error);
    findings.extend(report.for_review(Severity::Warning));
    if with_notes {
        findings.extend(report.for_review(Severity::Note));
    }

    let rows = findings.into_iter().map(|finding| {
        [
            finding.severity.name().into(),
            finding.rule.to_string(),
            place(finding),
            code(&finding.message),
        ]
    });
    Table {
        head: ["Severity", "Rule", "Where", "What"],
        noun: "finding",
        rows: rows.collect(),
    }
}

/// For a finding in a fetched module, the call and then the module's own line.
fn place(finding: &Finding) -> String {
    let location = code(&finding.location.to_string());
    if !finding.origin().path.is_fetched() {
        return location;
    }
    format!("{location}, from {}", code(&finding.origin().to_string()))
}

fn count_notes(report: &Report) -> String {
    let notes = report.for_review(Severity::Note);
    if notes.is_empty() {
        return String::new();
    }

    let number = count(notes.len(), "note");
    format!("\n`--all` shows {number}: {}.\n", tally_by_rule(&notes))
}

fn changes(report: &Report) -> Table<2> {
    let rows = report.changes.iter().map(|change| {
        let status = if change.written.is_some() {
            "written"
        } else {
            "not written"
        };
        [code(change.description.path.shown()), status.into()]
    });
    Table {
        head: ["Change", "Status"],
        noun: "change",
        rows: rows.collect(),
    }
}
