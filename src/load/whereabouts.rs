//! Works out where each root's states should be, which of them are missing, and where they were before.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::backend::BackendSources;
use super::loader::Loader;
use super::local_states::local_place;
use super::one_state::OneState;
use super::state_reader::{Expectation, WantedState};
use super::stored_versions::StoredVersions;
use crate::backends::{ConfiguredBackend, Credentials, Extent, LocalStore, RemoteStore};
use crate::config::backend::BackendConfig;
use crate::config::backend_pointer::edit_since_init;
use crate::config::module::Module;
use crate::config::names::{DEFAULT_WORKSPACE, STATE_FILE};
use crate::model::Model;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::whereabouts::{
    ANY_WORKSPACE, EarlierBackend, EarlierState, MissingState, Place, ReadState, Trace, When,
};
use crate::state;
use crate::value::path::{FilePath, normalize};

/// How many versions are searched for the last one that is not blank.
const VERSIONS_SEARCHED: usize = 5;
/// A state that is only looked at must not add its locks to those that a write takes.
const LOCK_ARGUMENTS: [&str; 5] = [
    "dynamodb_table",
    "lock_table",
    "use_lockfile",
    "lock_address",
    "unlock_address",
];
const NOT_COMPARED: &str = "the rules that compare states saw only the roots that were checked";

impl Loader<'_> {
    /// `earlier` has the modules that have changed since the commit of `--changed-since`, as they were there.
    pub fn add_whereabouts(&self, model: &mut Model, earlier: &HashMap<FilePath, Module>) {
        self.add_missing_states(model);
        if !self.policy.needs.contains(&Need::Places) {
            return;
        }

        model.roots.par_iter_mut().for_each(|root| {
            root.whereabouts.places = root
                .backends_in_use()
                .filter_map(|(_, config)| self.place_of(root, config))
                .collect();
        });
        for root in model
            .roots
            .iter_mut()
            .filter(|root| root.in_scope && root.unit.is_none())
        {
            let at_commit = earlier
                .get(&root.dir)
                .and_then(|module| self.backend_at_commit(root, module));
            root.whereabouts.earlier = self
                .backend_at_init(root)
                .into_iter()
                .chain(at_commit)
                .collect();
        }

        let has_new_place = |root: &Root| {
            let was_moved = root
                .whereabouts
                .earlier
                .iter()
                .any(|before| before.when == When::BaseCommit);
            let is_new = earlier
                .get(&root.dir)
                .is_some_and(|module| module.backend.is_none());
            was_moved || (is_new && !root.whereabouts.places.is_empty())
        };
        let has_remote_states = model.states.iter().any(|file| file.path.is_remote());
        if model.has_left_out_inputs && (has_remote_states || model.roots.iter().any(has_new_place))
        {
            model.notices.push(format!("{NOT_COMPARED}; a scan of everything finds a state or an object that two roots share"));
        }
        if model.states.iter().any(|file| file.is_listed) {
            let unplaced = model.root_with_unknown_place().map(|root| root.dir.clone());
            model.notices.extend(unplaced.map(|dir| {
                format!(
                    "no state is called an orphan, since it is not known where {dir} keeps its own"
                )
            }));
        }
    }

    fn place_of(&self, root: &Root, config: &BackendConfig) -> Option<Place> {
        let path_of = |workspace| Some(self.state_in(root, config, workspace)?.path());
        Some(Place {
            first: path_of(None)?,
            others: path_of(Some(ANY_WORKSPACE)).filter(|_| !config.is_local()),
        })
    }

    /// The state of a workspace, or else of the first, under a backend that may not be the root's own.
    pub fn state_in(
        &self,
        root: &Root,
        config: &BackendConfig,
        workspace: Option<&str>,
    ) -> Option<OneState> {
        if config.is_local() {
            let path = normalize(&local_place(
                root,
                Some(config),
                workspace.unwrap_or(DEFAULT_WORKSPACE),
            )?);
            let disk = self.files.disk;
            return Some(OneState::Local(LocalStore(
                disk.resolve(&path).unwrap_or_else(|| disk.name(&path)),
            )));
        }

        let mut config = config.clone();
        config
            .arguments
            .retain(|name, _| !LOCK_ARGUMENTS.contains(&name.as_str()));
        let backend = self.shared.backends.named(&config.kind)?;
        let configured = ConfiguredBackend::new(root, &config);
        let name = workspace
            .map(str::to_owned)
            .or_else(|| backend.first_workspace(configured))?;
        backend
            .workspace(configured, &name)
            .ok()
            .map(OneState::Remote)
    }

    /// Reads a state that is no input. A failure only leaves it unread.
    pub fn look_at(&self, root: &Root, config: &BackendConfig, state: &OneState) -> ReadState {
        let path = state.path();
        let (remote, is_anonymous): (Option<Arc<dyn RemoteStore>>, bool) = match state {
            OneState::Local(_) if !path.real().exists() => return ReadState::Missing,
            OneState::Local(_) => (None, false),
            OneState::Remote(store) => {
                let backend = self
                    .shared
                    .backends
                    .named(&config.kind)
                    .filter(|_| self.policy.remote.includes(&config.kind));
                match backend
                    .map(|backend| backend.credentials(ConfiguredBackend::new(root, config)))
                {
                    None | Some(Credentials::Missing(_)) => return ReadState::Unread,
                    Some(credentials) => (
                        Some(Arc::clone(store)),
                        matches!(credentials, Credentials::Anonymous(_)),
                    ),
                }
            }
        };

        let wanted = WantedState {
            path,
            remote,
            expectation: Expectation::Likely,
            environment: None,
            if_refused: None,
            root: None,
            workspace: None,
            in_scope: false,
        };
        match self.read_state(&wanted) {
            Ok(Some(snapshot)) => ReadState::Found(snapshot),
            Ok(None) if !is_anonymous => ReadState::Missing,
            Ok(None) | Err(_) => ReadState::Unread,
        }
    }

    fn backend_at_init(&self, root: &Root) -> Option<EarlierBackend> {
        let cached = root
            .cached_backend
            .as_ref()
            .filter(|_| root.environments.is_empty())?;
        let is_edited = match BackendSources::of(root).as_written() {
            Some(block) => block.kind != cached.kind || edit_since_init(&block, cached).is_some(),
            None => root
                .module()
                .files
                .iter()
                .all(|file| file.unreadable.is_none()),
        };
        is_edited.then(|| self.earlier_backend(root, cached, When::LastInit))
    }

    fn backend_at_commit(&self, root: &Root, before: &Module) -> Option<EarlierBackend> {
        // What the blocks leave to `-backend-config` is the same on both sides.
        let (old, written) = (before.backend.as_ref()?, root.module().backend.as_ref());
        let mut completed = old.clone();
        for (name, argument) in root
            .backend
            .iter()
            .filter(|now| now.kind == old.kind)
            .flat_map(|now| &now.arguments)
        {
            if written.is_some_and(|block| !block.arguments.contains_key(name)) {
                completed
                    .arguments
                    .entry(name.clone())
                    .or_insert_with(|| argument.clone());
            }
        }
        Some(self.earlier_backend(root, &completed, When::BaseCommit))
            .filter(|earlier| earlier.is_elsewhere)
    }

    fn earlier_backend(&self, root: &Root, config: &BackendConfig, when: When) -> EarlierBackend {
        let place = self.place_of(root, config);
        let is_elsewhere = match (&root.backend, &place, &root.whereabouts.places[..]) {
            (_, Some(before), [now]) => {
                before.first.shown() != now.first.shown()
                    || before.others.as_ref().map(FilePath::shown)
                        != now.others.as_ref().map(FilePath::shown)
            }
            (now, _, _) => now.as_ref().is_none_or(|now| now.kind != config.kind),
        };

        EarlierBackend {
            when,
            kind: config.kind.clone(),
            place: place.map(|place| place.first),
            is_elsewhere,
            states: is_elsewhere
                .then(|| self.earlier_states(root, config))
                .flatten(),
        }
    }

    fn earlier_states(&self, root: &Root, config: &BackendConfig) -> Option<Vec<EarlierState>> {
        let mut states = Vec::new();
        for workspace in self.workspaces_in(root, config)? {
            let state = self.state_in(root, config, Some(&workspace))?;
            let now = root
                .backend
                .as_ref()
                .and_then(|now| self.state_in(root, now, Some(&workspace)));
            if now.is_some_and(|now| now.path().shown() == state.path().shown()) {
                continue;
            }

            match self.look_at(root, config, &state) {
                ReadState::Found(snapshot) => states.push(EarlierState {
                    workspace,
                    path: state.path(),
                    snapshot,
                }),
                ReadState::Missing => {}
                ReadState::Unread => return None,
            }
        }
        Some(states)
    }

    /// None if they cannot be listed.
    fn workspaces_in(&self, root: &Root, config: &BackendConfig) -> Option<Vec<String>> {
        if config.is_local() {
            let states = self.local_states(root, Some(config));
            let names = states.found.into_iter().map(|state| state.workspace);
            return states.not_read.is_none().then(|| names.collect());
        }

        let backend = self.shared.backends.named(&config.kind)?;
        let configured = ConfiguredBackend::new(root, config);
        if !self.policy.remote.includes(&config.kind)
            || matches!(backend.credentials(configured), Credentials::Missing(_))
        {
            return None;
        }
        let others = backend.other_workspaces(configured).ok()?;
        Some(
            backend
                .first_workspace(configured)
                .into_iter()
                .chain(others)
                .collect(),
        )
    }

    /// The roots know already of the states that were asked for and not found.
    fn add_missing_states(&self, model: &mut Model) {
        let mut missing: Vec<(usize, MissingState)> = Vec::new();
        for index in 0..model.roots.len() {
            let mut own = std::mem::take(&mut model.roots[index].whereabouts.missing);
            let root = &model.roots[index];
            if self
                .policy
                .rules_off
                .iter()
                .any(|rule| rule.0 == "state-missing")
            {
                continue;
            }

            let has_remote_backend = root
                .backend
                .as_ref()
                .is_some_and(|backend| !backend.is_local());
            own.retain(|state| state.path.is_remote() == has_remote_backend);
            own.extend(model.planned_states(root).filter_map(as_missing));
            if !has_remote_backend && own.is_empty() && root.states.is_empty() {
                own.extend(self.missing_local_state(root));
            }
            missing.extend(own.into_iter().map(|state| (index, state)));
        }
        if missing.is_empty() {
            return;
        }

        self.shared.remote_pool.run(|| {
            missing.par_iter_mut().for_each(|(_, state)| {
                state.trace = self
                    .shared
                    .traces
                    .get(state.path.clone(), || self.trace_of(&state.path))
                    .or(state.trace.take());
            });
        });

        // A root that is run in other workspaces often leaves one unused.
        for (index, state) in missing {
            let is_beside = |file: &StateFile| {
                file.environment == state.environment && as_missing(file).is_none()
            };
            let root = &model.roots[index];
            if state.trace.is_some()
                || (may_store_something(root) && !model.planned_states(root).any(is_beside))
            {
                model.roots[index].whereabouts.missing.push(state);
            }
        }
    }

    /// Without a `backend` block or a backup, a folder with no state is as likely a module.
    fn missing_local_state(&self, root: &Root) -> Option<MissingState> {
        let is_expected = root.backend.is_some()
            || self
                .files
                .folder(&root.dir)
                .has(format!("{STATE_FILE}.backup"));
        if !is_expected
            || root.state_not_read.is_some()
            || root.is_also_called
            || !root.environments.is_empty()
        {
            return None;
        }

        let path = normalize(&local_place(
            root,
            root.backend.as_ref(),
            DEFAULT_WORKSPACE,
        )?);
        Some(MissingState {
            path: self.files.disk.name(&path),
            workspace: DEFAULT_WORKSPACE.to_owned(),
            environment: None,
            trace: None,
        })
    }

    fn trace_of(&self, path: &FilePath) -> Option<Trace> {
        let state = match self.shared.states.remote_store(path) {
            Some(store) => OneState::Remote(store),
            None => OneState::Local(LocalStore(path.clone())),
        };
        let stored = StoredVersions::of(self.options, &state);

        let last = stored
            .versions
            .iter()
            .take(VERSIONS_SEARCHED)
            .find_map(|version| {
                let document = state::parse(&stored.bytes(version, Extent::Whole).ok()??);
                let objects = document
                    .state()
                    .filter(|state| !state.is_blank())?
                    .objects()
                    .count();
                Some((version.id.clone(), objects))
            });
        last.filter(|(_, objects)| *objects > 0)
            .map(|(id, objects)| Trace::Version { id, objects })
    }
}

/// The state of a root with no resource, call or output is blank after every apply.
fn may_store_something(root: &Root) -> bool {
    let module = root.module();
    let may_have_outputs = module
        .files
        .iter()
        .any(|file| file.source.text.contains("output"));
    !root.tree.is_complete()
        || !module.resources.is_empty()
        || !module.calls.is_empty()
        || may_have_outputs
}

fn as_missing(file: &StateFile) -> Option<MissingState> {
    let workspace = file.workspace.as_ref().filter(|_| file.is_blank())?;
    Some(MissingState {
        path: file.path.clone(),
        workspace: workspace.clone(),
        environment: file.environment,
        trace: file.snapshot.digest_mismatch().map(|_| Trace::Digest),
    })
}
