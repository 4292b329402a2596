//! Moves the `version` of a `provider` block into the module's `required_providers`.
//!
//! The constraint is added in its new place before it is deleted from the old, and its comments go
//! with it.

use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::config::file::{ConfigFile, WrittenConstraint};
use crate::config::module::Module;
use crate::known;
use crate::model::fix::{Fix, Step};
use crate::model::since::Since;
use crate::syntax::comments::Commented;
use crate::value::edit::Edit;
use crate::value::source::Span;

/// Whether the `version` of a provider block in `file` can safely move to `required_providers`.
pub fn can_move(module: &Module, file: &ConfigFile, local_name: &str) -> bool {
    let are_plain_strings = module.providers[local_name]
        .constraints()
        .all(|written| written.value.is_ok() && written.span.text().starts_with('"'));
    let has_override_files = module.files.iter().any(|file| file.is_override);

    are_plain_strings
        && !has_override_files
        && !file.is_json()
        && !file.is_link
        && declare::is_possible(module, local_name)
}

/// The fix that adds `version` to `required_providers`, and deletes the `argument` that held it.
/// None if its comments could not follow.
pub fn fix(
    module: &Arc<Module>,
    local_name: &str,
    argument: &Span,
    version: &WrittenConstraint,
) -> Option<Fix> {
    let written = Commented::find(&argument.source, argument.range.start, &version.span.range);
    if !written.can_move() {
        return None;
    }

    let is_new_entry = module.providers[local_name].requirement.is_none();
    let is_hashicorps =
        known::providers::named(local_name).is_some_and(|known| known.is_hashicorps());
    let declare = Step::Declare {
        module: Arc::clone(module),
        name: local_name.to_owned(),
        declaration: Declaration {
            source: (is_new_entry && is_hashicorps).then(|| format!("hashicorp/{local_name}")),
            versions: vec![version.span.text().trim_matches('"').to_owned()],
            comments: written.comments,
        },
    };

    let delete = Step::Edit {
        source: Arc::clone(&argument.source),
        edits: vec![Edit::delete(written.removal)],
    };

    Some(Fix::of_steps(
        vec![declare, delete],
        Since::PROVIDER_OBJECTS,
    ))
}
