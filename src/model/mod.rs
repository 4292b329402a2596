//! Everything that was read, and the questions that several rules ask of it. Nothing here does I/O.

pub mod coverage;
pub mod evidence;
pub mod finding;
pub mod fix;
pub mod lock;
pub mod plugins;
pub mod policy;
pub mod resolve;
pub mod root;
pub mod stored;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::OnceLock;

use semver::Version;
use serde::Serialize;

use self::lock::Lock;
use self::root::Root;
use self::stored::StateFile;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::config::pipeline::Job;
use crate::lockfile::LockEntry;
use crate::value::addr::Provider;
use crate::value::path::FilePath;

#[derive(Default)]
pub struct Model {
    pub roots: Vec<Root>,
    pub states: Vec<StateFile>,
    pub locks: Vec<Lock>,
    pub jobs: Vec<Job>,
    /// What the registry answered about legacy names.
    pub legacy_addresses: HashMap<String, Provider>,
    pub failures: Vec<Failure>,
    /// Things worth saying that are neither findings nor failures.
    pub notices: Vec<String>,
    /// For each locked release, the lock and entry that have the most h1 hashes.
    pub fullest: OnceLock<HashMap<(Provider, Version), (usize, usize)>>,
}

/// Something that could not be read or written.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Failure {
    pub path: String,
    pub message: String,
}

impl Failure {
    pub fn new(path: &FilePath, cause: impl Display) -> Self {
        Self {
            path: path.shown().to_owned(),
            message: format!("{cause:#}"),
        }
    }
}

impl Model {
    pub fn root(&self, index: Option<usize>) -> Option<&Root> {
        index.map(|index| &self.roots[index])
    }

    pub fn states_of<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = &'a StateFile> {
        root.states.iter().map(|&index| &self.states[index])
    }

    /// The providers in a root's states, as its tool sees them: of every workspace, or of `default` only.
    pub fn state_providers(&self, root: &Root, every_workspace: bool) -> BTreeSet<Provider> {
        let files = self
            .states_of(root)
            .filter(|file| every_workspace || file.workspace.as_deref() == Some(DEFAULT_WORKSPACE));
        let mut seen = BTreeSet::new();
        let fields = files.flat_map(StateFile::fields);
        let distinct = fields.filter(|(_, field)| seen.insert(field.value.text.as_str()));
        let providers =
            distinct.filter_map(|(_, field)| field.reference()?.provider(root.release.tool));
        providers
            .filter(|provider| !provider.is_builtin())
            .map(|provider| root.translate(provider))
            .collect()
    }

    /// Of all the entries for one release, the first that has the most h1 hashes.
    pub fn fullest_entry(&self, provider: &Provider, version: &Version) -> Option<&LockEntry> {
        let entry = |(lock, index): (usize, usize)| &self.locks[lock].file.entries[index];
        let fullest = self.fullest.get_or_init(|| {
            let places =
                self.locks.iter().enumerate().flat_map(|(at, lock)| {
                    (0..lock.file.entries.len()).map(move |index| (at, index))
                });
            let mut places: Vec<_> = places.collect();
            places.sort_by_key(|place| (entry(*place).h1().count(), std::cmp::Reverse(*place)));
            places
                .into_iter()
                .map(|place| {
                    (
                        (entry(place).provider.clone(), entry(place).version.clone()),
                        place,
                    )
                })
                .collect()
        });
        fullest
            .get(&(provider.clone(), version.clone()))
            .copied()
            .map(entry)
    }

    /// Why a root's state was not seen, if it was not.
    pub fn unread_state(&self, root: &Root) -> Option<String> {
        let opaque = || {
            self.states_of(root)
                .find(|file| file.is_opaque())
                .map(|file| format!("{} cannot be inspected", file.path))
        };
        root.state_not_read.clone().or_else(opaque)
    }
}
