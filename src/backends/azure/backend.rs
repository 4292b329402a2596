//! Finds states in Azure, from a root's backend block or from an `az://ACCOUNT/CONTAINER/KEY` URL.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::account::Connection;
use super::blob::Blob;
use super::container::Container;
use super::settings::{Access, AccountSettings, BlobSettings, NAME};
use crate::backends::arguments::ArgumentReader;
use crate::backends::backend::{
    Backend, ConfiguredBackend, Credentials, ListedObject, RemoteStore, Unlisted, WriteOptions,
};
use crate::backends::rest::RestStore;
use crate::backends::url::RemoteUrl;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::Failure;

/// Terraform puts this between the key and the name of a workspace, with no slash.
const BEFORE_WORKSPACE: &str = "env:";

pub struct AzureBackend {
    connection: Arc<Connection>,
    options: WriteOptions,
}

/// A blob, or the start of the names of several.
struct Place {
    container: Arc<Container>,
    key: String,
}

impl AzureBackend {
    pub fn new(options: &WriteOptions) -> Self {
        Self {
            connection: Arc::default(),
            options: options.clone(),
        }
    }

    fn container(
        &self,
        name: &str,
        account: AccountSettings,
        arguments: ArgumentReader,
    ) -> Result<Arc<Container>, String> {
        if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-$".contains(c))
        {
            return Err("the container's name may have only letters, digits and hyphens".into());
        }

        Ok(Arc::new(Container {
            name: name.to_owned(),
            account,
            blobs: BlobSettings::read(arguments)?,
            connection: Arc::clone(&self.connection),
        }))
    }

    fn place_of(&self, root: ConfiguredBackend) -> Result<Place, String> {
        let arguments = root.arguments();
        let account = arguments.required("storage_account_name")?;
        let account = AccountSettings::read(account, arguments, root.dir.real())?;

        Ok(Place {
            container: self.container(
                &arguments.required("container_name")?,
                account,
                arguments,
            )?,
            key: arguments.required("key")?,
        })
    }

    /// The backend of `--config-dir` supplies the credentials, unless it names another account.
    fn place_at(&self, url: &RemoteUrl, config_dir: Option<ConfiguredBackend>) -> Result<Place> {
        let (container, key) = url
            .key
            .split_once('/')
            .context("it is not of the form az://account/container/key; to list a container, end it with `/`")?;

        let root =
            config_dir.filter(|root| root.may_have(NAME, "storage_account_name", &url.bucket));
        let arguments = root.map_or(ArgumentReader::EMPTY, ConfiguredBackend::arguments);
        let dir = root.map_or(Path::new(""), |root| root.dir.real());
        let mut account =
            AccountSettings::read(url.bucket.clone(), arguments, dir).map_err(Error::msg)?;

        // Keys cannot be listed without the account's resource group.
        if account.access == Access::ListedKey && account.resource_group.is_none() {
            account.access = Access::Token;
        }
        Ok(Place {
            container: self
                .container(container, account, arguments)
                .map_err(Error::msg)?,
            key: key.to_owned(),
        })
    }

    fn store(&self, container: &Arc<Container>, name: String) -> Arc<dyn RemoteStore> {
        let container = Arc::clone(container);
        RestStore::shared(Blob { container, name }, &self.options)
    }
}

impl Backend for AzureBackend {
    fn deciding_arguments(&self) -> &'static [&'static str] {
        &[
            "storage_account_name",
            "container_name",
            "key",
            "environment",
            "metadata_host",
            "endpoint",
        ]
    }

    fn credentials(&self, root: ConfiguredBackend) -> Credentials {
        let place = self.place_of(root).ok();
        match place.and_then(|place| self.connection.how_to_sign_in(&place.container.account)) {
            Some(step) => Credentials::Missing(step.to_owned()),
            None => Credentials::Found,
        }
    }

    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String> {
        let Place { container, mut key } = self.place_of(root)?;
        if name != DEFAULT_WORKSPACE {
            key = format!("{key}{BEFORE_WORKSPACE}{name}");
        }
        Ok(self.store(&container, key))
    }

    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Unlisted> {
        let Place { container, key } = self.place_of(root).map_err(Unlisted::Because)?;
        let prefix = format!("{key}{BEFORE_WORKSPACE}");

        let blobs = container
            .list(&prefix)
            .map_err(|error| Unlisted::Failed(Failure::new(&container.path_of(&prefix), error)))?;
        Ok(blobs
            .iter()
            .filter_map(|blob| blob.name.strip_prefix(&prefix))
            .filter(|name| !name.contains('/') && *name != DEFAULT_WORKSPACE)
            .map(str::to_owned)
            .collect())
    }

    fn state_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<dyn RemoteStore>> {
        let Place { container, key } = self.place_at(url, config_dir)?;
        Ok(self.store(&container, key))
    }

    fn list(
        &self,
        prefix: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Vec<ListedObject>> {
        let Place { container, key } = self.place_at(prefix, config_dir)?;

        let blobs = container.list(&key)?.into_iter();
        let objects = blobs.map(|blob| ListedObject {
            key: format!("{}/{}", container.name, blob.name),
            size: blob.size,
            store: self.store(&container, blob.name),
        });
        Ok(objects.collect())
    }
}
