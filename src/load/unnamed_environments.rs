//! Keeps a root with environments that nobody named from being ready, and their states from being written.
//!
//! Such a state may still have been read: because the last `init` pointed at it, or because it is a
//! file that lies among the inputs.

use std::collections::HashSet;

use super::backend::{BackendSources, MissingFile};
use super::inputs::Found;
use super::loader::Loader;
use super::state_reader::Expectation;
use crate::config::backend::BackendConfig;
use crate::known::backends::place_names;
use crate::model::root::{OTHER_STATES, Root};
use crate::model::stored::StateFile;
use crate::model::{Failure, Model};
use crate::value::path::FilePath;
use crate::value::words::count;

const ONLY_LAST_INIT: &str = "only the last `init` says where its state is, so it may have others; name them with \
    --environments or --backend-config";

impl Loader<'_> {
    pub fn mark_unnamed_environments(&self, model: &mut Model, found: &Found) {
        let mut unnamed = HashSet::new();
        let mut named = HashSet::new();
        let mut of_unread_files = HashSet::new();

        let idle_patterns = self.idle_patterns(&model.roots);
        for pattern in &idle_patterns {
            model.failures.push(Failure {
                path: "--environments".into(),
                message: format!("`{pattern}` matches no file of any root; a pattern counts from each root's folder"),
            });
        }

        for root in &model.roots {
            let (own, beside): (Vec<&StateFile>, _) = model
                .states_of(root)
                .partition(|file| file.workspace.is_some());
            let own = own.into_iter().map(|file| file.path.clone());

            if !root.environments.is_empty() {
                named.extend(own);
                unnamed.extend(beside.into_iter().map(|file| file.path.clone()));
            } else if !idle_patterns.is_empty() {
                unnamed.extend(own.chain(beside.into_iter().map(|file| file.path.clone())));
            } else if self.is_environment_left_open(root) {
                unnamed.extend(own.filter(FilePath::is_remote));
            } else {
                named.extend(own);
            }
            of_unread_files.extend(self.files_of_unread_environments(root));
        }

        for file in &mut model.states {
            file.is_stray &= !of_unread_files.contains(&file.path);
        }
        unnamed.extend(of_unread_files);

        unnamed.retain(|path| {
            !named.contains(path) && found.states.get(path) != Some(&Expectation::Named)
        });
        model.unnamed_states = unnamed;

        for root in &mut model.roots {
            if let Some(reason) = why_not_all_read(&root.unread_environments) {
                root.state_not_read = Some(reason);
            } else if root.may_have_other_states && root.state_not_read.is_none() {
                if self.rests_on_last_init(root) {
                    root.state_not_read = Some(ONLY_LAST_INIT.to_owned());
                } else if root.states.is_empty() {
                    root.state_not_read = Some(OTHER_STATES.to_owned());
                }
            }
        }
    }

    /// Whether a root seems to have environments, and nothing in this run says which one is meant.
    fn is_environment_left_open(&self, root: &Root) -> bool {
        let Some(written) = BackendSources::of(root).as_written() else {
            return false;
        };

        let rests_on_last_init = self.rests_on_last_init(root);
        if root.unread_environments.is_empty() {
            return rests_on_last_init && !self.options.environments.is_empty();
        }
        rests_on_last_init || !self.flags_name_a_state(root, &written)
    }

    /// Whether only the backend pointer in `.terraform` says where the state is.
    fn rests_on_last_init(&self, root: &Root) -> bool {
        let sources = BackendSources::of(root);
        let (Some(mut given), Some(used)) = (sources.as_written(), &root.backend) else {
            return false;
        };

        let from_flags = self.arguments_from_flags(&sources, &given, MissingFile::IsPassedOver);
        given.arguments.extend(from_flags);

        let places = place_names(&used.kind);
        places.iter().any(|name| given.get(name) != used.get(name))
    }

    /// The local states that the unread files point at.
    fn files_of_unread_environments(&self, root: &Root) -> Vec<FilePath> {
        if !root.backend.as_ref().is_some_and(BackendConfig::is_local) {
            return Vec::new();
        }

        root.unread_environments
            .iter()
            .filter_map(|file| self.peek_arguments(file))
            .filter_map(|arguments| self.backend_with(root, arguments, &[]))
            .flat_map(|backend| self.local_states(root, Some(&backend)).found)
            .map(|state| state.path)
            .collect()
    }
}

fn why_not_all_read(files: &[FilePath]) -> Option<String> {
    let (first, others) = files.split_first()?;

    Some(match others.len() {
        0 => format!("{first} describes an environment that --environments did not name"),
        1 => format!(
            "{first} and {} describe environments that --environments did not name",
            others[0]
        ),
        more => format!(
            "{first} and {} describe environments that --environments did not name",
            count(more, "other file")
        ),
    })
}
