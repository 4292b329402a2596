//! The report as GitHub Actions workflow commands, one line for each annotation.
//!
//! All text from the user's files is escaped, so that it can neither end its command nor start
//! another.

use super::places::Places;
use super::report::{Report, tally_by_rule};
use crate::model::Failure;
use crate::model::finding::{Finding, Severity};
use crate::value::words::{clip, count, printable};

/// GitHub shows this many errors of a step, and as many warnings, and drops the rest without a word.
const MOST_OF_A_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 characters.
const LONGEST_MESSAGE: usize = 4000;

/// Without `all`, notes, what the run did not read and whatever GitHub would drop are only counted, in one last notice.
pub fn render(report: &Report, all: bool) -> String {
    let places = &report.places;
    let most = if all { usize::MAX } else { MOST_OF_A_LEVEL };

    let (failures, cut_failures) = split(&report.failures, most);
    let mut lines: String = failures
        .iter()
        .map(|failure| failure_annotation(failure, places))
        .collect();

    let mut left_out = Vec::new();
    if !cut_failures.is_empty() {
        left_out.push(count(cut_failures.len(), "more failure"));
    }

    for (severity, room) in [
        (Severity::Error, most - failures.len()),
        (Severity::Warning, most),
        (Severity::Note, if all { most } else { 0 }),
    ] {
        let mut findings = report.for_review(severity);
        findings.sort_by_key(|finding| !all && !report.annotates(finding));
        let wanted = findings
            .iter()
            .filter(|finding| all || report.annotates(finding))
            .count();
        let (shown, cut) = split(&findings, room.min(wanted));

        lines.extend(
            shown
                .iter()
                .map(|finding| finding_annotation(finding, places)),
        );
        if !cut.is_empty() {
            let number = count(cut.len(), severity.name());
            left_out.push(format!("{number} ({})", tally_by_rule(cut)));
        }
    }
    lines + &closing_notice(&left_out)
}

/// The first `most` items, and the others.
fn split<T>(items: &[T], most: usize) -> (&[T], &[T]) {
    items.split_at(most.min(items.len()))
}

fn closing_notice(left_out: &[String]) -> String {
    if left_out.is_empty() {
        return String::new();
    }

    let message = format!(
        "Not annotated: {}. `terraform-doctor scan --all` lists them.",
        left_out.join("; ")
    );
    format!(
        "::notice title=terraform-doctor::{}\n",
        escape_message(&message)
    )
}

fn failure_annotation(failure: &Failure, places: &Places) -> String {
    let file = escape_property(&places.of_shown(&failure.path));
    let message = escape_message(&clip(&printable(&failure.message), LONGEST_MESSAGE));

    format!("::error file={file}::{message}\n")
}

fn finding_annotation(finding: &Finding, places: &Places) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let location = places.of(finding, &finding.location);
    let file = escape_property(location.path.shown());
    let position = match location.position {
        Some(position) => format!(",line={},col={}", position.line, position.column),
        None => String::new(),
    };
    let title = finding.rule;
    let message = escape_message(&clip(&places.text_of(finding), LONGEST_MESSAGE));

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
