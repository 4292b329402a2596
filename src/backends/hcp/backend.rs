//! Finds the workspaces that a `remote` backend or a `cloud` block stands for.

use std::sync::Arc;

use super::api::{Connection, Organization};
use super::object::HcpState;
use super::settings::{Selection, Settings};
use crate::backends::backend::{
    Backend, ConfiguredBackend, Credentials, RemoteStore, Unlisted, WriteOptions,
};
use crate::backends::rest::RestStore;
use crate::hosts::Setups;
use crate::model::Failure;

pub struct HcpBackend {
    connection: Arc<Connection>,
    options: WriteOptions,
}

impl HcpBackend {
    pub fn new(options: &WriteOptions, setups: &Arc<Setups>) -> Self {
        Self {
            connection: Arc::new(Connection::new(setups)),
            options: options.clone(),
        }
    }

    fn organization(&self, root: ConfiguredBackend) -> Result<Organization, String> {
        Ok(Organization {
            settings: Settings::read(root)?,
            connection: Arc::clone(&self.connection),
        })
    }
}

impl Backend for HcpBackend {
    fn deciding_arguments(&self) -> &'static [&'static str] {
        &["hostname", "organization", "workspaces"]
    }

    fn credentials(&self, root: ConfiguredBackend) -> Credentials {
        let Ok(organization) = self.organization(root) else {
            return Credentials::Found;
        };

        match organization.token() {
            Ok(Some(_)) => Credentials::Found,
            Ok(None) => Credentials::Missing(format!(
                "run `{} login {}`",
                root.tool.command(),
                organization.settings.host
            )),
            Err(error) => Credentials::Missing(error.to_string()),
        }
    }

    fn first_workspace(&self, root: ConfiguredBackend) -> Option<String> {
        match Settings::read(root).ok()?.selection {
            Selection::One { local, .. } => Some(local),
            Selection::Prefix(_) | Selection::Tagged { .. } => None,
        }
    }

    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String> {
        let organization = self.organization(root)?;
        let state = HcpState {
            workspace: organization.settings.selection.remote_name(name)?,
            organization: Arc::new(organization),
        };
        Ok(RestStore::shared(state, &self.options))
    }

    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Unlisted> {
        let organization = self.organization(root).map_err(Unlisted::Because)?;
        if matches!(organization.settings.selection, Selection::One { .. }) {
            return Ok(Vec::new());
        }

        let names = organization
            .search()
            .map_err(|error| Unlisted::Failed(Failure::new(&organization.path_of(""), error)))?;
        if names.is_empty() {
            let reason =
                "no workspace matches its `workspaces` block, or the token may not see any";
            return Err(Unlisted::Because(reason.into()));
        }
        Ok(names)
    }
}
