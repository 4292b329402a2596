//! Finds the states in remote backends: those of each root's workspaces, and those that URLs stand for.
//!
//! A root's backend is only asked with `--remote`.

use std::sync::Arc;

use rayon::prelude::*;

use super::loader::Loader;
use super::state_reader::{Expectation, WantedState};
use crate::backends::{
    Backend, ConfiguredBackend, Credentials, ListedObject, RemoteStore, RemoteUrl, Unlisted,
};
use crate::config::backend::BackendConfig;
use crate::known::backends::insecure_name;
use crate::model::Model;
use crate::model::policy::RemoteKinds;
use crate::model::root::Root;
use crate::model::scope::PathKind;
use crate::value::words::count;

/// What is known of the remote states of one root, or of one of its environments.
#[derive(Default)]
struct Workspaces {
    /// The index of the root, and of the environment if these are one's.
    root: usize,
    environment: Option<usize>,
    states: Vec<WantedState>,
    /// Why there may be states besides these.
    not_read: Option<String>,
}

/// A backend whose workspaces are to be found.
struct BackendOfRoot<'a> {
    index: usize,
    root: &'a Root,
    environment: Option<usize>,
    config: &'a BackendConfig,
}

impl Loader<'_> {
    /// The states in every root's remote backend. A root of which one stays unread is given the reason.
    pub fn remote_states_of_roots(&self, model: &mut Model) -> Vec<WantedState> {
        let found = if !matches!(self.policy.remote, RemoteKinds::None) {
            self.shared
                .remote_pool
                .run(|| self.workspaces_of_all(&model.roots))
        } else {
            self.workspaces_of_all(&model.roots)
        };

        model.notices.extend(self.notice_of_insecure(&model.roots));

        let mut states = Vec::new();
        for workspaces in found {
            let environment = workspaces.environment;
            if let Some(reason) = workspaces.not_read {
                model.roots[workspaces.root].miss_state(environment, reason);
            }

            let found = workspaces.states.into_iter();
            states.extend(found.map(|state| WantedState {
                environment,
                ..state
            }));
        }
        states
    }

    fn notice_of_insecure(&self, roots: &[Root]) -> Option<String> {
        let backends = remote_backends(roots);
        let mut insecure = backends
            .iter()
            .filter_map(|BackendOfRoot { root, config, .. }| {
                let name = insecure_name(&config.kind)?;
                let is_read = root.in_scope && self.policy.remote.includes(&config.kind);
                (is_read && config.get(name)?.as_bool()?).then_some((name, &root.dir))
            });

        let (name, dir) = insecure.next()?;
        let others = match insecure.count() {
            0 => String::new(),
            more => format!(", as for {}", count(more, "other backend")),
        };
        Some(format!(
            "`{name}` is on for {dir}, so its server's certificate is not checked{others}"
        ))
    }

    fn workspaces_of_all(&self, roots: &[Root]) -> Vec<Workspaces> {
        remote_backends(roots)
            .par_iter()
            .map(|backend| Workspaces {
                root: backend.index,
                environment: backend.environment,
                ..self
                    .workspaces_of(backend)
                    .unwrap_or_else(|reason| Workspaces {
                        not_read: Some(reason),
                        ..Workspaces::default()
                    })
            })
            .collect()
    }

    fn workspaces_of(&self, backend: &BackendOfRoot) -> Result<Workspaces, String> {
        let BackendOfRoot {
            index,
            root,
            config,
            ..
        } = *backend;
        let backend = match self.shared.backends.named(&config.kind) {
            Some(backend) if self.policy.remote.includes(&config.kind) && root.in_scope => backend,
            Some(_) if matches!(self.policy.remote, RemoteKinds::Named(_)) && root.in_scope => {
                return Err(format!(
                    "it is in the {} backend, which --remote does not name",
                    config.kind
                ));
            }
            _ => return Err(format!("it is in the {} backend", config.kind)),
        };
        let configured = ConfiguredBackend::new(root, config);
        let if_refused = self.sign_in(backend, configured)?;

        let (names, not_read) = self.workspace_names(backend, configured);
        let mut states = Vec::new();
        for name in names {
            states.push(WantedState {
                if_refused: if_refused.clone(),
                ..workspace_state(backend.workspace(configured, &name)?, index, &name)
            });
        }
        Ok(Workspaces {
            states,
            not_read,
            ..Workspaces::default()
        })
    }

    /// Under a bare `--remote`, a lack of credentials fails nothing. The error is then why the state is
    /// not read, and the value is set if it is worth trying without any.
    fn sign_in(
        &self,
        backend: &dyn Backend,
        root: ConfiguredBackend,
    ) -> Result<Option<String>, String> {
        let is_required = matches!(self.policy.remote, RemoteKinds::Named(_));

        match backend.credentials(root) {
            Credentials::Found => Ok(None),
            Credentials::Anonymous(step) => Ok((!is_required).then_some(step)),
            Credentials::Missing(step) => {
                let reason = format!(
                    "no credentials were found for the {} backend; {step}",
                    root.config.kind
                );
                if is_required {
                    self.files.fail(root.dir, &reason);
                }
                Err(reason)
            }
        }
    }

    /// The workspaces to read, and why there may be others.
    fn workspace_names(
        &self,
        backend: &dyn Backend,
        root: ConfiguredBackend,
    ) -> (Vec<String>, Option<String>) {
        if let Some(chosen) = &self.policy.workspace {
            let reason = "--workspace leaves its other workspaces out";
            return (vec![chosen.clone()], Some(reason.into()));
        }

        let mut names = Vec::from_iter(backend.first_workspace(root));
        let not_read = match backend.other_workspaces(root) {
            Ok(others) => {
                names.extend(others);
                None
            }
            Err(Unlisted::Because(reason)) => Some(reason),
            Err(Unlisted::Failed(failure)) => {
                self.files.record(failure);
                Some("its workspaces could not be listed".into())
            }
        };
        (names, not_read)
    }

    /// The states that a URL among the inputs stands for. They belong to `config_root`, if there is one.
    pub fn states_at_url(
        &self,
        model: &Model,
        url: &RemoteUrl,
        config_root: Option<usize>,
    ) -> Vec<WantedState> {
        let backend = self.shared.backends.for_url(url);
        let configured = model.root(config_root).and_then(ConfiguredBackend::of);

        if !url.is_prefix() {
            return match backend.state_at(url, configured) {
                Ok(store) => vec![loose_state(store, Expectation::Named, config_root)],
                Err(error) => {
                    self.files.fail(&url.path(), error);
                    Vec::new()
                }
            };
        }

        let objects = backend.list(url, configured).unwrap_or_else(|error| {
            self.files.fail(&url.path(), error);
            Vec::new()
        });
        objects
            .iter()
            .filter(|object| self.may_be_live_state(object, url))
            .map(|object| {
                loose_state(
                    Arc::clone(&object.store),
                    expectation_for(object),
                    config_root,
                )
            })
            .collect()
    }

    fn may_be_live_state(&self, object: &ListedObject, prefix: &RemoteUrl) -> bool {
        // Patterns apply to the part below the prefix, as they do to the part below an input folder.
        let below_prefix = object.key.strip_prefix(&prefix.key).unwrap_or(&object.key);
        let is_excluded = self.policy.scope.is_excluded_on_disk(
            &self.options.naming.working_dir.join(below_prefix),
            PathKind::File,
        );

        !object.key.ends_with('/') && !is_lock_or_backup(&object.key) && !is_excluded
    }
}

/// For each root, the backends of its environments, or its own if it has none.
fn remote_backends(roots: &[Root]) -> Vec<BackendOfRoot<'_>> {
    let mut backends = Vec::new();

    for (index, root) in roots.iter().enumerate() {
        let remote = root
            .backends_in_use()
            .filter(|(_, config)| !config.is_local());
        backends.extend(remote.map(|(environment, config)| BackendOfRoot {
            index,
            root,
            environment,
            config,
        }));
    }
    backends
}

fn workspace_state(store: Arc<dyn RemoteStore>, root: usize, workspace: &str) -> WantedState {
    WantedState {
        workspace: Some(workspace.to_owned()),
        ..loose_state(store, Expectation::Likely, Some(root))
    }
}

fn loose_state(
    store: Arc<dyn RemoteStore>,
    expectation: Expectation,
    root: Option<usize>,
) -> WantedState {
    WantedState {
        path: store.path(),
        remote: Some(store),
        expectation,
        environment: None,
        if_refused: None,
        root,
        workspace: None,
        in_scope: true,
    }
}

fn expectation_for(object: &ListedObject) -> Expectation {
    if object.key.ends_with(".tfstate") {
        Expectation::Likely
    } else {
        Expectation::AnyObject { size: object.size }
    }
}

/// A backup is someone's way back, so it must not be repaired along with the live states.
fn is_lock_or_backup(key: &str) -> bool {
    if key.ends_with(".tfstate") {
        return false;
    }

    let name = key.rsplit('/').next().unwrap_or(key);
    let mut endings = name.split('.').skip(1);
    name.ends_with('~')
        || endings.any(|ending| ["tflock", "backup", "bak", "old", "orig"].contains(&ending))
}
