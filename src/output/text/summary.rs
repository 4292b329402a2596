//! The end of the report: the table of platforms, the verdict on each root, and the totals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use colored::{Color, Colorize};

use super::findings::colour;
use super::page::{Page, SHOWN};
use crate::model::finding::Severity;
use crate::model::verdict::{PartVerdict, RootVerdict, Status};
use crate::output::coverage::{COVERED, CoverageRow};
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

    pub(super) fn verdicts(&mut self, roots: &[RootVerdict]) {
        if roots.is_empty() {
            return;
        }

        self.roots_with(Status::Ready, roots, Color::Green, SHOWN);
        self.roots_with(Status::NotChecked, roots, Color::Yellow, SHOWN);
        self.roots_with(Status::Blocked, roots, Color::Red, 4 * SHOWN);
        self.part_totals(roots);
        self.upgrade_routes(roots);
        self.line("");
    }

    fn roots_with(&mut self, status: Status, roots: &[RootVerdict], colour: Color, most: usize) {
        let mut by_standing: BTreeMap<_, Vec<&RootVerdict>> = BTreeMap::new();
        for root in roots.iter().filter(|root| root.status == status) {
            let verified = root.verified.filter(|_| status != Status::Blocked);
            let key = (Reverse(verified), root.standing());
            by_standing.entry(key).or_default().push(root);
        }

        for ((_, standing), mut roots) in by_standing {
            // The list may be cut.
            roots.sort_by_key(|root| root.losses().is_none());
            let title = format!("{standing}: {}", count(roots.len(), "root"));
            self.line(title.bold().color(colour));
            self.list("  ", &roots, most, |root| verdict_line(root));
        }
    }

    /// The lists above may be cut, so where the two verdicts differ they are also counted.
    fn part_totals(&mut self, roots: &[RootVerdict]) {
        let differs = roots
            .iter()
            .any(|root| root.configuration.status != root.state.status && !root.is_narrowed());
        if roots.len() == 1 || !differs {
            return;
        }

        let configurations = roots.iter().map(|root| &root.configuration);
        let states = roots.iter().map(|root| &root.state);
        self.line(format_args!(
            "{} {}",
            "configuration:".bold(),
            count_parts(configurations)
        ));
        self.line(format_args!("{} {}", "state:".bold(), count_parts(states)));
    }

    fn upgrade_routes(&mut self, roots: &[RootVerdict]) {
        let mut by_route: BTreeMap<String, Vec<&RootVerdict>> = BTreeMap::new();
        for root in roots {
            if let Some(route) = root.route() {
                by_route.entry(route).or_default().push(root);
            }
        }

        for (route, roots) in by_route {
            let title = format!("upgrade stops for {}:", count(roots.len(), "root"));
            self.line(format_args!("{} {route}", title.bold()));
            self.list("  ", &roots, 3, |root| root.path.to_string());
        }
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
    }
}

fn verdict_line(root: &RootVerdict) -> String {
    let mut details = Vec::new();
    if root.is_narrowed() && root.status == Status::NotChecked {
        details.push(format!("not seen: {}", root.reason()));
    } else if root.is_narrowed() {
        details.push(root.reason());
    } else if root.status != Status::Ready {
        let (configuration, state) = (root.configuration.describe(), root.state.describe());
        details.push(format!("configuration {configuration}, state {state}"));
    } else if root.excludes_target {
        details.push(root.reason());
    }

    details.extend(root.losses());

    let environments = root.environments.iter();
    let environments = environments.map(|found| format!("{} {}", found.name, found.status.name()));
    if !root.environments.is_empty() {
        details.push(format!("environments: {}", join(environments, ", ")));
    }

    if details.is_empty() {
        return root.path.to_string();
    }
    format!("{}  ({})", root.path, details.join("; "))
}

/// As in "12 ready, 3 blocked".
fn count_parts<'a>(parts: impl Iterator<Item = &'a PartVerdict>) -> String {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for part in parts {
        *counts
            .entry((Reverse(part.status), part.name()))
            .or_default() += 1;
    }
    join(
        counts
            .iter()
            .map(|((_, name), roots)| format!("{roots} {name}")),
        ", ",
    )
}

/// Text that is padded to the width of a platform's column.
fn cell(text: &str, platform: &Platform) -> String {
    let width = platform.to_string().len().max(CELL_WIDTH);
    format!("{text:width$}")
}

/// What `fix` can do, would do, or did.
fn about_repairs(report: &Report) -> Option<String> {
    let command = printable(&report.fix_command);
    if report.stage == Stage::Scanned {
        let fixable = report
            .findings
            .iter()
            .filter(|finding| finding.offered_fix().is_some())
            .count();
        return (fixable > 0).then(|| {
            format!(
                "`{command}` repairs {}; `plan` shows how.",
                count(fixable, "finding")
            )
        });
    }

    if report.changes.is_empty() {
        Some("Nothing to change.".to_owned())
    } else if report.stage == Stage::Planned {
        Some(format!(
            "Nothing was written. `{command}` changes {}.",
            count(report.changes.len(), "file")
        ))
    } else {
        Some(repair_counts(report))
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
