//! Looks up the hashes for each lock entry, and for each entry that `init` would add.
//!
//! The result says which platforms each entry covers and what a repair may add, so that the rules
//! need no I/O.

use std::collections::{BTreeSet, HashMap};
use std::slice;

use rayon::prelude::*;
use semver::Version;

use super::loader::Loader;
use crate::lockfile::LockEntry;
use crate::lockfile::change::NewEntry;
use crate::model::Model;
use crate::model::coverage::{EntryCoverage, assess};
use crate::model::evidence::Hashes;
use crate::model::lock::{Lock, UnaddableEntry};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::providers::{HashQuery, RootFolders};
use crate::value::addr::Provider;
use crate::value::platform::Platform;

/// One provider version to find hashes for.
pub struct EntryToCheck {
    /// The index of its lock file in the model.
    pub lock: usize,
    pub provider: Provider,
    pub version: Version,
    recorded: Hashes,
    pub platforms: Vec<Platform>,
    folders: RootFolders,
    /// Whether the lock file does not have it yet.
    is_new: bool,
}

impl EntryToCheck {
    /// The entry to write for a version that `root` has not locked yet. None unless the hashes of all
    /// its platforms were found.
    pub fn to_new_entry(&self, root: &Root, coverage: &EntryCoverage) -> Option<NewEntry> {
        (coverage.covered_after_repair == self.platforms).then(|| NewEntry {
            provider: self.provider.clone(),
            version: self.version.clone(),
            constraints: root.constraint(&self.provider).to_string(),
            hashes: coverage.additions.clone(),
        })
    }

    fn query<'a>(&'a self, platforms: &'a [Platform]) -> HashQuery<'a> {
        HashQuery {
            provider: &self.provider,
            version: &self.version,
            recorded: &self.recorded,
            platforms,
        }
    }
}

impl Loader<'_> {
    pub fn add_coverage(&self, model: &mut Model) {
        let checked = self.looking_up(|| {
            let locks = model.locks.par_iter().enumerate();
            let entries =
                locks.flat_map_iter(|(index, lock)| self.entries_to_check(model, index, lock));
            self.check_all(entries.collect())
        });

        for (entry, coverage) in checked {
            record(model, entry, coverage);
        }
    }

    /// Runs `work` with more threads if its look-ups may have to wait for a server.
    pub fn looking_up<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if self.shared.providers.may_connect() {
            self.shared.download_pool.run(work)
        } else {
            work()
        }
    }

    pub fn check_all(&self, entries: Vec<EntryToCheck>) -> Vec<(EntryToCheck, EntryCoverage)> {
        self.prefetch(&entries);

        let coverages: Vec<EntryCoverage> =
            entries.par_iter().map(|entry| self.check(entry)).collect();
        entries.into_iter().zip(coverages).collect()
    }

    /// A version that the lock file with this index does not have yet.
    pub fn new_entry_to_check(
        &self,
        lock: usize,
        provider: Provider,
        version: Version,
        folders: &RootFolders,
    ) -> EntryToCheck {
        EntryToCheck {
            lock,
            provider,
            version,
            recorded: Hashes::new(),
            platforms: self.policy.platforms_to_lock(),
            folders: folders.clone(),
            is_new: true,
        }
    }

    fn entries_to_check(&self, model: &Model, index: usize, lock: &Lock) -> Vec<EntryToCheck> {
        if !lock.file.is_valid() {
            return Vec::new();
        }
        let root = model.root(lock.root);
        let folders = self.plugin_folders(root, lock.release.tool);

        let mut entries = Vec::new();
        for entry in lock
            .file
            .entries
            .iter()
            .filter(|entry| !lock.is_on_wrong_registry(entry, root))
            .filter(|entry| !lock.moves_to_another_version(&entry.provider))
        {
            entries.push(EntryToCheck {
                lock: index,
                provider: entry.provider.clone(),
                version: entry.version.clone(),
                recorded: entry.hashes.clone(),
                platforms: self.platforms_for(entry),
                folders: folders.clone(),
                is_new: false,
            });
        }

        // A module that was not read may forbid the version that would be chosen.
        let Some(root) = root.filter(|root| root.tree.is_complete()) else {
            return entries;
        };
        for provider in self.providers_to_add(model, lock, root) {
            if let Some(version) = self.version_to_lock(root, &provider, &folders) {
                entries.push(self.new_entry_to_check(index, provider, version, &folders));
            }
        }
        entries
    }

    /// A version that is locked for the other tool's registry is kept, or nothing is locked at all.
    fn version_to_lock(
        &self,
        root: &Root,
        provider: &Provider,
        folders: &RootFolders,
    ) -> Option<Version> {
        let allowed = root.constraint(provider);
        match root.lock_entry(provider) {
            Some(other) => allowed
                .allows(&other.version)
                .then(|| other.version.clone()),
            None => self
                .shared
                .providers
                .newest_version(provider, &allowed, folders),
        }
    }

    /// The providers for which a fix may add an entry.
    fn providers_to_add(&self, model: &Model, lock: &Lock, root: &Root) -> BTreeSet<Provider> {
        let need = if lock.exists {
            Need::NewLockEntries
        } else {
            Need::NewLockFiles
        };
        let mut providers = BTreeSet::new();
        if self.policy.needs.contains(&need) {
            providers = model.missing_providers(lock);
        }

        let cloud_init = Provider::cloud_init(root.release.tool);
        if self.policy.needs.contains(&Need::TemplateMigration)
            && lock.exists
            && lock.file.entry(&cloud_init).is_none()
            && root.has_resource_type("template_cloudinit_config")
        {
            providers.insert(cloud_init);
        }
        providers
    }

    /// An entry with no h1 hash at all works nowhere, so it needs one even if no platform was named.
    fn platforms_for(&self, entry: &LockEntry) -> Vec<Platform> {
        if entry.h1().next().is_none() {
            self.policy.platforms_to_lock()
        } else {
            self.policy.platforms.clone()
        }
    }

    /// Fetches each distinct package on a thread of its own. If this were left to the entries, many
    /// threads would wait for one download while the other packages had none.
    fn prefetch(&self, entries: &[EntryToCheck]) {
        let mut first_to_need = HashMap::new();
        for entry in entries {
            for platform in &entry.platforms {
                first_to_need
                    .entry((&entry.provider, &entry.version, platform))
                    .or_insert(entry);
            }
        }

        let packages: Vec<_> = first_to_need.into_iter().collect();
        packages
            .into_par_iter()
            .with_max_len(1)
            .for_each(|((_, _, platform), entry)| {
                self.shared
                    .providers
                    .hashes(&entry.query(slice::from_ref(platform)), &entry.folders);
            });
    }

    fn check(&self, entry: &EntryToCheck) -> EntryCoverage {
        let sources = self
            .shared
            .providers
            .hashes(&entry.query(&entry.platforms), &entry.folders);
        let mut coverage = assess(
            &entry.version,
            &entry.recorded,
            &self.policy.platforms,
            &entry.platforms,
            &sources,
        );

        // An entry with no hashes works everywhere. The planner holds a new one, and says why.
        if !entry.is_new
            && entry.recorded.is_empty()
            && self.policy.refuses_hashes(&coverage.additions)
        {
            coverage.additions.clear();
            coverage.covered_after_repair.clear();
        }
        coverage
    }
}

fn record(model: &mut Model, entry: EntryToCheck, coverage: EntryCoverage) {
    let lock = &mut model.locks[entry.lock];
    let root = lock.root.map(|index| &model.roots[index]);

    if !entry.is_new {
        lock.coverage.insert(entry.provider, coverage);
    } else if let Some(new) = root.and_then(|root| entry.to_new_entry(root, &coverage)) {
        lock.addable.insert(entry.provider, new);
    } else {
        let version = entry.version;
        lock.not_addable
            .insert(entry.provider, UnaddableEntry { version, coverage });
    }
}
