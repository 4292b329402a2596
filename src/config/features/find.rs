//! Runs the searches that suit each kind of file.

use std::sync::Arc;

use super::expressions::{FileKind, FoundInExpressions};
use super::feature_use::FeatureUse;
use super::{forms, old_blocks, schema};
use crate::config::walk::{Observer, walk_body, walk_template};
use crate::syntax::native;
use crate::syntax::view::Body;
use crate::value::source::Source;

/// `other` shares the walk through the expressions, and is handed back.
pub fn in_configuration<'a, O: Observer>(
    source: &'a Arc<Source>,
    body: Body,
    other: O,
) -> (FoundInExpressions<'a>, O) {
    let mut observers = (
        FoundInExpressions::new(source, FileKind::Configuration),
        other,
    );
    walk_body(body, &mut observers);

    let uses = &mut observers.0.uses;
    uses.extend(schema::find(source, body, "config"));
    uses.extend(old_blocks::find(source, body));
    uses.extend(forms::in_configuration(source, body));
    observers
}

pub fn in_test(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    let mut found = FoundInExpressions::new(source, FileKind::Test);
    walk_body(body, &mut found);

    found.uses.extend(schema::find(source, body, "test"));
    found.uses.extend(forms::in_test(source, body));
    found.uses
}

/// Searches a file that `templatefile()` reads. Nothing is found in one that does not parse.
pub fn in_template(source: &Arc<Source>) -> Vec<FeatureUse> {
    let mut found = FoundInExpressions::new(source, FileKind::Template);
    if let Some(template) = native::parse_template(&source.text) {
        walk_template(&template, &mut found);
    }
    found.uses
}
