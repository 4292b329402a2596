//! A lock file together with the evidence about its entries.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::Model;
use super::coverage::EntryCoverage;
use super::finding::Location;
use super::root::Root;
use crate::lockfile::change::{LockChange, NewEntry};
use crate::lockfile::{LockEntry, LockFile};
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};

pub struct Lock {
    /// Empty, if the root has none yet.
    pub file: Arc<LockFile>,
    pub exists: bool,
    /// Whether a link lets other roots use the same file.
    pub shared: bool,
    pub root: Option<usize>,
    pub release: Release,
    pub coverage: BTreeMap<Provider, EntryCoverage>,
    /// Entries that could be added for needed providers that have none.
    pub addable: BTreeMap<Provider, NewEntry>,
    /// The others, each with the version that `init` would pick and what stands in its way.
    pub not_addable: BTreeMap<Provider, (Version, EntryCoverage)>,
}

impl Lock {
    /// The entries of a valid file that the release will use.
    pub fn assessed(&self) -> impl Iterator<Item = (&LockEntry, &EntryCoverage)> {
        self.file
            .entries
            .iter()
            .filter_map(|entry| Some((entry, self.coverage.get(&entry.provider)?)))
    }

    /// Every release that was weighed, be it locked or only wanted, with the place to report it.
    pub fn weighed(&self) -> impl Iterator<Item = (Location, &Provider, &Version, &EntryCoverage)> {
        let locked = self.assessed().map(|(entry, found)| {
            (
                (&entry.header).into(),
                &entry.provider,
                &entry.version,
                found,
            )
        });
        let wanted = self.not_addable.iter().map(|(provider, (version, found))| {
            ((&self.file.source.path).into(), provider, version, found)
        });
        locked.chain(wanted)
    }

    /// Whether an entry is on Terraform's registry where OpenTofu will look on its own.
    pub fn is_on_wrong_registry(&self, entry: &LockEntry, root: Option<&Root>) -> bool {
        self.release.tool == Tool::Tofu
            && entry.provider.host() == Tool::Terraform.registry()
            && root.is_none_or(|root| !root.needs.contains_key(&entry.provider))
    }

    /// The providers that `init` would add.
    pub fn missing_providers(&self, model: &Model) -> BTreeSet<Provider> {
        let Some(root) = model.root(self.root).filter(|_| self.file.is_valid()) else {
            return BTreeSet::new();
        };
        let mut needed = model.state_providers(root, false);
        needed.extend(root.needs.keys().cloned());
        for entry in &self.file.entries {
            needed.remove(&entry.provider);
            if self.is_on_wrong_registry(entry, Some(root)) {
                needed.remove(&entry.provider.on_registry_of(Tool::Tofu));
            }
        }
        needed
    }

    /// What `providers lock` would do to the entries that are there: add every hash that the
    /// evidence supports, and bring `constraints` up to date.
    pub fn refresh(&self, root: Option<&Root>) -> Vec<LockChange> {
        let mut changes = Vec::new();
        for (entry, assessment) in self.assessed() {
            if !assessment.additions.is_empty() {
                changes.push(LockChange::AddHashes(
                    entry.provider.clone(),
                    assessment.additions.clone(),
                ));
            }
            let known = root.filter(|root| {
                !self.shared && root.tree.is_complete() && root.needs.contains_key(&entry.provider)
            });
            let current = known
                .map(|root| root.constraint(&entry.provider))
                .filter(|all| all.allows(&entry.version));
            let outdated = current
                .map(|all| all.to_string())
                .filter(|text| *text != entry.constraints);
            changes.extend(
                outdated.map(|text| LockChange::SetConstraints(entry.provider.clone(), text)),
            );
        }
        changes
    }
}
