//! Runs the searches that suit each kind of file.

use std::sync::Arc;

use super::expressions::{self, FileKind, FoundInExpressions};
use super::feature_use::FeatureUse;
use super::{forms, old_blocks, schema};
use crate::syntax::native;
use crate::syntax::view::Body;
use crate::value::source::Source;

pub fn in_configuration(source: &Arc<Source>, body: Body) -> FoundInExpressions {
    let mut found = expressions::in_body(source, body, FileKind::Configuration);
    found.uses.extend(schema::find(source, body, "config"));
    found.uses.extend(old_blocks::find(source, body));
    found.uses.extend(forms::in_configuration(source, body));
    found
}

pub fn in_test(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    let mut uses = expressions::in_body(source, body, FileKind::Test).uses;
    uses.extend(schema::find(source, body, "test"));
    uses.extend(forms::in_test(source, body));
    uses
}

/// Searches a file that `templatefile()` reads. Nothing is found in one that does not parse.
pub fn in_template(source: &Arc<Source>) -> Vec<FeatureUse> {
    match native::parse_template(&source.text) {
        Some(template) => expressions::in_template(source, &template),
        None => Vec::new(),
    }
}
