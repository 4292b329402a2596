//! The report for people: changes, findings, the overview and the totals.

mod changes;
mod findings;
mod summary;

use std::fmt::{Display, Write};

pub use self::summary::totals;
use super::report::{Report, Stage};
use crate::model::finding::AffectedResource;
use crate::value::words::{count, printable};

/// How many items of a list are shown without `--all`.
const SHOWN: usize = 5;

struct Page {
    text: String,
    all: bool,
    /// Whether anything was left out.
    was_cut: bool,
}

impl Page {
    fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{line}").expect("writing to a string cannot fail");
    }

    /// How many of `length` items to show, if `most` are usual. One more is shorter than saying so.
    fn room(&mut self, length: usize, most: usize) -> usize {
        let is_cut = !self.all && length > most + 1;
        self.was_cut |= is_cut;
        if is_cut { most } else { length }
    }

    fn list<T>(&mut self, indent: &str, items: &[T], most: usize, show: impl Fn(&T) -> String) {
        let room = self.room(items.len(), most);
        items[..room]
            .iter()
            .for_each(|item| self.line(format_args!("{indent}{}", printable(&show(item)))));
        if room < items.len() {
            self.line(format_args!("{indent}… and {} more", items.len() - room));
        }
    }

    /// Entries with no instances come first: no other tool shows them.
    fn resources(&mut self, indent: &str, resources: &[AffectedResource]) {
        let mut resources: Vec<&AffectedResource> = resources.iter().collect();
        resources.sort_by_key(|resource| resource.instances > 0);
        self.list(indent, &resources, 2 * SHOWN, |resource| {
            match resource.instances {
                0 => format!("{} (no instances)", resource.address),
                1 => resource.address.clone(),
                many => format!("{} ({})", resource.address, count(many, "instance")),
            }
        });
    }
}

/// The plan alone, as `fix` shows it before it asks.
pub fn plan(report: &Report, all: bool) -> String {
    let mut page = Page {
        text: String::new(),
        all,
        was_cut: false,
    };
    report
        .changes
        .iter()
        .for_each(|change| page.planned(change, false));
    page.text
}

pub fn render(report: &Report, all: bool) -> String {
    let mut page = Page {
        text: String::new(),
        all,
        was_cut: false,
    };
    for change in &report.changes {
        match report.stage {
            Stage::Applied => page.applied(change),
            Stage::Scanned | Stage::Planned => page.planned(change, true),
        }
    }
    page.findings(report.outstanding());
    page.coverage(&report.coverage);
    page.overview(report);
    page.closing(report);
    page.text
}
