//! Looks up the addresses that a repair would write: which versions they have, and with what hashes.
//!
//! Only the addresses that some repair could need are asked about, so most runs ask nothing.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::loader::Loader;
use crate::known;
use crate::model::coverage::assess;
use crate::model::destination::{Move, OfferedVersions};
use crate::model::evidence::Hashes;
use crate::model::lock::Lock;
use crate::model::pinned::PinnedVersion;
use crate::model::root::Root;
use crate::model::{Model, implied, moves};
use crate::providers::HashQuery;
use crate::value::addr::MapFrom;
use crate::value::addr::Provider;
use crate::value::release::Tool;

/// What was found out for one root.
struct Destinations {
    moves: Vec<Move>,
    offered: BTreeMap<Provider, OfferedVersions>,
    unknown: Vec<Provider>,
}

impl Loader<'_> {
    pub fn add_destinations(&self, model: &mut Model) {
        let found = if self.shared.providers.may_connect() {
            self.shared
                .download_pool
                .run(|| self.destinations_of_all(model))
        } else {
            self.destinations_of_all(model)
        };

        for (root, destinations) in model.roots.iter_mut().zip(found) {
            root.moves = destinations.moves;
            root.offered = destinations.offered;
            root.unknown_addresses = destinations.unknown;

            let origins = root.moves.iter().map(|requested| requested.from.clone());
            let implied = self.mapped_legacy_names(root).map(|(from, _)| from);
            for from in Vec::from_iter(origins.chain(implied)) {
                self.add_if_mirrored(root, from);
            }
        }
    }

    /// What OpenTofu finds at its own registry for the entries that were made for Terraform's.
    pub fn on_tofus_registry(
        &self,
        lock: &Lock,
        root: Option<&Root>,
    ) -> BTreeMap<Provider, OfferedVersions> {
        let mut offered = BTreeMap::new();
        for entry in &lock.file.entries {
            if lock.is_on_wrong_registry(entry, root) {
                let address = entry.provider.on_registry_of(Tool::Tofu);
                let folders = self.plugin_folders(root, Tool::Tofu);
                let versions = self.shared.providers.offered_versions(&address, &folders);
                offered.insert(address, versions);
            }
        }
        offered
    }

    /// Whether any source that one of the roots would install from has a version of `provider`.
    pub fn is_offered(&self, roots: &[Root], provider: &Provider) -> bool {
        let tool = self.policy.release(Tool::Terraform).tool;
        let of_roots = roots
            .iter()
            .map(|root| self.plugin_folders(Some(root), root.release.tool));

        of_roots
            .chain([self.plugin_folders(None, tool)])
            .any(|folders| {
                let address = provider.on_registry_of(folders.tool);
                let offered = self.shared.providers.offered_versions(&address, &folders);
                !offered.versions.is_empty()
            })
    }

    fn destinations_of_all(&self, model: &Model) -> Vec<Destinations> {
        model
            .roots
            .par_iter()
            .map(|root| self.destinations_of(model, root))
            .collect()
    }

    fn destinations_of(&self, model: &Model, root: &Root) -> Destinations {
        let mut moves = moves::requested(model, self.policy, root);
        for requested in &mut moves {
            requested.hashes = self.hashes_after(requested, root).unwrap_or_default();
        }

        let mut addresses = self.sources_for_pinned_providers(model, root);
        addresses.extend(moves.iter().map(|requested| requested.to.clone()));

        let mut offered = BTreeMap::new();
        for address in addresses {
            let folders = self.plugin_folders(Some(root), root.release.tool);
            let versions = self.shared.providers.offered_versions(&address, &folders);
            offered.insert(address, versions);
        }
        Destinations {
            unknown: self.unknown_mapped_addresses(model, root, &moves),
            moves,
            offered,
        }
    }

    /// The addresses that `--map` has given the root or is going to, of which nothing shows that they exist.
    fn unknown_mapped_addresses(
        &self,
        model: &Model,
        root: &Root,
        moves: &[Move],
    ) -> Vec<Provider> {
        if self.policy.maps.is_empty() {
            return Vec::new();
        }

        let mut used = root.providers_in(model.states_in_use(root));
        used.extend(root.needs.keys().cloned());
        used.extend(moves.iter().map(|requested| requested.to.clone()));
        used.extend(self.mapped_legacy_names(root).map(|(_, to)| to));

        let folders = self.plugin_folders(Some(root), root.release.tool);
        let is_known = |provider: &Provider| {
            known::providers::is_listed(provider)
                || root
                    .lock_entry(provider)
                    .is_some_and(|entry| !entry.hashes.is_empty())
                || !self
                    .shared
                    .providers
                    .offered_versions(provider, &folders)
                    .versions
                    .is_empty()
        };

        let maps = self.policy.maps.iter();
        let mapped: BTreeSet<Provider> = maps
            .map(|map| root.translate(map.to.resolve(Tool::Terraform)))
            .collect();
        mapped
            .into_iter()
            .filter(|provider| used.contains(provider) && !is_known(provider))
            .collect()
    }

    /// For each legacy name that is mapped and that the root uses with no `source`, the address that it
    /// implies and the one that it is given.
    fn mapped_legacy_names(&self, root: &Root) -> impl Iterator<Item = (Provider, Provider)> {
        self.policy.maps.iter().filter_map(|map| {
            let MapFrom::Legacy(name) = &map.from else {
                return None;
            };
            let implied = Provider::implied(name, root.release.tool);
            let to = root.translate(map.to.resolve(Tool::Terraform));
            root.needs.contains_key(&implied).then_some((implied, to))
        })
    }

    /// The addresses that would be declared for providers that have a pin but no `source`.
    fn sources_for_pinned_providers(&self, model: &Model, root: &Root) -> BTreeSet<Provider> {
        let mut addresses = BTreeSet::new();
        for implied in implied::providers_of(root) {
            let Some(actual) = implied.actual_address(model, self.policy) else {
                continue;
            };

            let to = root.translate(actual.provider);
            if PinnedVersion::of(root, implied.address, &to).has_upper_bound() {
                addresses.insert(to);
            }
        }
        addresses
    }

    /// The hashes with which the locked version would be locked at its new address.
    fn hashes_after(&self, requested: &Move, root: &Root) -> Option<Hashes> {
        let lock = root.lock.as_ref()?;
        if lock.entry(&requested.to).is_some() {
            return None;
        }

        let version = &lock.entry(&requested.from)?.version;
        let recorded = Hashes::new();
        let platforms = self.policy.platforms_to_lock();
        let query = HashQuery {
            provider: &requested.to,
            version,
            recorded: &recorded,
            platforms: &platforms,
        };

        let folders = self.plugin_folders(Some(root), root.release.tool);
        let sources = self.shared.providers.hashes(&query, &folders);
        let coverage = assess(version, &recorded, &[], &platforms, &sources);
        (coverage.covered_after_repair == platforms).then_some(coverage.additions)
    }
}
