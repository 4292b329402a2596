//! What `fix` is going to do: for each file, how it is now and how it will be.
//!
//! A plan holds no state's bytes, only the addresses that it should end up with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::order::WriteOrder;
use crate::load::Overlay;
use crate::model::Model;
use crate::model::fix::ExecuteBits;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::Snapshot;
use crate::state::difference::Difference;
use crate::value::path::FilePath;
use crate::value::source::Source;

#[derive(Default)]
pub struct Plan {
    pub changes: BTreeMap<FilePath, PlannedChange>,
    /// Which of those files share a fix.
    pub order: WriteOrder,
    /// For each of them, the oldest release that accepts its changes.
    pub needs: BTreeMap<FilePath, Version>,
    /// Those of them that a migration changes.
    pub migrated: BTreeSet<FilePath>,
    /// What the fixes say that the user should know first.
    pub notices: BTreeSet<&'static str>,
}

pub enum PlannedChange {
    Text(TextChange),
    State(StateChange),
    MakeExecutable(ExecuteBits),
}

/// A change to a configuration or lock file.
pub struct TextChange {
    /// Empty if the file is to be created.
    pub before: Arc<Source>,
    pub after: Arc<Source>,
}

pub struct StateChange {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
    /// For each new provider string, where its address came from.
    pub bases: BTreeMap<String, String>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn record_need(&mut self, path: FilePath, since: &Since) {
        let version = since.terraform_or_tofu();
        if self.needs.get(&path).is_none_or(|known| known < version) {
            self.needs.insert(path, version.clone());
        }
    }

    /// The oldest release that accepts all the changes to a root's files, if there are any.
    pub fn needed_by(&self, model: &Model, root: &Root) -> Option<&Version> {
        let states = model.states_of(root).map(|file| &file.path);
        let paths = root.paths_used().into_iter().chain(states);
        paths.filter_map(|path| self.needs.get(path)).max()
    }

    /// The files as they will be, for the loader to lay over the disk.
    pub fn overlay(&self) -> Overlay {
        let mut overlay = Overlay::default();
        for (path, change) in &self.changes {
            let path = path.clone();
            match change {
                PlannedChange::Text(text) => {
                    overlay.texts.insert(path, Arc::clone(&text.after));
                }
                PlannedChange::State(state) => {
                    overlay.states.insert(path, Arc::clone(&state.after));
                }
                PlannedChange::MakeExecutable(_) => {
                    overlay.executables.insert(path);
                }
            }
        }
        overlay
    }

    /// How many of the states that change are files or stdin, and so may be downloads.
    pub fn local_state_count(&self) -> usize {
        self.changes
            .iter()
            .filter(|(path, change)| matches!(change, PlannedChange::State(_)) && !path.is_remote())
            .count()
    }
}

impl StateChange {
    /// False if only the digest that the backend keeps is to change.
    pub fn rewrites(&self) -> bool {
        needs_new_bytes(&self.before, &self.after)
    }
}

/// Whether getting from one to the other means writing the state.
pub fn needs_new_bytes(before: &Snapshot, after: &Snapshot) -> bool {
    if before.document.encoding != after.document.encoding {
        return true;
    }
    match (before.document.state(), after.document.state()) {
        (Some(before), Some(after)) => !Difference::between(before, after).is_empty(),
        _ => false,
    }
}
