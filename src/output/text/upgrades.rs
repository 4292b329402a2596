//! The part of the report that says what each upgrade of a provider takes.

use colored::{Color, Colorize};

use super::page::{Page, SHOWN};
use crate::model::upgrade_verdict::Takes;
use crate::model::verdict::RootVerdict;
use crate::output::upgrades::{UpgradeGroup, groups};
use crate::value::words::{count, printable};

impl Page {
    pub(super) fn upgrades(&mut self, roots: &[RootVerdict]) {
        let groups = groups(roots);
        for of_one_provider in groups.chunk_by(|a, b| a.wanted == b.wanted) {
            self.line(format!("the upgrade to {}:", printable(of_one_provider[0].wanted)).bold());
            of_one_provider
                .iter()
                .for_each(|group| self.upgrade_group(group));
        }
        if groups.is_empty() {
            return;
        }

        let unread = roots
            .iter()
            .filter(|root| !root.upgrades.is_empty() && root.state.is_unread_state())
            .count();
        if unread > 0 {
            self.line(format_args!(
                "What the states of {} hold was not read.",
                count(unread, "root")
            ));
        }
        self.line(
            "A schema shows no defaults and no behaviour, so read the first plan after an upgrade.",
        );
        self.line("");
    }

    fn upgrade_group(&mut self, group: &UpgradeGroup) {
        let colour = match group.takes {
            Takes::Nothing | Takes::Pin | Takes::Fix => Color::Green,
            Takes::NotChecked => Color::Yellow,
            Takes::Module | Takes::Person | Takes::AlreadyBroken => Color::Red,
        };
        let acceptance = group
            .acceptance()
            .map(|words| format!(", {words}"))
            .unwrap_or_default();
        let title = format!(
            "{}: {}{acceptance}",
            group.takes.describe(),
            count(group.roots.len(), "root")
        );
        self.line(format_args!("  {}", printable(&title).color(colour)));

        if group.causes.is_empty() {
            return self.list("    ", &group.roots, 3, ToString::to_string);
        }

        let (shown, left_out) = group
            .causes
            .split_at(self.room(group.causes.len(), 2 * SHOWN));
        for (cause, roots) in shown {
            self.line(format_args!(
                "    {}: {}",
                count(roots.len(), "root"),
                printable(cause)
            ));
            self.list("      ", roots, 2, ToString::to_string);
        }
        if !left_out.is_empty() {
            self.line(format_args!(
                "    … and {}",
                count(left_out.len(), "more cause")
            ));
        }
    }
}
