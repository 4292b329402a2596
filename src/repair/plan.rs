//! What `fix` is going to do: for each file, how it is now and how it will be.
//!
//! A plan holds no state's bytes, only the addresses that it should end up with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::order::WriteOrder;
use super::state_edits::{edit_snapshot, record_bases};
use crate::load::Overlay;
use crate::model::Model;
use crate::model::fix::ExecuteBits;
use crate::model::fix::StateEdit;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::Snapshot;
use crate::model::stored::StateFile;
use crate::state::difference::Difference;
use crate::value::path::FilePath;
use crate::value::source::Encoding;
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
    pub notices: BTreeSet<String>,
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
    /// What leads from `before` to `after`.
    pub edits: Vec<StateEdit>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Returns whether that changes the plan.
    pub fn change_text(&mut self, text: TextChange) -> bool {
        if text.is_unchanged() {
            return false;
        }

        // In a later round `text.before` is an earlier round's result, not what is on disk.
        match self.changes.get_mut(&text.before.path) {
            Some(PlannedChange::Text(planned)) => planned.after = text.after,
            _ => {
                let path = text.before.path.clone();
                self.changes.insert(path, PlannedChange::Text(text));
            }
        }
        true
    }

    /// Returns whether that changes the plan.
    pub fn change_state(&mut self, file: &StateFile, edits: &[&StateEdit]) -> bool {
        let mut after = Snapshot::clone(&file.snapshot);
        for edit in edits {
            edit_snapshot(&mut after, edit);
        }

        if needs_new_bytes(&file.snapshot, &after) {
            // Terraform reads no other encoding, so any rewrite also converts.
            after.document.encoding = Encoding::Utf8;
        } else if !edits
            .iter()
            .any(|edit| matches!(edit, StateEdit::Digest | StateEdit::DropDigest))
        {
            return false;
        }

        let after = Arc::new(after);
        let mut change = match self.changes.remove(&file.path) {
            Some(PlannedChange::State(earlier)) => StateChange { after, ..earlier },
            _ => StateChange {
                before: Arc::clone(&file.snapshot),
                after,
                bases: BTreeMap::new(),
                edits: Vec::new(),
            },
        };
        for &edit in edits {
            record_bases(&mut change.bases, edit);
            change.edits.push(edit.clone());
        }

        let path = file.path.clone();
        self.changes.insert(path, PlannedChange::State(change));
        true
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

impl TextChange {
    pub fn is_unchanged(&self) -> bool {
        self.before.bytes() == self.after.bytes()
    }
}

impl StateChange {
    /// False if only the digest that the backend keeps is to change.
    pub fn rewrites(&self) -> bool {
        needs_new_bytes(&self.before, &self.after)
    }
}

/// Whether getting from one to the other means writing the state.
fn needs_new_bytes(before: &Snapshot, after: &Snapshot) -> bool {
    if before.document.encoding != after.document.encoding
        || before.document.times_mended != after.document.times_mended
    {
        return true;
    }
    match (before.document.state(), after.document.state()) {
        (Some(before), Some(after)) => !Difference::between(before, after).is_empty(),
        _ => false,
    }
}
