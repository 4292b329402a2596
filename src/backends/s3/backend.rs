//! Finds states in S3, from a root's backend block or from an `s3://` URL.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::arguments::read_location;
use super::location::{NAME, S3Location};
use super::sdk::Sdk;
use super::upload;
use crate::backends::backend::{
    Backend, ConfiguredBackend, ListedObject, RemoteStore, RepairedFile, Upload, WriteOptions,
};
use crate::backends::store::{LockAttempt, Store};
use crate::backends::url::RemoteUrl;
use crate::config::backend::Argument;
use crate::model::Failure;
use crate::model::stored::Snapshot;
use crate::syntax::eval::Value;
use crate::value::memo::Memo;
use crate::value::path::FilePath;

/// The flags that supply what no backend block does.
#[derive(Clone, Default)]
pub struct S3Flags {
    pub dynamodb_table: Option<String>,
    pub use_lockfile: bool,
    pub acl: Option<String>,
}

pub struct S3Backend {
    flags: S3Flags,
    shared: Arc<Connection>,
    /// By bucket and prefix. Hundreds of roots may share a bucket, and so one listing of `env:/`.
    listings: Memo<FilePath, Result<Arc<Listing>, Failure>>,
}

/// The size of each object, in the order of their keys.
type Listing = BTreeMap<String, u64>;

/// What all the states of a run share.
struct Connection {
    sdk: Sdk,
    options: WriteOptions,
}

impl S3Backend {
    pub fn new(flags: &S3Flags, options: &WriteOptions) -> Self {
        let shared = Connection {
            sdk: Sdk::default(),
            options: options.clone(),
        };
        Self {
            flags: flags.clone(),
            shared: Arc::new(shared),
            listings: Memo::default(),
        }
    }

    /// Where a root keeps its `default` workspace, or why that is not known.
    pub fn location_of(&self, root: ConfiguredBackend) -> Result<S3Location, String> {
        let location = read_location(root.config, root.dir.real())?;
        Ok(self.with_flags(location))
    }

    /// The location of a URL. The backend of `--config-dir` supplies the locks and credentials,
    /// unless it is of another kind or names another bucket.
    pub fn location_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<S3Location> {
        let Some(root) = config_dir.filter(|root| may_be_backend_of(*root, url)) else {
            let location = S3Location {
                bucket: url.bucket.clone(),
                key: url.key.clone(),
                ..S3Location::default()
            };
            return Ok(self.with_flags(location));
        };

        // The block need not have a bucket or a key of its own. The URL's key may be empty, which
        // would count as unset, so a stand-in is read and then replaced.
        let mut config = root.config.clone();
        for (name, text) in [("bucket", url.bucket.as_str()), ("key", "stand-in")] {
            let argument = Argument {
                value: Value::String(text.into()),
                written: None,
            };
            config.arguments.insert(name.into(), argument);
        }
        let location = self
            .location_of(ConfiguredBackend {
                config: &config,
                ..root
            })
            .map_err(|why| anyhow!("in the backend of {}, {why}", root.dir))?;
        Ok(location.with_key(url.key.clone()))
    }

    pub fn store(&self, location: S3Location) -> Arc<dyn RemoteStore> {
        Arc::new(S3Store {
            location,
            shared: Arc::clone(&self.shared),
        })
    }

    /// What the backend block says wins over a flag.
    fn with_flags(&self, mut location: S3Location) -> S3Location {
        location.table = location.table.or(self.flags.dynamodb_table.clone());
        location.acl = location.acl.or(self.flags.acl.clone());
        location.use_lockfile |= self.flags.use_lockfile;
        location
    }

    /// The objects whose keys start with the key of `prefix`.
    fn listing(&self, prefix: &S3Location) -> Result<Arc<Listing>, Failure> {
        self.listings
            .get(prefix.path(), || match self.shared.sdk.list(prefix) {
                Ok(listing) => Ok(Arc::new(listing)),
                Err(error) => Err(Failure::new(&prefix.path(), error)),
            })
    }
}

fn may_be_backend_of(root: ConfiguredBackend, url: &RemoteUrl) -> bool {
    root.config.kind == NAME
        && root
            .config
            .text("bucket")
            .is_none_or(|bucket| bucket == url.bucket)
}

impl Backend for S3Backend {
    fn deciding_arguments(&self) -> &'static [&'static str] {
        &[
            "bucket",
            "key",
            "dynamodb_table",
            "use_lockfile",
            "workspace_key_prefix",
            "profile",
            "role_arn",
            "endpoint",
        ]
    }

    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String> {
        Ok(self.store(self.location_of(root)?.of_workspace(name)))
    }

    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Failure> {
        let default = self
            .location_of(root)
            .map_err(|why| Failure::new(root.dir, why))?;
        let listing = self.listing(&default.with_key(default.listing_prefix()))?;
        Ok(listing
            .keys()
            .filter_map(|key| default.workspace_at(key))
            .map(str::to_owned)
            .collect())
    }

    fn state_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<dyn RemoteStore>> {
        Ok(self.store(self.location_at(url, config_dir)?))
    }

    fn list(
        &self,
        prefix: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Vec<ListedObject>, Failure> {
        let location = self
            .location_at(prefix, config_dir)
            .map_err(|error| Failure::new(&prefix.path(), error))?;
        let listing = self.listing(&location)?;

        let objects = listing.iter().map(|(key, size)| ListedObject {
            store: self.store(location.with_key(key.clone())),
            key: key.clone(),
            size: *size,
        });
        Ok(objects.collect())
    }
}

/// One object in S3.
struct S3Store {
    location: S3Location,
    shared: Arc<Connection>,
}

impl Store for S3Store {
    fn read(&self) -> Result<Snapshot> {
        self.shared.sdk.read(&self.location, &self.shared.options)
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        self.shared
            .sdk
            .try_lock(&self.location, &self.shared.options)
    }
}

impl RemoteStore for S3Store {
    fn path(&self) -> FilePath {
        self.location.path()
    }

    fn first_bytes(&self) -> Result<Vec<u8>> {
        self.shared.sdk.first_bytes(&self.location)
    }

    fn upload(&self, file: &RepairedFile) -> Upload {
        upload::prepare(&self.location, file, self.shared.options.shell)
    }
}
