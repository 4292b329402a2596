//! Finds the one state that the input of `history` or `restore` stands for, whether or not it exists.

use std::sync::Arc;

use anyhow::{Context, Error, Result, bail, ensure};

use super::loader::Loader;
use super::local_states::local_place;
use super::options::Input;
use super::var_file::selected_workspace;
use crate::backends::{ConfiguredBackend, Credentials, LocalStore, RemoteStore, Store};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::io::staged::folder_of;
use crate::model::root::Root;
use crate::value::path::{FilePath, normalize};

pub enum OneState {
    Local(LocalStore),
    Remote(Arc<dyn RemoteStore>),
}

impl OneState {
    pub fn path(&self) -> FilePath {
        match self {
            Self::Local(store) => store.0.clone(),
            Self::Remote(store) => store.path(),
        }
    }

    pub fn store(&self) -> &dyn Store {
        match self {
            Self::Local(store) => store,
            Self::Remote(store) => &**store,
        }
    }
}

/// Terraform takes what needs no escape as a part of a URL's path.
fn is_workspace_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c);
    !matches!(name, "" | "." | "..") && name.chars().all(is_allowed)
}

impl Loader<'_> {
    pub fn one_state(&self, config_dir: Option<ConfiguredBackend>) -> Result<OneState> {
        match self.options.inputs.first() {
            None => bail!("{}", self.options.failures[0].message),
            Some(Input::Stdin(_)) => bail!("stdin has no versions; give the root's folder"),
            Some(Input::File(path)) => Ok(OneState::Local(LocalStore(path.clone()))),
            Some(Input::Remote(url)) => {
                ensure!(
                    !url.is_prefix(),
                    "it is a prefix; give the key of one state"
                );
                let backend = self.shared.backends.for_url(url);
                backend.state_at(url, config_dir).map(OneState::Remote)
            }
            Some(Input::Folder(dir)) => {
                ensure!(
                    self.files.folder(dir).has_code(),
                    "it has no configuration; give a root's folder, or the address of a state"
                );
                let root = self.read_root(dir);
                if let Some(failure) = self.files.failures().first() {
                    bail!("{}: {}", failure.path, failure.message);
                }
                self.state_of(&root)
            }
        }
    }

    fn state_of(&self, root: &Root) -> Result<OneState> {
        let workspace = self
            .policy
            .workspace
            .clone()
            .or_else(|| selected_workspace(root));
        ensure!(
            workspace.as_deref().is_none_or(is_workspace_name),
            "that is no name of a workspace; `workspace list` shows them"
        );

        let Some(config) = root.backend.as_ref().filter(|config| !config.is_local()) else {
            return self.local_state_of(root, workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE));
        };

        let backend = self.shared.backends.named(&config.kind).with_context(|| {
            format!(
                "the {} backend is not read; use `state pull` and `state push`",
                config.kind
            )
        })?;
        let configured = ConfiguredBackend::new(root, config);
        if let Credentials::Missing(step) = backend.credentials(configured) {
            bail!(
                "no credentials were found for the {} backend; {step}",
                config.kind
            );
        }

        let workspace = workspace
            .or_else(|| backend.first_workspace(configured))
            .context("its backend has no default workspace; give --workspace")?;
        let store = backend
            .workspace(configured, &workspace)
            .map_err(Error::msg)?;
        Ok(OneState::Remote(store))
    }

    fn local_state_of(&self, root: &Root, workspace: &str) -> Result<OneState> {
        let states = self.local_states(root, root.backend.as_ref());
        if let Some(reason) = states.not_read {
            bail!("it is not known where its state is: {reason}");
        }

        let path = match states
            .found
            .into_iter()
            .find(|state| state.workspace == workspace)
        {
            Some(state) => state.path,
            None => {
                let place = local_place(root, root.backend.as_ref(), workspace).context(
                    "Terragrunt keeps its state in a cache, which has none; give the state's file",
                )?;
                self.files.disk.name(&normalize(&place))
            }
        };
        // A link whose file is gone still says where the state belongs.
        let target = path
            .real()
            .read_link()
            .map(|target| normalize(&folder_of(path.real()).join(target)));
        Ok(OneState::Local(LocalStore(
            target.map_or(path, |target| self.files.disk.name(&target)),
        )))
    }
}
