//! What one loading of the model works with.

use std::collections::HashMap;
use std::sync::Arc;

use super::files::{Files, Overlay};
use super::modules::Modules;
use super::options::LoadOptions;
use super::parsed::Parsed;
use super::state_reader::StateReader;
use super::variant::Variant;
use super::versions::VersionFiles;
use crate::backends::Backends;
use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::hosts::Setups;
use crate::io::disk::Disk;
use crate::io::pool::WaitingPool;
use crate::model::Failure;
use crate::model::policy::Policy;
use crate::model::schema::{ProviderSchema, UnreadableValues};
use crate::model::whereabouts::Trace;
use crate::modules::Packages;
use crate::providers::ProviderLookup;
use crate::value::hash::Fingerprint;
use crate::value::memo::{ByIdentity, Memo};
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// How many provider packages or modules are downloaded at once.
const DOWNLOADS: usize = 8;

/// How many providers run at once. A large one takes 500 MB, and more than that in the temporary folder.
const RUNNING_PROVIDERS: usize = 4;

pub struct Loader<'a> {
    pub options: &'a LoadOptions,
    pub policy: &'a Policy,
    pub shared: &'a Shared,
    pub files: &'a Files<'a>,
    pub modules: Modules<'a>,
    pub versions: VersionFiles<'a>,
    pub variant: Variant<'a>,
}

/// What outlives one loading. Each part remembers what it has read or asked.
pub struct Shared {
    pub disk: Disk,
    pub parsed: Parsed,
    pub backends: Arc<Backends>,
    pub states: StateReader,
    pub providers: ProviderLookup,
    pub packages: Packages,
    pub history: History,
    /// What each file that was given by name turned out to be.
    pub input_kinds: Memo<FilePath, Result<InputKind, Failure>>,
    pub remote_pool: WaitingPool,
    pub download_pool: WaitingPool,
    pub schema_pool: WaitingPool,
    /// For each state that is missing, what shows that there was one.
    pub traces: Memo<FilePath, Option<Trace>>,
    /// By the fingerprint of a state. None if that could not be read again.
    pub unreadable_values:
        Memo<(Fingerprint, ByIdentity<ProviderSchema>), Option<Arc<UnreadableValues>>>,
}

/// What was read of git's history in a run.
#[derive(Default)]
pub struct History {
    pub commits: Memo<FilePath, Arc<[String]>>,
    pub modules: Memo<(FilePath, Tool, String), Option<Arc<Module>>>,
    /// The renames with the same body between a version of a module and the next, by the commit of the first.
    pub successors: Memo<(FilePath, Tool, String), Arc<HashMap<BlockAddress, BlockAddress>>>,
}

#[derive(Clone, Copy)]
pub enum InputKind {
    State,
    LockFile,
}

impl Shared {
    pub fn new(options: &LoadOptions) -> Self {
        let setups = Arc::new(Setups::default());
        let backends = Arc::new(Backends::new(&options.backends, &setups));
        Self {
            disk: Disk::new(options.naming.clone()),
            parsed: Parsed::default(),
            backends: Arc::clone(&backends),
            states: StateReader::default(),
            providers: ProviderLookup::new(options.lookups.clone(), Arc::clone(&setups)),
            packages: Packages::new(options.fetching.clone(), setups, backends),
            history: History::default(),
            input_kinds: Memo::default(),
            remote_pool: WaitingPool::new(options.parallelism),
            download_pool: WaitingPool::new(DOWNLOADS),
            schema_pool: WaitingPool::new(RUNNING_PROVIDERS.min(rayon::current_num_threads())),
            traces: Memo::default(),
            unreadable_values: Memo::default(),
        }
    }

    /// Runs `work` with a loader that sees `overlay` on top of the disk.
    pub fn with_loader<T>(
        &self,
        options: &LoadOptions,
        policy: &Policy,
        overlay: &Overlay,
        work: impl FnOnce(&Loader) -> T,
    ) -> T {
        self.with_variant(options, policy, overlay, Variant::AsWritten, work)
    }

    pub fn with_variant<T>(
        &self,
        options: &LoadOptions,
        policy: &Policy,
        overlay: &Overlay,
        variant: Variant,
        work: impl FnOnce(&Loader) -> T,
    ) -> T {
        let files = Files::new(&self.disk, overlay);
        work(&Loader {
            options,
            policy,
            shared: self,
            files: &files,
            modules: Modules::new(&files, &self.parsed),
            versions: VersionFiles::new(&files),
            variant,
        })
    }
}
