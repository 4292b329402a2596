//! Judges the modules that a root would call if the variables in their sources kept their defaults.
//!
//! A run may override a default, so what is found there is only ever a warning.

use crate::load::{Session, Variant};
use crate::model::Model;
use crate::model::finding::{Finding, Severity};
use crate::model::tree::GapKind;
use crate::rules;
use crate::value::path::FilePath;

/// The errors that the defaults would add to the `known` findings, as warnings.
pub fn warnings(session: &Session, model: &Model, known: &[Finding]) -> Vec<Finding> {
    let dirs: Vec<FilePath> = model
        .roots
        .iter()
        .filter(|root| root.in_scope && root.tree.has_gap(GapKind::KnownByDefault))
        .map(|root| root.dir.clone())
        .collect();
    if dirs.is_empty() {
        return Vec::new();
    }

    let trial = session.load_variant(&dirs, Variant::WithDefaults);
    rules::run(&trial, session.policy)
        .into_iter()
        .filter(|finding| finding.severity == Severity::Error)
        .filter(|finding| !known.iter().any(|other| other.has_same_cause(finding)))
        .map(as_warning)
        .collect()
}

fn as_warning(error: Finding) -> Finding {
    let warning = Finding {
        severity: Severity::Warning,
        fix: None,
        hold: None,
        stops: Vec::new(),
        ..error
    };
    warning.note(
        "this holds only while the variables in a module's source or version have their defaults",
    )
}
