//! Reports resources in a state that Terraform must destroy, but whose provider configuration has
//! been removed together with them.
//!
//! The finding is an error, so both absences must be certain. A module that was not read whole
//! proves nothing, and a resource that a `moved` or `removed` block may speak of is left out.

use super::grouping::{self, EntryGroup, StateEntry};
use super::orphans;
use crate::config::module::{LocalProvider, Module};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::tree::ModuleLookup;
use crate::rules::{Check, Context, Rule};
use crate::state::Resource;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::{Mode, ModulePath};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-provider-config-missing"),
    severity: Severity::Error,
    fix: "no",
    summary: "Resources that are to be destroyed need a provider block that is gone",
    explanation: "A provider configuration is a `provider` block, which holds settings such as a \
        region and credentials. For each resource, the state records the provider configuration \
        that created it. When you remove the resource from your files, Terraform uses that same \
        provider configuration to destroy it.\n\n\
        The root module always has a default configuration for each provider, even without a \
        block. That is not true of a block that has an `alias`, which is a name that tells it \
        from other blocks of the same provider, or of a block inside a called module. If you \
        remove such a block together with its resources, `plan` stops with `Provider \
        configuration not present`.\n\n\
        If the resources have only moved to another module, add `moved` blocks, which keep them. \
        Otherwise put the `provider` block back, run `apply` to destroy the resources, and remove the \
        block afterwards.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(root) = cx.model.root(file.root) else {
        return Vec::new();
    };

    grouping::by_provider_string(file)
        .into_iter()
        .filter_map(|group| report(root, file, group))
        .collect()
}

/// Reports the orphans among entries that all name the same provider configuration.
fn report(root: &Root, file: &StateFile, group: EntryGroup) -> Option<Finding> {
    let EntryGroup { field, mut entries } = group;
    let reference = field.reference()?;
    if !is_configuration_gone(root, reference) {
        return None;
    }

    entries.retain(|entry| {
        entry.resource.address.resource.mode == Mode::Managed
            && orphans::is_orphan(root, entry.resource)
    });
    let first = entries.first()?;

    let location = Location::provider_field(&file.path, first.field);
    let orphans = count(entries.len(), "removed resource");
    let message = format!("the provider configuration of {orphans} is gone");

    let finding = Finding::new(Severity::Error, location, message)
        .provider(reference)
        .resources(grouping::resources(&entries))
        .note("`plan` stops with \"Provider configuration not present\"")
        .help(help(root, file, reference, &entries));
    Some(finding)
}

fn help(root: &Root, file: &StateFile, reference: &ProviderRef, entries: &[StateEntry]) -> String {
    let with_alias = match &reference.alias {
        Some(alias) => format!(" with alias = \"{alias}\""),
        None => String::new(),
    };
    let module = &reference.module;

    let destroy = format!(
        "put the provider block{with_alias} back in {module}, apply to destroy them, and then remove it"
    );

    let mut resources = grouping::resources(entries);
    match resources.find_map(|entry| Some((entry, new_place(root, file, entry)?))) {
        Some((entry, to)) => format!(
            "to keep them, add a `moved` block for each, such as one with `from = {}` and `to = {to}`; if \
            they are to go, {destroy}",
            entry.address
        ),
        None => destroy,
    }
}

/// The address of a block in another module that has the entry's type and name, and no entry of its own.
fn new_place(root: &Root, file: &StateFile, entry: &Resource) -> Option<String> {
    let resource = &entry.address.resource;
    let entries = file.state()?.resources.iter();
    let taken: Vec<ModulePath> = entries
        .filter(|other| other.address.resource == *resource)
        .filter_map(|other| other.address.module_path())
        .collect();

    let mut nodes = root.tree.nodes[..root.tree.called].iter();
    let node = nodes
        .find(|node| node.module.resources.contains_key(resource) && !taken.contains(&node.path))?;
    Some(format!("{}{resource}", node.path.prefix()))
}

/// Whether the provider configuration that a state refers to certainly exists no longer.
fn is_configuration_gone(root: &Root, reference: &ProviderRef) -> bool {
    let node = match root.tree.find(&reference.module) {
        ModuleLookup::Found(node) => node,
        ModuleLookup::Gone => return true,
        ModuleLookup::NotSeen => return false,
    };

    // The root module's default configuration always exists, even with no block.
    let is_root_default = node == 0 && reference.alias.is_none();
    if is_root_default || !root.tree.is_whole(node) {
        return false;
    }

    let module = &root.tree.nodes[node].module;
    !has_configuration(root, module, reference) && !is_passed_providers(root, &reference.module)
}

/// Whether `module` has a configuration of the provider, and with the alias, in `reference`.
fn has_configuration(root: &Root, module: &Module, reference: &ProviderRef) -> bool {
    let tool = root.release.tool;
    let in_state = reference
        .provider(tool)
        .map(|provider| root.translate(provider));

    module.providers.iter().any(|(name, local)| {
        let is_same_provider =
            reference.legacy_name() == Some(name) || in_state == module.provider(name, tool);
        is_same_provider && has_alias(local, reference.alias.as_ref())
    })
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

/// Whether the call of the module at `path` has a `providers` argument, which may supply it.
fn is_passed_providers(root: &Root, path: &ModulePath) -> bool {
    let Some((name, parent)) = path.0.split_last() else {
        return false;
    };

    root.module_at(&ModulePath(parent.to_vec()))
        .and_then(|caller| caller.calls.get(name))
        .is_some_and(|call| call.providers.is_some())
}
