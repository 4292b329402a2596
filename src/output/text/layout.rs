//! The order of the parts of a text report. It ends with the verdicts and the next steps, which a terminal leaves in view.

use super::page::Page;
use crate::output::report::{Report, Stage};

/// The plan alone, as `fix` shows it before it asks.
pub fn plan(report: &Report, show_long_lists: bool) -> String {
    let mut page = Page::new(show_long_lists);
    for change in &report.changes {
        page.diff(&change.description);
        page.line("");
    }
    page.text
}

/// The whole report.
pub fn render(report: &Report, show_long_lists: bool) -> String {
    let mut page = Page::new(show_long_lists);
    for change in &report.changes {
        if report.stage == Stage::Applied {
            page.outcome(change);
        } else {
            page.diff(&change.description);
            page.terraform_commands(&change.description);
        }
        page.line("");
    }

    page.findings(report);
    page.coverage(&report.coverage);
    page.verdicts(report);
    page.upgrades(&report.roots);
    page.closing(report);
    page.text
}
