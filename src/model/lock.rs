//! A lock file together with what is known about its entries.
//!
//! A root that has no lock file gets one here too, an empty one, so that a fix can create it.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;

use super::coverage::EntryCoverage;
use super::destination::OfferedVersions;
use super::finding::Location;
use super::root::Root;
use super::upgrade::Upgrade;
use crate::lockfile::change::{LockChange, NewEntry};
use crate::lockfile::{LockEntry, LockFile};
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};

pub struct Lock {
    /// The parsed file, which is empty if it does not exist.
    pub file: Arc<LockFile>,
    pub exists: bool,
    /// Whether a link lets other roots use the same file.
    pub shared: bool,
    /// The index of its root in the model, if its configuration was read.
    pub root: Option<usize>,
    /// The Terraform or OpenTofu release that it is checked for.
    pub release: Release,
    /// How each entry compares with the sources of its provider. An entry that `release` would not
    /// use is left out, and so is every entry of an invalid file.
    pub coverage: BTreeMap<Provider, EntryCoverage>,
    /// The entries that could be added for providers that are needed but not locked.
    pub addable: BTreeMap<Provider, NewEntry>,
    /// The needed providers for which no entry could be made.
    pub not_addable: BTreeMap<Provider, UnaddableEntry>,
    /// Where `--upgrade` takes each entry that it would move. One that can move has no `coverage`,
    /// so that no hash of the old version is fetched or added.
    pub upgrades: BTreeMap<Provider, Upgrade>,
    /// What OpenTofu finds for each entry that is on the wrong registry, by its new address.
    pub on_tofus_registry: BTreeMap<Provider, OfferedVersions>,
}

pub struct UnaddableEntry {
    /// The version that `init` would pick.
    pub version: Version,
    /// What stands in its way.
    pub coverage: EntryCoverage,
}

/// A release of a provider that was compared with its sources.
pub struct AssessedRelease<'a> {
    /// Where to report it: its entry, or the lock file if it has none yet.
    pub location: Location,
    pub provider: &'a Provider,
    pub version: &'a Version,
    pub coverage: &'a EntryCoverage,
}

impl Lock {
    pub fn moves_to_another_version(&self, provider: &Provider) -> bool {
        self.upgrades.get(provider).is_some_and(Result::is_ok)
    }

    /// The entries that were compared with their sources, in the order of the file.
    pub fn assessed(&self) -> impl Iterator<Item = (&LockEntry, &EntryCoverage)> {
        self.file
            .entries
            .iter()
            .filter_map(|entry| Some((entry, self.coverage.get(&entry.provider)?)))
    }

    /// The releases that are locked, and then those that are needed but could not be added.
    pub fn assessed_releases(&self) -> Vec<AssessedRelease<'_>> {
        let mut releases = Vec::new();
        for (entry, coverage) in self.assessed() {
            releases.push(AssessedRelease {
                location: Location::from(&entry.header),
                provider: &entry.provider,
                version: &entry.version,
                coverage,
            });
        }

        for (provider, UnaddableEntry { version, coverage }) in &self.not_addable {
            releases.push(AssessedRelease {
                location: Location::from(&self.file.source.path),
                provider,
                version,
                coverage,
            });
        }
        releases
    }

    /// Whether an entry is for Terraform's registry although OpenTofu will install the provider
    /// from its own. That is so unless the configuration names Terraform's registry.
    pub fn is_on_wrong_registry(&self, entry: &LockEntry, root: Option<&Root>) -> bool {
        self.release.tool == Tool::Tofu
            && entry.provider.host() == Tool::Terraform.registry()
            && root.is_none_or(|root| !root.needs.contains_key(&entry.provider))
    }

    /// What `providers lock` would do to the existing entries: add every hash that may be added,
    /// and bring `constraints` up to date.
    pub fn updates_to_entries(&self, root: Option<&Root>) -> Vec<LockChange> {
        let mut changes = Vec::new();
        for (entry, coverage) in self.assessed() {
            if !coverage.additions.is_empty() {
                let hashes = coverage.additions.clone();
                changes.push(LockChange::AddHashes(entry.provider.clone(), hashes));
            }

            if let Some(root) = root
                && let Some(constraints) = self.current_constraints(entry, root)
                && constraints != entry.constraints
            {
                changes.push(LockChange::SetConstraints(
                    entry.provider.clone(),
                    constraints,
                ));
            }
        }
        changes
    }

    /// The `constraints` that `init` would write for an entry, if that is certain.
    fn current_constraints(&self, entry: &LockEntry, root: &Root) -> Option<String> {
        // Another root that shares the file, or a module that was not read, may have more of them.
        if self.shared || !root.tree.is_complete() || !root.needs.contains_key(&entry.provider) {
            return None;
        }

        let constraint = root.constraint(&entry.provider);
        constraint
            .allows(&entry.version)
            .then(|| constraint.to_string())
    }
}
