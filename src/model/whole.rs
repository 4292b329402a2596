//! The model as a whole: all the roots, states and lock files of one loading.
//!
//! They refer to each other by their indexes in these lists.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use semver::Version;

use super::failure::Failure;
use super::lock::Lock;
use super::root::{OTHER_STATES, Root};
use super::stored::StateFile;
use super::unfinished::UnfinishedRepair;
use super::verification::Verification;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::config::pipeline::Jobs;
use crate::config::renames::Rename;
use crate::lockfile::LockEntry;
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::release::Tool;

#[derive(Default)]
pub struct Model {
    pub roots: Vec<Root>,
    pub states: Vec<StateFile>,
    /// The states that belong to an environment which the user did not name. None may be written.
    pub unnamed_states: HashSet<FilePath>,
    pub locks: Vec<Lock>,
    /// The CI jobs that run Terraform or OpenTofu.
    pub jobs: Jobs,
    /// The address that the registry gave for each legacy name that it was asked about.
    pub legacy_addresses: HashMap<String, Provider>,
    /// With `--verify`, what the real binary said about each root, by the root's folder.
    pub verifications: HashMap<FilePath, Arc<Verification>>,
    /// Whether the input folders hold something that was left out, as when no change affects it.
    pub has_left_out_inputs: bool,
    /// Under `--changed-since`, the blocks that have another name than before, by the folder of their module.
    pub renames: HashMap<FilePath, Vec<Rename>>,
    /// What stopped runs of `fix` have left.
    pub unfinished: Vec<Arc<UnfinishedRepair>>,
    /// What such runs have left that is of no use: finished records, and staging folders.
    pub litter: Vec<FilePath>,
    pub failures: Vec<Failure>,
    /// Things worth saying that are neither findings nor failures.
    pub notices: Vec<String>,
    /// For [`Self::fullest_entry`], worked out on first use.
    fullest_entries: OnceLock<HashMap<Provider, HashMap<Version, EntryIndex>>>,
}

#[derive(Clone, Copy)]
struct EntryIndex {
    lock: usize,
    entry: usize,
}

impl Model {
    pub fn root(&self, index: Option<usize>) -> Option<&Root> {
        index.map(|index| &self.roots[index])
    }

    pub fn states_of<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = &'a StateFile> {
        root.states.iter().map(|&index| &self.states[index])
    }

    /// Those of them that its Terraform reads.
    pub fn states_in_use<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = &'a StateFile> {
        self.states_of(root).filter(|file| !file.is_stray)
    }

    /// Those that a plan starts from.
    pub fn planned_states<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = &'a StateFile> {
        self.states_of(root).filter(|file| root.plans_from(file))
    }

    /// How many objects the next plan of each of those would destroy, as far as is known.
    pub fn destroys(&self, root: &Root) -> usize {
        self.planned_states(root)
            .map(|file| file.outlook.destroys().count())
            .sum()
    }

    /// The providers in a root's states, as its tool sees them: of every workspace, or of `default` only.
    pub fn state_providers(&self, root: &Root, every_workspace: bool) -> BTreeSet<Provider> {
        let files = self
            .states_of(root)
            .filter(|file| every_workspace || file.workspace.as_deref() == Some(DEFAULT_WORKSPACE));

        root.providers_in(files)
    }

    /// Whether a root is among the inputs, or has a state that is.
    pub fn is_asked_about(&self, root: &Root) -> bool {
        root.in_scope || self.states_of(root).any(|file| file.in_scope)
    }

    /// The providers that `init` would add to a lock file.
    pub fn missing_providers(&self, lock: &Lock) -> BTreeSet<Provider> {
        let Some(root) = self.root(lock.root) else {
            return BTreeSet::new();
        };
        if !lock.file.is_valid() {
            return BTreeSet::new();
        }

        let every_workspace = false;
        let mut missing = self.state_providers(root, every_workspace);
        missing.extend(root.needs.keys().cloned());

        for entry in &lock.file.entries {
            missing.remove(&entry.provider);
            // Such an entry is to be moved, which `lock-wrong-registry` reports.
            if lock.is_on_wrong_registry(entry, Some(root)) {
                missing.remove(&entry.provider.on_registry_of(Tool::Tofu));
            }
        }
        missing
    }

    /// Of the entries for one provider version in all lock files, the first that has the most h1 hashes.
    pub fn fullest_entry(&self, provider: &Provider, version: &Version) -> Option<&LockEntry> {
        let fullest = self
            .fullest_entries
            .get_or_init(|| self.find_fullest_entries());
        Some(self.entry_at(*fullest.get(provider)?.get(version)?))
    }

    fn find_fullest_entries(&self) -> HashMap<Provider, HashMap<Version, EntryIndex>> {
        let mut fullest: HashMap<Provider, HashMap<Version, EntryIndex>> = HashMap::new();
        for (lock_index, lock) in self.locks.iter().enumerate() {
            for (entry_index, entry) in lock.file.entries.iter().enumerate() {
                let index = EntryIndex {
                    lock: lock_index,
                    entry: entry_index,
                };
                let versions = fullest.entry(entry.provider.clone()).or_default();
                let best = versions.entry(entry.version.clone()).or_insert(index);
                if entry.h1().count() > self.entry_at(*best).h1().count() {
                    *best = index;
                }
            }
        }
        fullest
    }

    fn entry_at(&self, index: EntryIndex) -> &LockEntry {
        &self.locks[index.lock].file.entries[index.entry]
    }

    /// Why a state that the root is known to use was not seen, if one was not.
    pub fn unread_state_in_use(&self, root: &Root) -> Option<String> {
        let first_opaque = || {
            Some(
                self.states_in_use(root)
                    .find(|file| file.is_opaque())?
                    .path
                    .clone(),
            )
        };
        let opaque = root.answers.opaque_state.get_or_init(first_opaque);
        let reason = root.state_not_read.clone();
        reason.or_else(|| Some(format!("{} cannot be inspected", opaque.as_ref()?)))
    }

    /// Why a repair cannot count on having seen every state of the root, if it cannot.
    pub fn unread_state(&self, root: &Root) -> Option<String> {
        let reason = self.unread_state_in_use(root);
        let missing = || {
            let path = &root.whereabouts.missing.first()?.path;
            Some(format!(
                "there is no state at {path}; if the root is new, add --ignore state-missing"
            ))
        };
        reason
            .or_else(|| root.may_have_other_states.then(|| OTHER_STATES.to_owned()))
            .or_else(missing)
    }

    /// A root that keeps a state somewhere in a bucket or a container, and does not say where.
    pub fn root_with_unknown_place(&self) -> Option<&Root> {
        self.roots
            .iter()
            .filter(|root| !root.is_also_called)
            .find(|root| {
                let in_buckets = root.backends_in_use().filter(|(_, backend)| {
                    ["s3", "gcs", "azurerm"].contains(&backend.kind.as_str())
                });
                let in_buckets = in_buckets.count();
                in_buckets > root.whereabouts.places.len()
                    || (in_buckets > 0 && root.may_have_other_states)
            })
    }
}
