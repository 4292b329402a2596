//! The end of the report: the table of platforms, the totals and the next steps.

use std::collections::{BTreeMap, BTreeSet};

use colored::{Color, Colorize};
use semver::Version;

use super::findings::colour;
use super::page::{Page, SHOWN};
use crate::model::finding::Severity;
use crate::model::verdict::RootVerdict;
use crate::output::coverage::{COVERED, CoverageRow};
use crate::output::next_steps::{NextStep, next_steps};
use crate::output::report::{Report, Stage, tally};
use crate::value::platform::Platform;
use crate::value::words::{and, count, join, printable};

/// The length of the longest word that a cell of the platform table can hold.
const CELL_WIDTH: usize = "no hashes".len();

/// What was looked at, what was found, and what was left out.
pub fn totals(report: &Report) -> String {
    let checked = and([
        count(report.roots.len(), "root"),
        count(report.states.len(), "state"),
        count(report.lock_files, "lock file"),
    ]);
    let found = and([Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| count(tally(report.outstanding(), severity), severity.name())));

    let mut sentence = format!("Checked {checked}");
    if !report.targets.is_empty() {
        sentence += &format!(" against {}", and(&report.targets));
    }
    sentence += &format!(": {found}");
    if !report.changes.is_empty() {
        sentence += if report.stage == Stage::Planned {
            " would remain"
        } else {
            " remain"
        };
    }
    sentence.push('.');

    if report.baselined > 0 {
        sentence += &format!(" The baseline hides {} more.", report.baselined);
    }
    let destroys: usize = report.roots.iter().filter_map(|root| root.destroys).sum();
    if destroys > 0 {
        sentence += &format!(
            " The next plan would destroy at least {}.",
            count(destroys, "object")
        );
    }
    sentence + &about_schemas(&report.roots) + &about_the_binary(&report.roots)
}

/// Names the providers whose schemas were checked. One with many versions gets only their number.
fn about_schemas(roots: &[RootVerdict]) -> String {
    let mut checked: BTreeMap<&str, BTreeSet<&Version>> = BTreeMap::new();
    for schema in roots
        .iter()
        .flat_map(|root| &root.schemas)
        .filter(|schema| schema.not_checked.is_none())
    {
        checked
            .entry(&schema.name)
            .or_default()
            .extend(&schema.version);
    }

    let providers = checked.iter().map(|(name, versions)| match versions.len() {
        ..=3 => format!("{name} {}", join(versions, ", ")),
        many => format!("{name} in {many} versions"),
    });
    if !checked.is_empty() {
        format!(" The schemas of {} were checked.", and(providers))
    } else if roots.is_empty() || roots.iter().any(|root| root.binary.is_some()) {
        String::new()
    } else {
        " Provider schemas were not checked.".to_owned()
    }
}

/// How many roots the real binary confirmed.
fn about_the_binary(roots: &[RootVerdict]) -> String {
    let Some(binary) = roots.iter().find_map(|root| root.binary.as_ref()) else {
        return String::new();
    };

    let verified = roots
        .iter()
        .filter(|root| root.verified.is_some() && root.not_verified.is_none());
    format!(
        " {} of {} passed with {binary}.",
        verified.count(),
        count(roots.len(), "root")
    )
}

impl Page {
    pub(super) fn coverage(&mut self, rows: &[CoverageRow]) {
        let Some(first) = rows.first() else {
            return;
        };
        let width = rows
            .iter()
            .map(|row| row.release().chars().count())
            .max()
            .unwrap_or(0);

        let platforms = first
            .cells
            .keys()
            .map(|platform| cell(&platform.to_string(), platform));
        self.line(
            format!(
                "{:width$}  {}  lock files",
                "provider",
                join(platforms, "  ")
            )
            .bold(),
        );

        // Rows with a problem come first, so that they are not the ones to be cut.
        let mut rows: Vec<&CoverageRow> = rows.iter().collect();
        rows.sort_by_key(|row| row.cells.values().all(|word| *word == COVERED));
        self.list("", &rows, 4 * SHOWN, |row| {
            let cells = row
                .cells
                .iter()
                .map(|(platform, word)| cell(word, platform));
            format!(
                "{:width$}  {}  {}",
                row.release(),
                join(cells, "  "),
                row.lock_files
            )
        });
        self.line("");
    }

    pub(super) fn closing(&mut self, report: &Report) {
        let totals_colour = match report
            .outstanding()
            .iter()
            .map(|finding| finding.severity)
            .max()
        {
            None | Some(Severity::Note) => Color::Green,
            Some(worst) => colour(worst),
        };
        self.line(totals(report).color(totals_colour).bold());

        if let Some(changes) = &report.narrowed_to {
            let changes = printable(changes);
            self.line(format_args!("Only what {changes} can affect was checked."));
        }
        if let Some(sentence) = about_repairs(report) {
            self.line(sentence);
        }
        self.holds(report);
        if !report.failures.is_empty() {
            self.line(
                format!(
                    "The run is incomplete: stderr has {}.",
                    count(report.failures.len(), "failure")
                )
                .red(),
            );
        }
        if self.was_cut {
            self.line("Long lists were cut; --all shows them whole.");
        }
        self.next_steps(report);
    }

    fn next_steps(&mut self, report: &Report) {
        let steps = next_steps(report);
        if !steps.is_empty() {
            self.line(format_args!("\n{}", "Next:".bold()));
        }
        for NextStep { command, effect } in steps {
            self.line(format_args!("  {}:", printable(&effect)));
            self.line(format_args!("    {}", printable(&command).green()));
        }
    }
}

/// Text that is padded to the width of a platform's column.
fn cell(text: &str, platform: &Platform) -> String {
    let width = platform.to_string().len().max(CELL_WIDTH);
    format!("{text:width$}")
}

/// What `fix` would do, or did.
fn about_repairs(report: &Report) -> Option<String> {
    match report.stage {
        Stage::Scanned => None,
        _ if report.changes.is_empty() => Some("Nothing to change.".to_owned()),
        Stage::Planned => Some("Nothing was written.".to_owned()),
        Stage::Applied => Some(repair_counts(report)),
    }
}

fn repair_counts(report: &Report) -> String {
    let written = report
        .changes
        .iter()
        .filter(|change| change.written.is_some())
        .count();
    let tried = report.changes.iter().filter(|change| change.hold.is_none());
    let failed = tried.count() - written;
    let skipped = report.skipped_states();

    if skipped == 0 {
        format!("{} repaired, {failed} failed.", count(written, "file"))
    } else {
        format!(
            "{} repaired, {} skipped, {failed} failed.",
            count(written, "file"),
            count(skipped, "state")
        )
    }
}
