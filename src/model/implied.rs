//! The providers that a module uses with no `source`, and the addresses at which they really live.
//!
//! The address is the one that a legacy name in the state would get, if that is not the implied
//! one, so that a repaired state and a repaired configuration agree.

use super::policy::Policy;
use super::resolve::{self, ResolvedProvider};
use super::root::Root;
use super::tree::ModuleNode;
use super::whole::Model;
use crate::known;
use crate::value::addr::Provider;

/// A provider that a module uses with no `source`.
pub struct ImpliedProvider<'a> {
    pub root: &'a Root,
    pub node: &'a ModuleNode,
    /// Its local name in that module.
    pub name: &'a str,
    /// The address that the name implies: `hashicorp/NAME`, on the registry of the root's tool.
    pub address: &'a Provider,
}

/// Each use of a provider with no `source` in a root's modules.
pub fn providers_of(root: &Root) -> Vec<ImpliedProvider<'_>> {
    let mut implied = Vec::new();

    for (address, uses) in &root.needs {
        for used in uses {
            let node = &root.tree.nodes[used.node];
            let name = &used.local_name;
            if !node.module.providers[name].has_source() {
                implied.push(ImpliedProvider {
                    root,
                    node,
                    name,
                    address,
                });
            }
        }
    }
    implied
}

impl ImpliedProvider<'_> {
    /// Whether HashiCorp publishes it, or a filesystem mirror holds it under `hashicorp/`.
    pub fn is_correct(&self) -> bool {
        known::providers::named(self.name).is_some_and(|known| known.is_hashicorps())
            || self.root.mirrored.contains_key(self.address)
    }

    /// Whether `init` is known to find something at the implied address, if only an old copy.
    pub fn installs(&self, model: &Model) -> bool {
        if resolve::installs_without_source(self.root, self.name) {
            return true;
        }

        // A state can be given any address by hand, so it counts only where the table is silent.
        let every_workspace = true;
        known::providers::named(self.name).is_none()
            && model
                .state_providers(self.root, every_workspace)
                .contains(self.address)
    }

    /// Whether `--map` mentions the provider, by its name or by its implied address.
    pub fn is_mapped(&self, policy: &Policy) -> bool {
        resolve::mapped_name(policy, self.name).is_some()
            || resolve::mapped_need(policy, self.root, self.address).is_some()
    }

    /// Where the provider is published, if that is known and is not the implied address.
    pub fn actual_address(&self, model: &Model, policy: &Policy) -> Option<ResolvedProvider> {
        if self.is_correct() && !self.is_mapped(policy) {
            return None;
        }

        let module = &self.node.path;
        let as_in_state = resolve::legacy_name(model, policy, Some(self.root), module, self.name);
        if let Some(resolved) = as_in_state
            && !self.is_same_as(&resolved.provider)
        {
            return Some(resolved);
        }

        // `--map github=hashicorp/github` says that the implied address is the one to keep.
        if self.is_mapped(policy) {
            return None;
        }
        self.in_other_modules().or_else(|| self.in_table())
    }

    fn in_other_modules(&self) -> Option<ResolvedProvider> {
        let needed = self.root.needs.keys();
        let others: Vec<&Provider> = needed.filter(|other| self.has_alternative(other)).collect();

        let [only] = others[..] else {
            return None;
        };
        Some(ResolvedProvider::new(only.clone(), "the other modules"))
    }

    fn in_table(&self) -> Option<ResolvedProvider> {
        let provider = known::providers::named(self.name)?.certain()?;
        self.has_alternative(provider)
            .then(|| ResolvedProvider::new(provider.clone(), resolve::TABLE))
    }

    /// Whether `other` has the implied address, on the registry of either tool.
    fn is_same_as(&self, other: &Provider) -> bool {
        other.on_registry_of(self.root.release.tool) == *self.address
    }

    /// Whether `other` is a provider of the same type at another address.
    fn has_alternative(&self, other: &Provider) -> bool {
        other.name() == self.name && !self.is_same_as(other)
    }
}
