//! Finds the states of each root, and the loose ones that belong to none, and adds them to the model.
//!
//! A root whose state could not be read, or was left out, is told so and is then never called ready.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::inputs::Found;
use super::loader::Loader;
use super::local_states::{LocalState, LocalStates};
use super::state_outcome::{Reading, add_reading};
use super::state_reader::{Expectation, WantedState};
use super::var_file::selected_workspace;
use crate::config::backend::BackendConfig;
use crate::config::names::RECOVERY_STATE;
use crate::io::progress;
use crate::model::root::Root;
use crate::model::scope::PathKind;
use crate::model::whereabouts::ErroredState;
use crate::model::{Model, resolve};
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// How far above a state its root can be: `ROOT/terraform.tfstate.d/WORKSPACE/terraform.tfstate`.
const OWNER_DEPTH: usize = 3;

impl Loader<'_> {
    pub fn add_states(&self, model: &mut Model, found: &Found) {
        let config_root = self
            .options
            .config_dir
            .as_ref()
            .map(|dir| self.root_for_context(model, dir));
        self.add_state_owners(model, found);
        self.add_lock_owners(model, found);
        self.add_environments(&mut model.roots);

        let mut wanted = self.local_states_of_roots(model, found);
        wanted.extend(self.remote_states_of_roots(model));
        share_among_environments(model, &mut wanted);

        let owned: HashSet<FilePath> = wanted.iter().map(|state| state.path.clone()).collect();
        let loose = self.loose_states(model, found, &owned, config_root);
        // A state at a URL may be one of a root's own too.
        wanted.extend(
            loose
                .into_iter()
                .filter(|state| !owned.contains(&state.path)),
        );

        wanted.extend(self.errored_states_in_caches(model, found));

        // A state that is not an input itself only matters if its root or a lock file is judged.
        if found.locks.is_empty() {
            wanted.retain(|state| {
                state.in_scope || model.root(state.root).is_some_and(|root| root.in_scope)
            });
        }

        let readings = self.read_all(&wanted);
        for (state, reading) in wanted.into_iter().zip(readings) {
            add_reading(model, state, reading);
        }
        self.mark_strays(model, found);
        add_errored_states(model);
        self.mark_unnamed_environments(model, found);
        self.look_up_legacy_names(model);
    }

    /// The search of the inputs does not enter Terragrunt's caches.
    fn errored_states_in_caches(&self, model: &Model, found: &Found) -> Vec<WantedState> {
        let roots = model.roots.iter().filter(|root| root.in_scope);
        roots
            .flat_map(|root| &root.cache_copies)
            .filter_map(|copy| self.files.folder(copy).file(RECOVERY_STATE))
            .filter(|path| !found.states.contains_key(path))
            .map(|path| WantedState {
                path,
                remote: None,
                expectation: Expectation::Likely,
                environment: None,
                if_refused: None,
                root: None,
                workspace: None,
                in_scope: true,
            })
            .collect()
    }

    /// A state that the user named, or gave a root, is taken to be a download of one that is in use.
    fn mark_strays(&self, model: &mut Model, found: &Found) {
        for file in model
            .states
            .iter_mut()
            .filter(|file| file.workspace.is_none())
        {
            let is_beside_root = file.root.is_some() && self.options.config_dir.is_none();
            let is_errored = file.path.name() == RECOVERY_STATE && !file.path.is_remote();
            file.is_stray = match found.states.get(&file.path) {
                Some(expectation) => {
                    *expectation == Expectation::Likely && (is_beside_root || is_errored)
                }
                None => is_errored,
            };
        }
    }

    /// A state that was given by name is judged with its root, even if that is not an input.
    fn add_state_owners(&self, model: &mut Model, found: &Found) {
        if found.states.is_empty() {
            return;
        }

        let owned: HashSet<FilePath> = model
            .roots
            .iter()
            .flat_map(|root| self.local_states(root, root.backend.as_ref()).found)
            .map(|state| state.path)
            .collect();
        for path in found.states.keys().filter(|path| !owned.contains(path)) {
            if let Some(owner) = self.find_owner(model, path) {
                model.roots.push(owner);
            }
        }
    }

    /// The root above `path` whose local backend reads that file, unless the model has it already.
    fn find_owner(&self, model: &Model, path: &FilePath) -> Option<Root> {
        for dir in path.on_disk()?.ancestors().skip(1).take(OWNER_DEPTH) {
            let Some(dir) = self.folder_with_configuration(dir) else {
                continue;
            };
            if model.roots.iter().any(|root| root.dir == dir) {
                continue;
            }

            let root = self.read_root(&dir);
            if self
                .local_states(&root, root.backend.as_ref())
                .found
                .iter()
                .any(|state| state.path == *path)
            {
                return self.read_roots(&[dir]).pop();
            }
        }
        None
    }

    fn local_states_of_roots(&self, model: &mut Model, found: &Found) -> Vec<WantedState> {
        let mut wanted = Vec::new();
        for (index, root) in model.roots.iter_mut().enumerate() {
            for (environment, states) in self.local_states_by_environment(root) {
                if let Some(reason) = states.not_read {
                    root.miss_state(environment, reason);
                }
                for local in states.found {
                    let state = self.wanted_local_state(local, index, root, found);
                    if root.in_scope && !state.in_scope {
                        root.miss_state(environment, format!("{} was left out", state.path));
                    }
                    wanted.push(WantedState {
                        environment,
                        ..state
                    });
                }
            }

            // Terraform may be run with `-state=FILE`, and then that file must move with the pins.
            if self.policy.move_pins
                && let Some(path) = self.excluded_state_in(&root.dir)
            {
                root.state_not_read = Some(format!("{path} was left out"));
            }
        }
        wanted
    }

    /// Each list comes with the index of its environment. Only those of a local backend have their own.
    fn local_states_by_environment(&self, root: &Root) -> Vec<(Option<usize>, LocalStates)> {
        let is_local = root.backend.as_ref().is_some_and(BackendConfig::is_local);
        if !is_local || root.environments.is_empty() {
            return vec![(None, self.local_states(root, root.backend.as_ref()))];
        }

        let environments = root.environments.iter().enumerate();
        environments
            .filter_map(|(index, environment)| {
                let backend = environment.backend.as_ref()?;
                Some((Some(index), self.local_states(root, Some(backend))))
            })
            .collect()
    }

    fn excluded_state_in(&self, dir: &FilePath) -> Option<FilePath> {
        let folder = self.files.folder(dir);
        let names = folder.entries.iter().map(|entry| entry.text());
        names
            .filter(|name| name.ends_with(".tfstate") && name != RECOVERY_STATE)
            .map(|name| dir.join(name.as_ref()))
            .find(|path| self.policy.scope.is_excluded(path, PathKind::File))
    }

    fn wanted_local_state(
        &self,
        local: LocalState,
        index: usize,
        root: &Root,
        found: &Found,
    ) -> WantedState {
        let is_input = found.states.contains_key(&local.path)
            || (root.in_scope && !self.policy.scope.is_excluded(&local.path, PathKind::File));
        let is_chosen = self
            .policy
            .workspace
            .as_ref()
            .is_none_or(|chosen| *chosen == local.workspace);

        let mut state = WantedState {
            path: local.path,
            remote: None,
            expectation: Expectation::Likely,
            environment: None,
            if_refused: None,
            root: Some(index),
            workspace: Some(local.workspace),
            in_scope: is_input && is_chosen,
        };

        // A state that was given by name is shown as it was typed, and counts in any workspace.
        if let Some((typed, Expectation::Named)) = found.states.get_key_value(&state.path) {
            state.path = typed.clone();
            state.expectation = Expectation::Named;
            state.in_scope = true;
        }
        state
    }

    /// Every other state among the inputs, as one that belongs to `--config-dir`, to the root beside it, or to none.
    fn loose_states(
        &self,
        model: &mut Model,
        found: &Found,
        owned: &HashSet<FilePath>,
        config_root: Option<usize>,
    ) -> Vec<WantedState> {
        let mut states = Vec::new();
        for (path, expectation) in found
            .states
            .iter()
            .filter(|(path, _)| !owned.contains(path))
        {
            let is_for_recovery =
                path.name() == RECOVERY_STATE && *expectation != Expectation::Named;
            let root = || config_root.or_else(|| self.root_beside(model, path));
            states.push(WantedState {
                path: path.clone(),
                remote: None,
                expectation: *expectation,
                environment: None,
                if_refused: None,
                root: (!is_for_recovery).then(root).flatten(),
                workspace: None,
                in_scope: true,
            });
        }

        for url in &found.urls {
            states.extend(self.states_at_url(model, url, config_root));
        }
        states
    }

    /// The root in the same folder as a state. Terraform may be run there with `-state=FILE`.
    fn root_beside(&self, model: &mut Model, path: &FilePath) -> Option<usize> {
        let dir = self.folder_with_configuration(path.on_disk()?.parent()?)?;
        Some(self.root_for_context(model, &dir))
    }

    fn folder_with_configuration(&self, dir: &Path) -> Option<FilePath> {
        // A folder that is not an input and cannot be listed is no failure.
        fs::read_dir(dir).ok()?;

        let dir = self.files.disk.name(dir);
        self.files.folder(&dir).has_configuration().then_some(dir)
    }

    fn read_all(&self, wanted: &[WantedState]) -> Vec<Reading> {
        if wanted.iter().all(|state| state.remote.is_none()) {
            return self.read_in_parallel(wanted, &ProgressBar::hidden());
        }

        let bar = progress::steps("states read", wanted.len());
        self.shared
            .remote_pool
            .run(|| self.read_in_parallel(wanted, &bar))
    }

    fn read_in_parallel(&self, wanted: &[WantedState], bar: &ProgressBar) -> Vec<Reading> {
        // One state to a task, so that a slow one holds up no other.
        wanted
            .par_iter()
            .with_max_len(1)
            .map(|state| self.read_state(state))
            .inspect(|_| bar.inc(1))
            .collect()
    }

    pub fn read_state(&self, state: &WantedState) -> Reading {
        match self.files.overlay.states.get(&state.path) {
            Some(planned) => Ok(Some(Arc::clone(planned))),
            None => self
                .shared
                .states
                .read(state, self.options.origin(&state.path)),
        }
    }

    /// With `--online`, asks the registry about the legacy names for which nothing else has an address.
    fn look_up_legacy_names(&self, model: &mut Model) {
        if !self.policy.online {
            return;
        }

        let mut addresses = Vec::new();
        for file in model.states.iter().filter(|file| file.in_scope) {
            let tool = model
                .root(file.root)
                .map_or(Tool::Terraform, |root| root.release.tool);
            for name in resolve::unresolved(model, self.policy, file) {
                if let Some(provider) = self
                    .shared
                    .providers
                    .legacy_address(name, &self.plugin_folders(None, tool))
                {
                    addresses.push((name.to_owned(), provider));
                }
            }
        }
        model.legacy_addresses.extend(addresses);
    }
}

fn add_errored_states(model: &mut Model) {
    let errored = model
        .states
        .iter()
        .enumerate()
        .filter(|(_, file)| file.is_stray && file.path.name() == RECOVERY_STATE);
    let by_folder: HashMap<&Path, usize> = errored
        .filter_map(|(index, file)| Some((file.path.on_disk()?.parent()?, index)))
        .collect();
    for root in &mut model.roots {
        let mut folders = [&root.dir].into_iter().chain(&root.cache_copies);
        let index = folders.find_map(|folder| by_folder.get(folder.real()));
        root.errored_state = index.map(|&index| ErroredState {
            index,
            selected_workspace: selected_workspace(root),
        });
    }
}

/// Tells each environment its states. One that several share is then kept only once.
fn share_among_environments(model: &mut Model, wanted: &mut Vec<WantedState>) {
    let mut seen = HashSet::new();
    wanted.retain(|state| {
        let Some((root, index)) = state.root.zip(state.environment) else {
            return true;
        };
        model.roots[root].environments[index]
            .states
            .push(state.path.clone());
        seen.insert((root, state.path.clone()))
    });
}
