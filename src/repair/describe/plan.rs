//! Describes each change of a plan.

use std::collections::{HashMap, HashSet};

use super::description::Description;
use super::{state, text};
use crate::config::pins::VERSION_FILES;
use crate::model::fix::ExecuteBits;
use crate::model::stored::StateFile;
use crate::repair::plan::{Plan, PlannedChange};
use crate::rules::Context;
use crate::value::path::FilePath;

/// The changes in the order of their shown paths. `cx` has the model that the plan was made from.
pub fn describe(cx: &Context, plan: &Plan) -> Vec<Description> {
    let lock_files: HashSet<&FilePath> = cx
        .model
        .locks
        .iter()
        .map(|lock| &lock.file.source.path)
        .collect();

    let nodes = cx.model.roots.iter().flat_map(|root| &root.tree.nodes);
    let templates: HashSet<&FilePath> = nodes
        .flat_map(|node| &node.template_features)
        .map(|found| &found.span.source.path)
        .collect();

    // Several roots may share one state, and then the first speaks for it.
    let mut states: HashMap<&FilePath, &StateFile> = HashMap::new();
    for file in &cx.model.states {
        states.entry(&file.path).or_insert(file);
    }

    let mut descriptions: Vec<Description> = plan
        .changes
        .iter()
        .map(|(path, change)| match change {
            PlannedChange::State(change) => state::describe(cx, states[path], change),
            PlannedChange::Text(change) if lock_files.contains(path) => {
                text::describe_lock_file(change)
            }
            PlannedChange::Text(change) if VERSION_FILES.contains(&path.name()) => {
                text::describe_version_file(change)
            }
            PlannedChange::Text(change) if templates.contains(path) => {
                text::describe_template(change)
            }
            PlannedChange::Text(change) if plan.migrated.contains(path) => {
                text::describe_migration(change)
            }
            PlannedChange::Text(change) => text::describe_configuration(change),
            PlannedChange::MakeExecutable(bits) => describe_executable(path, *bits),
        })
        .collect();
    descriptions.sort_by(|a, b| a.path.shown().cmp(b.path.shown()));
    descriptions
}

fn describe_executable(path: &FilePath, bits: ExecuteBits) -> Description {
    let place = if bits.in_git_index {
        ", also in git's index, for you to commit"
    } else {
        ""
    };
    Description {
        notes: vec![format!("becomes executable{place}")],
        ..Description::new(path)
    }
}
