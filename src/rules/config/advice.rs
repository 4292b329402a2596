//! The finding for version constraints that contradict each other, which the rules for providers
//! and for `required_version` share.

use crate::model::finding::{Finding, Severity};
use crate::model::root::ModuleConstraint;
use crate::value::words::and;

/// Reports that no version of `subject` satisfies all of `constraints` together.
///
/// The finding stands at the last of them, which is the deepest in the module tree. The others are
/// its related locations.
pub fn report_conflict(subject: &str, constraints: &[ModuleConstraint]) -> Option<Finding> {
    let (deepest, others) = constraints.split_last()?;

    let texts = constraints.iter().map(|constraint| constraint.span.text());
    let message = format!("no version of {subject} satisfies {}", and(texts));
    let mut finding = Finding::new(Severity::Error, deepest.span, message).label(describe(deepest));

    for other in others {
        finding = finding.related(other.span, describe(other));
    }
    Some(finding)
}

/// Says which module requires what.
fn describe(constraint: &ModuleConstraint) -> String {
    let module = &constraint.node.path;
    format!("{module} requires {}", constraint.span.text())
}
