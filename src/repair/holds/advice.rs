//! Puts into each finding's words what `fix` will do about it.

use crate::model::finding::Finding;
use crate::model::hold::{Hold, HoldKind};
use crate::model::policy::Policy;

/// The findings as they are reported.
pub fn with_advice(findings: &[Finding], policy: &Policy) -> Vec<Finding> {
    let fix_command = policy.fix_command(&[]);

    let mut advised = Vec::new();
    for mut finding in findings.iter().cloned() {
        if let Some(hold) = finding.hold.clone() {
            finding = explain(finding, hold, policy);
        } else if finding.fix.is_some() {
            finding.help += "; `fix` can do this";
            finding.commands = vec![fix_command.clone()];
        }
        advised.push(finding);
    }
    advised
}

fn explain(finding: Finding, hold: Hold, policy: &Policy) -> Finding {
    let way_out = if hold.kind == HoldKind::Pin && !policy.move_pins {
        "; --move-pins moves the pin and repairs this together"
    } else {
        ""
    };
    let finding = finding.note(format!(
        "the repair is held, because {}{way_out}",
        hold.reason
    ));

    match hold.place {
        Some(place) if place.to_string() != finding.location.to_string() => {
            finding.related(place, "this holds the repair")
        }
        _ => finding,
    }
}
