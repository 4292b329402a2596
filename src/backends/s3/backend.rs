//! Finds states in S3, from a root's backend block or from an `s3://` URL.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail};

use super::access::Access;
use super::arguments::location_of_module;
use super::arguments::read_location;
use super::journal::Journal;
use super::location::{NAME, S3Location};
use super::sdk::{self, Sdk};
use super::upload;
use crate::backends::backend::{
    Backend, ConfiguredBackend, ListedObject, RemoteStore, RepairedFile, Unlisted, Upload,
    WriteOptions,
};
use crate::backends::sharers::Sharers;
use crate::backends::store::{LockAttempt, Store};
use crate::backends::url::RemoteUrl;
use crate::backends::versions::{Extent, StoredVersion};
use crate::config::backend::Argument;
use crate::model::Failure;
use crate::model::stored::Snapshot;
use crate::syntax::eval::Value;
use crate::value::addr::HostedSource;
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
    /// By bucket, prefix and credentials. Hundreds of roots may share a bucket, and so one listing of `env:/`.
    listings: Memo<(FilePath, Arc<Access>), Result<Arc<Listing>, ListingError>>,
}

#[derive(Clone)]
struct ListingError {
    message: String,
    is_denied: bool,
}

/// The size of each object, in the order of their keys.
type Listing = BTreeMap<String, u64>;

/// What all the states of a run share.
struct Connection {
    sdk: Sdk,
    options: WriteOptions,
    sharers: Sharers<S3Location>,
}

impl S3Backend {
    pub fn new(flags: &S3Flags, options: &WriteOptions) -> Self {
        let shared = Connection {
            sdk: Sdk::default(),
            options: options.clone(),
            sharers: Sharers::default(),
        };
        Self {
            flags: flags.clone(),
            shared: Arc::new(shared),
            listings: Memo::default(),
        }
    }

    /// Where a root keeps its `default` workspace, or why that is not known.
    pub fn location_of(&self, root: ConfiguredBackend) -> Result<S3Location, String> {
        let location = read_location(root.config, root.dir.real(), root.is_before_1_7)?;
        Ok(self.with_flags(location))
    }

    /// The location of a URL. The backend of `--config-dir` supplies the locks and credentials,
    /// unless it is of another kind or names another bucket.
    pub fn location_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<S3Location> {
        let Some(root) = config_dir.filter(|root| root.may_have(NAME, "bucket", &url.bucket))
        else {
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
        self.shared.sharers.add(location.path(), location.clone());
        Arc::new(S3Store {
            location,
            shared: Arc::clone(&self.shared),
        })
    }

    /// What the backend block says wins over a flag.
    fn with_flags(&self, mut location: S3Location) -> S3Location {
        location.has_table_from_flag = location.from_backend
            && location.table.is_none()
            && self.flags.dynamodb_table.is_some();
        location.table = location.table.or(self.flags.dynamodb_table.clone());
        location.acl = location.acl.or(self.flags.acl.clone());
        location.use_lockfile |= self.flags.use_lockfile;
        location
    }

    /// The objects whose keys start with the key of `prefix`.
    fn listing(&self, prefix: &S3Location) -> Result<Arc<Listing>, ListingError> {
        self.listings
            .get((prefix.path(), Arc::clone(&prefix.access)), || {
                match self.shared.sdk.list(prefix) {
                    Ok(listing) => Ok(Arc::new(listing)),
                    Err(error) => Err(ListingError {
                        message: format!("{error:#}"),
                        is_denied: sdk::is_denied(&error),
                    }),
                }
            })
    }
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

    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Unlisted> {
        let default = self.location_of(root).map_err(Unlisted::Because)?;
        let prefix = default.with_key(default.listing_prefix());

        let listing = self.listing(&prefix).map_err(|error| {
            if error.is_denied && default.has_usual_workspace_prefix() {
                let reason =
                    "s3:ListBucket is denied for `env:/`, so only its default workspace was seen";
                return Unlisted::Because(reason.into());
            }
            Unlisted::Failed(Failure::new(&prefix.path(), error.message))
        })?;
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
    ) -> Result<Vec<ListedObject>> {
        let location = self.location_at(prefix, config_dir)?;
        let listing = self
            .listing(&location)
            .map_err(|error| anyhow!(error.message))?;

        let objects = listing.iter().map(|(key, size)| ListedObject {
            store: self.store(location.with_key(key.clone())),
            key: key.clone(),
            size: *size,
        });
        Ok(objects.collect())
    }

    fn module_object(&self, source: &HostedSource, key: &str) -> Result<Arc<dyn RemoteStore>> {
        Ok(self.store(location_of_module(source, key).map_err(Error::msg)?))
    }

    fn module_sizes(&self, source: &HostedSource, prefix: &str) -> Result<BTreeMap<String, u64>> {
        self.shared
            .sdk
            .list(&location_of_module(source, prefix).map_err(Error::msg)?)
    }
}

/// One object in S3.
struct S3Store {
    location: S3Location,
    shared: Arc<Connection>,
}

impl S3Store {
    fn sharers(&self) -> Vec<S3Location> {
        self.shared.sharers.of(&self.location.path())
    }
}

impl Store for S3Store {
    fn read(&self) -> Result<Snapshot> {
        self.shared
            .sdk
            .read(&self.location, &self.sharers(), &self.shared.options)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        self.shared.sdk.bytes(&self.location)
    }

    fn versions(&self) -> Result<Vec<StoredVersion>> {
        self.shared.sdk.versions(&self.location)
    }

    fn version(&self, id: &str, extent: Extent) -> Result<Option<Vec<u8>>> {
        self.shared.sdk.version(&self.location, id, extent)
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        if let Some(why) = self.why_no_lock() {
            bail!(why);
        }
        self.shared
            .sdk
            .try_lock(&self.location, &self.sharers(), &self.shared.options)
    }
}

impl RemoteStore for S3Store {
    fn path(&self) -> FilePath {
        self.location.path()
    }

    fn first_bytes(&self) -> Result<Vec<u8>> {
        self.shared.sdk.first_bytes(&self.location)
    }

    fn backups(&self) -> Vec<StoredVersion> {
        let folder = self.shared.options.backup_dir.iter();
        folder
            .flat_map(|folder| Journal::of(folder, &self.location).backups())
            .collect()
    }

    fn why_no_lock(&self) -> Option<String> {
        let mut sharers = self.sharers().into_iter();
        let has_lock = sharers.any(|sharer| sharer.table.is_some() || sharer.use_lockfile);

        let reason = "no lock is known for this state; give --dynamodb-table or --use-lockfile, or \
                      --lock=false if nothing else can be using it";
        (self.shared.options.lock && !has_lock).then(|| reason.to_owned())
    }

    fn notes_for_plan(&self) -> Vec<String> {
        self.shared
            .sdk
            .notes_for_plan(&self.location)
            .unwrap_or_default()
    }

    fn upload(&self, file: &RepairedFile) -> Upload {
        upload::prepare(&self.location, file, self.shared.options.shell)
    }
}
