//! Keeps a root with environments that nobody named from being ready, and their states from being written.
//!
//! Such a state may still have been read: because the last `init` pointed at it, or because it is a
//! file that lies among the inputs.

use std::collections::HashSet;

use super::inputs::Found;
use super::loader::Loader;
use super::state_reader::Expectation;
use crate::config::backend::{self, BackendConfig};
use crate::model::Model;
use crate::model::root::Root;
use crate::value::path::FilePath;
use crate::value::words::count;

impl Loader<'_> {
    pub fn mark_unnamed_environments(&self, model: &mut Model, found: &Found) {
        let mut unnamed = HashSet::new();
        let mut named = HashSet::new();

        for root in &model.roots {
            let own = model
                .states_of(root)
                .filter(|file| file.workspace.is_some());
            let own = own.map(|file| file.path.clone());

            if root.unread_environments.is_empty() || self.names_an_environment(root) {
                named.extend(own);
            } else {
                unnamed.extend(own.filter(FilePath::is_remote));
            }
            unnamed.extend(self.files_of_unread_environments(root));
        }

        unnamed.retain(|path| {
            !named.contains(path) && found.states.get(path) != Some(&Expectation::Named)
        });
        model.unnamed_states = unnamed;

        for root in &mut model.roots {
            if let Some(reason) = why_not_all_read(&root.unread_environments) {
                root.state_not_read = Some(reason);
            }
        }
    }

    fn names_an_environment(&self, root: &Root) -> bool {
        !root.environments.is_empty() || !self.options.backend_config.is_empty()
    }

    /// The local states that the unread files point at. One that does not parse is no failure here.
    fn files_of_unread_environments(&self, root: &Root) -> Vec<FilePath> {
        if !root.backend.as_ref().is_some_and(BackendConfig::is_local) {
            return Vec::new();
        }

        root.unread_environments
            .iter()
            .filter_map(|file| backend::parse_arguments(&self.files.disk.read(file).ok()?).ok())
            .filter_map(|arguments| self.backend_with(root, arguments, &[]))
            .flat_map(|backend| self.local_states(root, Some(&backend)).found)
            .map(|state| state.path)
            .collect()
    }
}

fn why_not_all_read(files: &[FilePath]) -> Option<String> {
    let (first, others) = files.split_first()?;

    Some(match others.len() {
        0 => format!("{first} describes an environment that was not named"),
        more => format!(
            "{first} and {} describe environments that were not named",
            count(more, "other file")
        ),
    })
}
