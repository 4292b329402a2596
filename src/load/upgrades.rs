//! Looks up the version and the hashes to which `--upgrade` takes each lock entry.

use rayon::prelude::*;
use semver::Version;

use super::hashes::EntryToCheck;
use super::loader::Loader;
use crate::lockfile::LockEntry;
use crate::model::Model;
use crate::model::coverage::EntryCoverage;
use crate::model::lock::Lock;
use crate::model::root::Root;
use crate::model::upgrade::{Upgrade, init_accepts};
use crate::providers::RootFolders;
use crate::value::addr::Provider;
use crate::value::words::and;

/// An entry that cannot move, and why.
struct Stuck {
    /// The index of its lock file in the model.
    lock: usize,
    provider: Provider,
    reason: String,
}

/// A version that a lock file is to get.
pub struct WantedEntry<'a> {
    /// The index of the lock file in the model.
    pub lock: usize,
    pub provider: &'a Provider,
    pub version: &'a Version,
}

impl Loader<'_> {
    pub fn new_entries(&self, model: &Model, wanted: &[WantedEntry]) -> Vec<Upgrade> {
        let entries = wanted.iter().map(
            |&WantedEntry {
                 lock,
                 provider,
                 version,
             }| {
                let folders = self.plugin_folders(
                    model.root(model.locks[lock].root),
                    model.locks[lock].release.tool,
                );
                self.new_entry_to_check(lock, provider.clone(), version.clone(), &folders)
            },
        );

        let entries = entries.collect();
        let checked = self.looking_up(|| self.check_all(entries));
        checked
            .iter()
            .map(|(entry, coverage)| self.upgrade(model, entry, coverage))
            .collect()
    }
    pub fn add_upgrades(&self, model: &mut Model) {
        if self.policy.upgrades.is_empty() {
            return;
        }

        let (checked, stuck) = self.looking_up(|| {
            let locks = model.locks.par_iter().enumerate();
            let chosen: Vec<_> = locks
                .flat_map_iter(|(index, lock)| self.choose_versions(model, index, lock))
                .collect();

            let (mut entries, mut stuck) = (Vec::new(), Vec::new());
            for choice in chosen {
                match choice {
                    Ok(entry) => entries.push(entry),
                    Err(found) => stuck.push(found),
                }
            }
            (self.check_all(entries), stuck)
        });

        model.notices.extend(self.about_unlocked_names(model));
        for Stuck {
            lock,
            provider,
            reason,
        } in stuck
        {
            model.locks[lock].upgrades.insert(provider, Err(reason));
        }
        for (entry, coverage) in checked {
            let upgrade = self.upgrade(model, &entry, &coverage);
            model.locks[entry.lock]
                .upgrades
                .insert(entry.provider, upgrade);
        }
    }

    /// A provider that no lock file has is most likely misspelt.
    fn about_unlocked_names(&self, model: &Model) -> Vec<String> {
        let sources = &self.policy.upgrades.named;
        let entries = model.locks.iter().flat_map(|lock| &lock.file.entries);

        sources
            .iter()
            .filter(|source| !entries.clone().any(|entry| source.names(&entry.provider)))
            .map(|source| format!("--upgrade names {source}, which is in no lock file; check its namespace and host"))
            .collect()
    }

    fn choose_versions(
        &self,
        model: &Model,
        index: usize,
        lock: &Lock,
    ) -> Vec<Result<EntryToCheck, Stuck>> {
        let Some(root) = model.root(lock.root).filter(|_| lock.file.is_valid()) else {
            return Vec::new();
        };
        let folders = self.plugin_folders(Some(root), lock.release.tool);

        let mut chosen = Vec::new();
        for entry in &lock.file.entries {
            let provider = entry.provider.clone();
            let constraint = root.constraint(&provider);
            let is_needed = root.needs.contains_key(&provider) || !root.tree.is_complete();
            // The planner moves an entry whose version was named, together with its constraints.
            if !is_needed
                || root
                    .versions
                    .get(&provider)
                    .is_some_and(|versions| versions.wanted().is_some())
                || !self
                    .policy
                    .upgrades
                    .include(entry, &constraint, &lock.release)
            {
                continue;
            }

            match self.newest_allowed(lock, root, entry, &folders) {
                // A mirror may simply lack the version that is locked.
                Ok(version)
                    if version <= entry.version
                        && init_accepts(entry, &constraint, &lock.release) => {}
                Ok(version) => chosen.push(Ok(
                    self.new_entry_to_check(index, provider, version, &folders)
                )),
                Err(reason) => chosen.push(Err(Stuck {
                    lock: index,
                    provider,
                    reason,
                })),
            }
        }
        chosen
    }

    fn newest_allowed(
        &self,
        lock: &Lock,
        root: &Root,
        entry: &LockEntry,
        folders: &RootFolders,
    ) -> Result<Version, String> {
        let providers = &self.shared.providers;
        let provider = &entry.provider;

        if !root.tree.is_complete() {
            return Err("a part of the configuration was not read, and may limit the version; --online fetches remote modules".into());
        }
        if lock.shared {
            return Err(
                "the lock file is shared through a link, and other roots may need another version"
                    .into(),
            );
        }
        if !providers.has_current_versions(provider, folders) {
            return Err(format!(
                "the versions of {} are not known; add --online or --mirror",
                provider.short()
            ));
        }

        let newest = providers.newest_version(provider, &root.constraint(provider), folders);
        newest.ok_or_else(|| {
            format!(
                "no version of {} that the constraints allow was found",
                provider.short()
            )
        })
    }

    fn upgrade(&self, model: &Model, entry: &EntryToCheck, coverage: &EntryCoverage) -> Upgrade {
        let lock = &model.locks[entry.lock];
        let root = model.root(lock.root);

        let Some(new) = root.and_then(|root| entry.to_new_entry(root, coverage)) else {
            let platforms = entry.platforms.iter();
            let missing =
                platforms.filter(|platform| !coverage.covered_after_repair.contains(platform));
            return Err(format!(
                "no hash of version {} was found for {}",
                entry.version,
                and(missing)
            ));
        };

        // Nothing says which platforms the old hashes were for.
        let old = lock
            .file
            .entry(&entry.provider)
            .map_or(0, |old| old.h1().count());
        if self.policy.platforms.is_empty()
            && old > new.hashes.iter().filter(|hash| hash.is_h1()).count()
        {
            return Err(format!(
                "the entry has {old} h1 hashes, and would be locked for fewer platforms; name them with --platform"
            ));
        }
        Ok(new)
    }
}
