//! Lists the roots that need attention, and counts the others.

use std::collections::{BTreeMap, HashSet};

use super::table::{Table, code};
use crate::model::finding::Severity;
use crate::model::verdict::{RootVerdict, Status};
use crate::output::report::Report;
use crate::value::path::FilePath;
use crate::value::words::{count, join};

/// With `all`, every root is listed.
pub fn render(report: &Report, all: bool) -> String {
    let in_need = in_need_of_attention(report);
    let (mut listed, counted): (Vec<&RootVerdict>, Vec<&RootVerdict>) = report
        .roots
        .iter()
        .partition(|root| all || in_need.contains(&root.path) || root.losses().is_some());
    listed.sort_by_key(|root| root.status);

    roots(&listed).render(all)
        + &environments(&listed).render(all)
        + &count_others(&counted, listed.len())
}

/// The roots that a reported error or warning concerns. A warning that sums up all the unread
/// states or modules does not count, since in a job without credentials that is every root.
fn in_need_of_attention(report: &Report) -> HashSet<&FilePath> {
    let findings = report.findings.iter();
    findings
        .filter(|finding| match finding.severity {
            Severity::Error => true,
            Severity::Warning => finding.summary.is_none(),
            Severity::Note => false,
        })
        .flat_map(|finding| &finding.roots)
        .collect()
}

fn roots(roots: &[&RootVerdict]) -> Table<6> {
    let rows = roots.iter().map(|root| {
        [
            code(root.path.shown()),
            join([root.standing()].into_iter().chain(root.losses()), ", "),
            root.reason(),
            root.route().unwrap_or_default(),
            root.configuration.name().into(),
            root.state.name().into(),
        ]
    });
    Table {
        head: [
            "Root",
            "Status",
            "Blocked by, or not seen",
            "Upgrade stops",
            "Configuration",
            "State",
        ],
        noun: "root",
        rows: rows.collect(),
    }
}

fn environments(roots: &[&RootVerdict]) -> Table<3> {
    let rows = roots.iter().flat_map(|root| {
        root.environments.iter().map(|environment| {
            [
                code(root.path.shown()),
                code(&environment.name),
                environment.status.name().into(),
            ]
        })
    });
    Table {
        head: ["Root", "Environment", "Status"],
        noun: "environment",
        rows: rows.collect(),
    }
}

/// As in "12 other roots: 10 ready; 2 with configuration ready and state not read."
fn count_others(roots: &[&RootVerdict], listed: usize) -> String {
    if roots.is_empty() {
        return String::new();
    }

    let mut by_standing: BTreeMap<(Status, String), usize> = BTreeMap::new();
    for root in roots {
        *by_standing
            .entry((root.status, standing(root)))
            .or_default() += 1;
    }

    let counts = by_standing
        .iter()
        .map(|((_, standing), roots)| format!("{roots} {standing}"));
    let noun = if listed == 0 { "root" } else { "other root" };
    format!("\n{}: {}.\n", count(roots.len(), noun), join(counts, "; "))
}

/// A blocked root is only counted if the baseline hides all its errors.
fn standing(root: &RootVerdict) -> String {
    match root.status {
        Status::Blocked => "blocked by errors that the baseline accepts".to_owned(),
        Status::NotChecked if root.binary.is_none() && !root.is_narrowed() => format!(
            "with configuration {} and state {}",
            root.configuration.name(),
            root.state.name()
        ),
        Status::NotChecked | Status::Ready => root.standing(),
    }
}
