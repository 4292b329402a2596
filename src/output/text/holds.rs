//! The lines at the end of a report that say how many repairs are held, and what lifts each hold.
//!
//! The steps for Terraform 0.11 code come last, since nothing else helps such a root.

use super::page::Page;
use crate::model::hold::HoldKind;
use crate::output::report::Report;
use crate::value::words::count;

const STEPS_FROM_0_11: [&str; 4] = [
    "Apply with Terraform 0.11.15, and run `terraform 0.12checklist`.",
    "Run `terraform init` and `terraform 0.12upgrade` with 0.12.31, in each root and module.",
    "Change the pins to 0.12.31, or to the release that you are moving to.",
    "Scan again. `fix` can then convert the state, as an apply with 0.12.31 would.",
];

impl Page {
    pub(super) fn holds(&mut self, report: &Report) {
        if let Some(held) = held_repairs(report, HoldKind::Other) {
            self.line(format!(
                "{held} held for a reason that --move-pins does not lift; each finding gives it."
            ));
        }

        if let Some(held) = held_repairs(report, HoldKind::NoLock) {
            self.line(format!(
                "{held} held for want of a lock; each finding says how to give one."
            ));
        }

        if let Some(held) = held_repairs(report, HoldKind::Unverified) {
            self.line(format!(
                "{held} held because --verify did not confirm the result; each finding says why."
            ));
        }

        if let Some(held) = held_repairs(report, HoldKind::Pin) {
            self.line(match &report.move_pins_command {
                Some(_) => format!("{held} held by pins."),
                None => format!("{held} held by pins that --move-pins leaves."),
            });
        }

        if let Some(held) = held_repairs(report, HoldKind::ProviderVersion) {
            self.line(format!("{held} held until a root moves to a newer provider; each finding says what that takes."));
        }
        if let Some(held) = held_repairs(report, HoldKind::Terraform011) {
            self.line(format!(
                "{held} held in Terraform 0.11 code, which --move-pins leaves too. Take these steps in order:"
            ));
            for (index, step) in STEPS_FROM_0_11.iter().enumerate() {
                self.line(format!("  {}. {step}", index + 1));
            }
        }
    }
}

/// `1 repair is` or `2 repairs are`, unless none is held in this way.
fn held_repairs(report: &Report, kind: HoldKind) -> Option<String> {
    let holds = report
        .outstanding()
        .iter()
        .filter_map(|finding| finding.hold.as_ref());

    match holds.filter(|hold| hold.kind == kind).count() {
        0 => None,
        1 => Some("1 repair is".to_owned()),
        many => Some(format!("{} are", count(many, "repair"))),
    }
}
