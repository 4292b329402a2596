//! Findings that several configuration rules share.

use crate::model::finding::{Finding, Severity};
use crate::model::root::ModuleConstraint;
use crate::value::words::and;

/// Constraints that no version satisfies together, reported at the deepest of them.
pub fn clash(what: &str, terms: &[ModuleConstraint]) -> Option<Finding> {
    let (last, others) = terms.split_last()?;
    let requires =
        |term: &ModuleConstraint| format!("{} requires {}", term.node.path, term.span.text());
    let message = format!(
        "no version of {what} satisfies {}",
        and(terms.iter().map(|term| term.span.text()))
    );
    let finding = Finding::new(Severity::Error, last.span, message).label(requires(last));
    Some(others.iter().fold(finding, |finding, term| {
        finding.related(term.span, requires(term))
    }))
}
