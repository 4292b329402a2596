//! Turns inputs into the model: finds what is there, reads each thing once, and looks up evidence.

mod backends;
mod disk;
mod inputs;
mod locks;
mod modules;
pub mod naming;
mod objects;
mod pipelines;
mod plugins;
mod roots;
mod states;
mod tree;
mod walk;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::disk::Disk;
use self::inputs::Found;
use self::modules::Modules;
use self::naming::Naming;
use crate::backends::local::LocalStore;
use crate::backends::redirect::{Destination, Origin, Redirect};
use crate::backends::s3::S3;
use crate::backends::s3::location::{Location, S3Url};
use crate::backends::{Listed, S3Options, Store};
use crate::config::backend::{Argument, BackendConfig};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::policy::Policy;
use crate::model::stored::Snapshot;
use crate::model::{Failure, Model};
use crate::providers::{self, ProviderLookup};
use crate::syntax::eval::Value;
use crate::value::memo::Memo;
use crate::value::path::FilePath;

const DOWNLOADS: usize = 8;

#[derive(Clone)]
pub enum Input {
    Folder(FilePath),
    File(FilePath),
    Stdin(Arc<Vec<u8>>),
    S3(S3Url),
}

pub enum BackendFlag {
    Pair(String, String),
    File(PathBuf),
}

pub struct Options {
    pub inputs: Vec<Input>,
    /// Inputs that do not exist.
    pub failures: Vec<Failure>,
    pub naming: Naming,
    pub config_dir: Option<FilePath>,
    pub remote: bool,
    pub backend_config: Vec<BackendFlag>,
    pub workspace: Option<String>,
    pub table: Option<String>,
    pub use_lockfile: bool,
    pub acl: Option<String>,
    /// How many requests to S3 may be under way at once.
    pub parallelism: usize,
    /// `TF_DATA_DIR`.
    pub data_dir: Option<PathBuf>,
    pub lookups: providers::LookupOptions,
    pub s3: S3Options,
}

/// Files and states as they will be once a plan is carried out.
#[derive(Default)]
pub struct Overlay {
    pub files: BTreeMap<FilePath, Vec<u8>>,
    pub states: BTreeMap<FilePath, Arc<Snapshot>>,
    pub executable: Vec<FilePath>,
}

/// What outlives one loading: states are read, and servers asked, once in a run.
pub struct Session<'a> {
    pub options: &'a Options,
    pub policy: &'a Policy,
    lookups: ProviderLookup,
    s3: S3,
    snapshots: Memo<FilePath, Result<Arc<Snapshot>, Failure>>,
    listings: Memo<FilePath, Result<Arc<Vec<Listed>>, Failure>>,
    kinds: Memo<FilePath, Result<inputs::Kind, Failure>>,
    s3_pool: OnceLock<Option<ThreadPool>>,
    download_pool: OnceLock<Option<ThreadPool>>,
}

/// One loading.
struct Loader<'a> {
    session: &'a Session<'a>,
    options: &'a Options,
    policy: &'a Policy,
    disk: &'a Disk<'a>,
    modules: Modules<'a>,
}

/// Runs work that mostly waits on a pool with many threads, or on the ordinary one if none can be made.
fn on_pool<T: Send>(
    pool: &OnceLock<Option<ThreadPool>>,
    threads: usize,
    work: impl FnOnce() -> T + Send,
) -> T {
    match pool.get_or_init(|| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(8 << 20)
            .build()
            .ok()
    }) {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, policy: &'a Policy) -> Self {
        Self {
            options,
            policy,
            lookups: ProviderLookup::new(options.lookups.clone()),
            s3: S3::new(options.s3.clone()),
            snapshots: Memo::default(),
            listings: Memo::default(),
            kinds: Memo::default(),
            s3_pool: OnceLock::new(),
            download_pool: OnceLock::new(),
        }
    }

    fn with_loader<T>(
        &self,
        overlay: &Overlay,
        work: impl FnOnce(&Loader) -> T,
    ) -> (T, Vec<Failure>) {
        let disk = Disk::new(overlay, &self.options.naming);
        let result = work(&Loader {
            session: self,
            options: self.options,
            policy: self.policy,
            disk: &disk,
            modules: Modules::new(&disk),
        });
        (result, disk.into_failures())
    }

    pub fn load(&self, overlay: &Overlay) -> Model {
        let (mut model, failures) = self.with_loader(overlay, |loader| {
            let found: Found = loader.find();
            let mut model = Model {
                roots: loader.roots(&found),
                ..Model::default()
            };
            loader.add_states(&mut model, &found);
            loader.add_locks(&mut model, &found);
            loader.add_jobs(&mut model, &found);
            model
        });
        model
            .failures
            .extend(self.options.failures.iter().cloned().chain(failures));
        model.failures.sort();
        model.failures.dedup();
        model.notices.extend(self.lookups.notices());
        model
    }

    fn configured_backend(&self) -> Option<(BackendConfig, &FilePath)> {
        let dir = self.options.config_dir.as_ref()?;
        let backend = self
            .with_loader(&Overlay::default(), |loader| {
                loader.root(dir, false).backend
            })
            .0;
        backend
            .filter(|backend| backend.kind == "s3")
            .map(|backend| (backend, dir))
    }

    /// Where `--config-dir`'s backend keeps the chosen workspace, if that backend is S3.
    pub fn configured_location(&self) -> Option<Result<Location, String>> {
        let (backend, dir) = self.configured_backend()?;
        let selected = std::env::var("TF_WORKSPACE")
            .ok()
            .filter(|name| !name.is_empty());
        let workspace = self
            .options
            .workspace
            .clone()
            .or(selected)
            .unwrap_or(DEFAULT_WORKSPACE.into());
        Some(
            Location::from_backend(&backend, dir.real())
                .map(|location| self.with_flags(location).of_workspace(&workspace)),
        )
    }

    /// The location of an `s3://` address. `--config-dir` supplies the rest, unless its backend names another bucket.
    pub fn location_of(&self, url: &S3Url) -> Result<Location> {
        let configured = self.configured_backend().filter(|(backend, _)| {
            backend
                .text("bucket")
                .is_none_or(|bucket| bucket == url.bucket)
        });
        let Some((mut backend, dir)) = configured else {
            return Ok(self.with_flags(Location {
                bucket: url.bucket.clone(),
                key: url.key.clone(),
                ..Location::default()
            }));
        };
        for name in ["bucket", "key"] {
            backend.arguments.insert(
                name.into(),
                Argument {
                    value: Value::String(url.bucket.clone()),
                    written: None,
                },
            );
        }
        let location = Location::from_backend(&backend, dir.real())
            .map_err(|why| anyhow!("in the backend of {dir}, {why}"))?;
        Ok(self.with_flags(location.with_key(url.key.clone())))
    }

    pub fn with_flags(&self, location: Location) -> Location {
        let table = location.table.clone().or(self.options.table.clone());
        let acl = location.acl.clone().or(self.options.acl.clone());
        Location {
            table,
            acl,
            use_lockfile: location.use_lockfile || self.options.use_lockfile,
            ..location
        }
    }

    pub fn origin(&self, path: &FilePath) -> Origin {
        let piped = self.options.inputs.iter().find_map(|input| {
            if let Input::Stdin(bytes) = input {
                Some(bytes)
            } else {
                None
            }
        });
        piped
            .filter(|_| *path == inputs::stdin_path())
            .map_or(Origin::File(path.clone()), |bytes| {
                Origin::Stdin(Arc::clone(bytes))
            })
    }

    /// The store that holds a state, or that redirects its repair to `out`.
    pub fn store(
        &self,
        path: &FilePath,
        location: Option<&Location>,
        out: Option<&Destination>,
    ) -> Result<Box<dyn Store>> {
        Ok(match (location, self.origin(path), out) {
            (Some(location), ..) => self.s3.store(location.clone())?,
            (None, Origin::File(path), None) => Box::new(LocalStore(path)),
            (None, from, to) => Box::new(Redirect {
                from,
                to: to.cloned().unwrap_or(Destination::Stdout),
            }),
        })
    }

    /// Records what a state now holds, so that it need not be read again.
    pub fn remember(&self, path: &FilePath, snapshot: Snapshot) {
        self.snapshots.set(path.clone(), Ok(Arc::new(snapshot)));
    }

    pub fn on_s3_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        on_pool(&self.s3_pool, self.options.parallelism, work)
    }
}
