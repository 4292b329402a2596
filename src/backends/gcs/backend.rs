//! Finds states in Cloud Storage, from a root's backend block or from a `gs://` URL.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::bucket::{Bucket, Connection};
use super::object::GcsState;
use super::settings::{Identity, Layout, NAME, Settings};
use crate::backends::arguments::ArgumentReader;
use crate::backends::backend::{
    Backend, ConfiguredBackend, Credentials, ListedObject, RemoteStore, Unlisted, WriteOptions,
};
use crate::backends::rest::RestStore;
use crate::backends::url::{RemoteUrl, is_bucket_name};
use crate::model::Failure;
use crate::value::addr::HostedSource;

pub struct GcsBackend {
    connection: Arc<Connection>,
    options: WriteOptions,
}

impl GcsBackend {
    pub fn new(options: &WriteOptions) -> Self {
        Self {
            connection: Arc::default(),
            options: options.clone(),
        }
    }

    fn bucket(&self, name: String, settings: Settings) -> Arc<Bucket> {
        Arc::new(Bucket {
            name,
            settings,
            connection: Arc::clone(&self.connection),
        })
    }

    fn bucket_of(&self, root: ConfiguredBackend) -> Result<Arc<Bucket>, String> {
        let name = root.arguments().required("bucket")?;
        if !is_bucket_name(&name) {
            return Err("`bucket` is not a bucket name".into());
        }
        Ok(self.bucket(name, Settings::read(root.arguments(), root.dir.real())?))
    }

    /// The backend of `--config-dir` supplies the credentials and keys, unless it names another bucket.
    fn bucket_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<Bucket>> {
        let settings = match config_dir.filter(|root| root.may_have(NAME, "bucket", &url.bucket)) {
            Some(root) => Settings::read(root.arguments(), root.dir.real()),
            None => Settings::read(ArgumentReader::EMPTY, Path::new("")),
        };
        Ok(self.bucket(url.bucket.clone(), settings.map_err(Error::msg)?))
    }

    fn bucket_of_module(&self, source: &HostedSource) -> Result<Arc<Bucket>> {
        let name = source
            .place_in_bucket()
            .map(|place| place.bucket)
            .filter(|name| is_bucket_name(name));
        let settings = Settings::read(ArgumentReader::EMPTY, Path::new("")).map_err(Error::msg)?;
        Ok(self.bucket(name.context("its address names no bucket")?, settings))
    }

    fn store(&self, bucket: &Arc<Bucket>, name: String) -> Arc<dyn RemoteStore> {
        let bucket = Arc::clone(bucket);
        RestStore::shared(GcsState { bucket, name }, &self.options)
    }
}

impl Backend for GcsBackend {
    fn deciding_arguments(&self) -> &'static [&'static str] {
        &[
            "bucket",
            "prefix",
            "path",
            "storage_custom_endpoint",
            "universe_domain",
        ]
    }

    fn credentials(&self, root: ConfiguredBackend) -> Credentials {
        let Ok(bucket) = self.bucket_of(root) else {
            return Credentials::Found;
        };
        let identity = &Identity {
            impersonated: None,
            ..bucket.settings.identity.clone()
        };

        if identity.lacks_its_file() {
            return Credentials::Missing(
                "`credentials` is neither JSON nor the path of a file".into(),
            );
        }
        if identity.rests_on_metadata_server() && self.connection.sign_in.headers(identity).is_err()
        {
            let step = "run `gcloud auth application-default login`, or set GOOGLE_CREDENTIALS";
            return Credentials::Missing(step.into());
        }
        Credentials::Found
    }

    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String> {
        let bucket = self.bucket_of(root)?;
        Ok(self.store(&bucket, Layout::read(root.arguments())?.object_of(name)))
    }

    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Unlisted> {
        let bucket = self.bucket_of(root).map_err(Unlisted::Because)?;
        let layout = Layout::read(root.arguments()).map_err(Unlisted::Because)?;

        let items = bucket.list(&layout.prefix, Some("/")).map_err(|error| {
            Unlisted::Failed(Failure::new(&bucket.path_of(&layout.prefix), error))
        })?;
        let names = items
            .iter()
            .filter_map(|item| layout.workspace_at(&item.name));
        Ok(names.map(str::to_owned).collect())
    }

    fn state_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<dyn RemoteStore>> {
        Ok(self.store(&self.bucket_at(url, config_dir)?, url.key.clone()))
    }

    fn list(
        &self,
        prefix: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Vec<ListedObject>> {
        let bucket = self.bucket_at(prefix, config_dir)?;

        let items = bucket.list(&prefix.key, None)?.into_iter();
        let objects = items.map(|item| ListedObject {
            store: self.store(&bucket, item.name.clone()),
            size: item.size.parse().unwrap_or(0),
            key: item.name,
        });
        Ok(objects.collect())
    }

    fn module_object(&self, source: &HostedSource, key: &str) -> Result<Arc<dyn RemoteStore>> {
        Ok(self.store(&self.bucket_of_module(source)?, key.to_owned()))
    }

    fn module_sizes(&self, source: &HostedSource, prefix: &str) -> Result<BTreeMap<String, u64>> {
        let items = self
            .bucket_of_module(source)?
            .list(prefix, None)?
            .into_iter();
        Ok(items
            .map(|item| (item.name, item.size.parse().unwrap_or(0)))
            .collect())
    }
}
