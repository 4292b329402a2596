//! The end of the report: platforms, roots and totals.

use std::collections::BTreeMap;

use colored::Colorize;

use super::findings::colour;
use super::{Page, SHOWN};
use crate::model::finding::Severity;
use crate::output::overview::{CoverageRow, RootStatus, Status};
use crate::output::report::{Report, Stage, tally};
use crate::value::words::{and, count, join, printable};

/// What was looked at and what was found, in one sentence.
pub fn totals(report: &Report) -> String {
    let findings = report.outstanding();
    let found = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| count(tally(findings, severity), severity.name()));
    let seen = and([
        count(report.roots.len(), "root"),
        count(report.states, "state"),
        count(report.lock_files, "lock file"),
    ]);
    let against = if report.targets.is_empty() {
        String::new()
    } else {
        format!(" against {}", and(&report.targets))
    };
    let tense = match report.stage {
        _ if report.changes.is_empty() => "",
        Stage::Planned => " would remain",
        Stage::Scanned | Stage::Applied => " remain",
    };
    let hidden = if report.baselined == 0 {
        String::new()
    } else {
        format!(" The baseline hides {} more.", report.baselined)
    };
    format!("Checked {seen}{against}: {}{tense}.{hidden}", and(found))
}

impl Page {
    pub(super) fn coverage(&mut self, rows: &[CoverageRow]) {
        let Some(first) = rows.first() else { return };
        let width = rows
            .iter()
            .map(|row| row.release.chars().count())
            .max()
            .unwrap_or(0);
        let cell = |text: String, platform: &dyn ToString| {
            format!("{text:width$}", width = platform.to_string().len().max(9))
        };
        let head = join(
            first
                .cells
                .iter()
                .map(|(platform, _)| cell(platform.to_string(), platform)),
            "  ",
        );
        self.line(format!("{:width$}  {head}  lock files", "provider").bold());
        let mut rows: Vec<&CoverageRow> = rows.iter().collect();
        rows.sort_by_key(|row| row.cells.iter().all(|(_, word)| *word == "ok"));
        self.list("", &rows, 4 * SHOWN, |row| {
            let cells = row
                .cells
                .iter()
                .map(|(platform, word)| cell((*word).to_owned(), platform));
            format!(
                "{:width$}  {}  {}",
                row.release,
                join(cells, "  "),
                row.lock_files
            )
        });
        self.line("");
    }

    pub(super) fn overview(&mut self, report: &Report) {
        if report.roots.is_empty() {
            return;
        }
        for status in [Status::Ready, Status::NotChecked, Status::Blocked] {
            let roots: Vec<&RootStatus> = report
                .roots
                .iter()
                .filter(|root| root.status == status)
                .collect();
            let title = format!("{}: {}", status.name(), count(roots.len(), "root")).bold();
            match status {
                _ if roots.is_empty() => continue,
                Status::Ready => self.line(title.green()),
                Status::NotChecked => self.line(title.yellow()),
                Status::Blocked => self.line(title.red()),
            }
            self.list(
                "  ",
                &roots,
                if status == Status::Blocked {
                    4 * SHOWN
                } else {
                    SHOWN
                },
                |root| match status {
                    Status::Ready => root.path.to_string(),
                    Status::NotChecked => format!("{}  (not seen: {})", root.path, root.reason()),
                    Status::Blocked => format!("{}  ({})", root.path, root.reason()),
                },
            );
        }
        let mut routes: BTreeMap<String, Vec<&RootStatus>> = BTreeMap::new();
        report
            .roots
            .iter()
            .filter_map(|root| Some((root.route()?, root)))
            .for_each(|(route, root)| routes.entry(route).or_default().push(root));
        for (route, roots) in routes {
            self.line(format_args!(
                "{} {route}",
                format!("upgrade stops for {}:", count(roots.len(), "root")).bold()
            ));
            self.list("  ", &roots, 3, |root| root.path.to_string());
        }
        self.line("");
    }

    pub(super) fn closing(&mut self, report: &Report) {
        let findings = report.outstanding();
        let worst = findings
            .iter()
            .map(|finding| finding.severity)
            .max()
            .filter(|worst| *worst > Severity::Note);
        self.line(
            totals(report)
                .color(worst.map_or(colored::Color::Green, colour))
                .bold(),
        );
        let (files, command) = (
            count(report.changes.len(), "file"),
            printable(&report.fix_command),
        );
        let fixable = findings
            .iter()
            .filter(|finding| finding.fix.is_some())
            .count();
        let written = report
            .changes
            .iter()
            .filter(|change| change.applied)
            .count();
        match report.stage {
            Stage::Scanned if fixable > 0 => self.line(format_args!(
                "`{command}` repairs {}; `plan` shows how.",
                count(fixable, "finding")
            )),
            Stage::Scanned => {}
            _ if report.changes.is_empty() => self.line("Nothing to change."),
            Stage::Planned => self.line(format_args!(
                "Nothing was written. `{command}` changes {files}."
            )),
            Stage::Applied => {
                let skipped = report.states
                    - report
                        .changes
                        .iter()
                        .filter(|change| change.is_state)
                        .count();
                let left = if skipped == 0 {
                    String::new()
                } else {
                    format!(", {} skipped", count(skipped, "state"))
                };
                self.line(format_args!(
                    "{} repaired{left}, {} failed.",
                    count(written, "file"),
                    report.changes.len() - written
                ));
            }
        }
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
    }
}
