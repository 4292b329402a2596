//! Tells which `provider` block serves a resource, and whether the one that a state names is still there.

use super::root::Root;
use super::tree::ModuleLookup;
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
