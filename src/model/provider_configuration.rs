//! Tells which `provider` block serves a resource, and whether the one that a state names is still there.

use std::collections::{HashMap, HashSet};

use super::root::Root;
use super::stored::StateFile;
use super::tree::{CallInTree, ModuleLookup};
use crate::config::file::ProviderName;
use crate::config::module::{LocalProvider, Module};
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::{ModulePath, Provider, ResourceAddr};

/// A provider configuration of the root or of one of its modules.
pub struct ProviderConfiguration {
    pub module: ModulePath,
    pub provider: Provider,
    pub alias: Option<String>,
}

impl Root {
    /// The configuration that a resource of the module at `path` gets, unless a module was not read.
    pub fn configuration_of(
        &self,
        path: &ModulePath,
        resource: &ResourceAddr,
    ) -> Option<ProviderConfiguration> {
        let mut module = self.module_at(path)?;
        let block = module.blocks().at(&resource.to_string())?;
        let mut name = match block.argument("provider") {
            Some(argument) => ProviderName::of(argument)?,
            None => ProviderName::default_of(resource.implied_provider()),
        };
        let provider = module.provider(&name.local_name, self.release.tool)?;

        let mut path = path.clone();
        while !configures(module, &name)
            && let Some(call) = path.0.pop()
        {
            module = self.module_at(&path)?;
            let mut passed = module.calls.get(&call)?.passed_providers().iter();
            if let Some(entry) = passed.find(|entry| entry.in_child == name) {
                name = entry.in_caller.clone();
            }
        }
        Some(ProviderConfiguration {
            module: path,
            provider,
            alias: name.alias,
        })
    }

    /// The `provider` blocks that a resource or one of `states` uses, each by its node and its name. A module that
    /// was not read may use all that it is given.
    pub fn configurations_in_use<'a>(
        &self,
        states: impl Iterator<Item = &'a StateFile>,
    ) -> HashSet<(usize, ProviderName)> {
        let mut waiting = self.configurations_named_by(states);
        let mut calls_by_callee: HashMap<Option<usize>, Vec<CallInTree>> = HashMap::new();
        for call in self.tree.calls() {
            calls_by_callee.entry(call.callee).or_default().push(call);
        }

        for CallInTree { block, caller, .. } in calls_by_callee.get(&None).into_iter().flatten() {
            let inherited = self.tree.nodes[0]
                .module
                .providers
                .keys()
                .map(|name| ProviderName::default_of(name));
            let passed = block
                .passed_providers()
                .iter()
                .map(|entry| entry.in_caller.clone());
            waiting.extend(inherited.chain(passed).map(|name| (*caller, name)));
        }

        let mut in_use = HashSet::new();
        while let Some((node, name)) = waiting.pop() {
            if !in_use.insert((node, name.clone()))
                || configures(&self.tree.nodes[node].module, &name)
            {
                continue;
            }
            for call in calls_by_callee.get(&Some(node)).into_iter().flatten() {
                waiting.extend(
                    self.name_in_caller(call, node, &name)
                        .map(|name| (call.caller, name)),
                );
            }
        }
        in_use
    }

    fn configurations_named_by<'a>(
        &self,
        states: impl Iterator<Item = &'a StateFile>,
    ) -> Vec<(usize, ProviderName)> {
        let mut named = Vec::new();
        for (index, node) in self.tree.nodes.iter().enumerate() {
            for resource in node.module.resources.values() {
                let block = resource
                    .provider
                    .as_ref()
                    .and_then(|_| node.module.blocks().at(&resource.address.to_string()));
                let name = block.and_then(|block| ProviderName::of(block.argument("provider")?));
                named.push((
                    index,
                    name.unwrap_or_else(|| ProviderName::default_of(resource.local_name())),
                ));
            }
        }

        let mut seen = HashSet::new();
        let fields = states
            .flat_map(StateFile::fields)
            .filter(|(_, field)| seen.insert(field.value.text.as_str()));
        for reference in fields.filter_map(|(_, field)| field.reference()) {
            let provider = reference
                .provider(self.release.tool)
                .map(|provider| self.translate(provider));
            if let (ModuleLookup::Found(node), Some(provider)) =
                (self.tree.find(&reference.module), provider)
            {
                named.extend(self.local_names(node, &provider).map(|local_name| {
                    (
                        node,
                        ProviderName {
                            local_name,
                            alias: reference.alias.clone(),
                        },
                    )
                }));
            }
        }
        named
    }

    /// A default configuration is inherited by the provider's address, whatever the caller calls that.
    fn name_in_caller(
        &self,
        call: &CallInTree,
        callee: usize,
        name: &ProviderName,
    ) -> Option<ProviderName> {
        if let Some(entry) = call
            .block
            .passed_providers()
            .iter()
            .find(|entry| entry.in_child == *name)
        {
            return Some(entry.in_caller.clone());
        }

        let provider = self.tree.nodes[callee]
            .module
            .provider(&name.local_name, self.release.tool)?;
        let local_name = self
            .local_names(call.caller, &provider)
            .next()
            .unwrap_or_else(|| name.local_name.clone());
        name.alias.is_none().then_some(ProviderName {
            local_name,
            alias: None,
        })
    }

    fn local_names(&self, node: usize, provider: &Provider) -> impl Iterator<Item = String> {
        let uses = self.needs.get(provider).into_iter().flatten();
        uses.filter(move |used| used.node == node)
            .map(|used| used.local_name.clone())
    }

    /// Whether the provider configuration that a state refers to certainly exists no longer.
    pub fn lacks_configuration(&self, reference: &ProviderRef) -> bool {
        let node = match self.tree.find(&reference.module) {
            ModuleLookup::Found(node) => node,
            ModuleLookup::Gone => return true,
            ModuleLookup::NotSeen => return false,
        };

        // The root module's default configuration always exists, even with no block.
        let is_root_default = node == 0 && reference.alias.is_none();
        if is_root_default || !self.tree.is_whole(node) {
            return false;
        }

        let module = &self.tree.nodes[node].module;
        !self.has_configuration(module, reference) && !self.is_passed_providers(&reference.module)
    }

    /// Whether `module` has a configuration of the provider, and with the alias, in `reference`.
    fn has_configuration(&self, module: &Module, reference: &ProviderRef) -> bool {
        let tool = self.release.tool;
        let in_state = reference
            .provider(tool)
            .map(|provider| self.translate(provider));

        module.providers.iter().any(|(name, local)| {
            let is_same_provider =
                reference.legacy_name() == Some(name) || in_state == module.provider(name, tool);
            is_same_provider && has_alias(local, reference.alias.as_ref())
        })
    }

    /// Whether the call of the module at `path` has a `providers` argument, which may supply it.
    fn is_passed_providers(&self, path: &ModulePath) -> bool {
        let Some((name, parent)) = path.0.split_last() else {
            return false;
        };

        self.module_at(&ModulePath(parent.to_vec()))
            .and_then(|caller| caller.calls.get(name))
            .is_some_and(|call| call.providers.is_some())
    }
}

/// A block with nothing in it only stands for what the caller passes.
fn configures(module: &Module, name: &ProviderName) -> bool {
    let mut blocks = module
        .providers
        .get(&name.local_name)
        .into_iter()
        .flat_map(|local| &local.blocks);
    blocks.any(|block| block.alias == name.alias && !block.is_empty)
}

/// Whether a `provider` block, or `configuration_aliases`, has this alias. None is the default.
fn has_alias(local: &LocalProvider, alias: Option<&String>) -> bool {
    if local
        .blocks
        .iter()
        .any(|block| block.alias.as_ref() == alias)
    {
        return true;
    }

    match (&local.requirement, alias) {
        (Some(requirement), Some(alias)) => requirement.aliases.contains(alias),
        _ => false,
    }
}
