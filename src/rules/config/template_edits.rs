//! Decides whether a file that `templatefile()` reads may be edited.
//!
//! Rewriting a call in it leaves the rendered text as it was. But whatever reads the file as it is,
//! such as `file()` or `filemd5()`, would get another value and change the plan.

use crate::config::file::ConfigFile;
use crate::model::Model;
use crate::model::hold::Hold;
use crate::value::path::FilePath;

/// A hold if some configuration names the template other than in a call of `templatefile()`.
pub fn hold(model: &Model, template: &FilePath) -> Option<Hold> {
    let nodes = model.roots.iter().flat_map(|root| &root.tree.nodes);
    let other_reader = nodes
        .flat_map(|node| &node.module.files)
        .find(|file| names_otherwise(file, template.name()))?;

    let reason = "something else may read the template, and would then plan a change";
    Some(Hold::because(reason).at(&other_reader.source.path))
}

fn names_otherwise(file: &ConfigFile, name: &str) -> bool {
    let calls = file.template_calls.iter();
    let in_calls = calls
        .filter(|call| call.path.rsplit('/').next() == Some(name))
        .count();

    let text = &file.source.text;
    let ends_of_paths = text.match_indices(name).filter(|(at, _)| {
        text[..*at].ends_with(['/', '"']) && text[at + name.len()..].starts_with(['"', '\\'])
    });
    ends_of_paths.count() > in_calls
}
