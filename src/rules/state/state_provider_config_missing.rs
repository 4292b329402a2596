use super::advice;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::{ModuleLookup, Root};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::ProviderField;
use crate::state::Resource;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::{Mode, ModulePath};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-provider-config-missing"),
    severity: Severity::Error,
    fix: "no",
    summary: "Resources that are to be destroyed need a provider block that is gone",
    explanation: "A resource that has left the configuration is destroyed with the provider configuration that made it. If \
        that had an alias or stood inside a module, and was removed together with the resource, `plan` stops at \
        `Provider configuration not present`.\n\n\
        Put the provider block back, apply, and remove it afterwards.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(root) = cx.model.root(file.root) else {
        return Vec::new();
    };
    let report = |(field, mut entries): (&ProviderField, advice::Entries)| {
        let reference = field
            .reference()
            .filter(|reference| is_gone(root, reference))?;
        entries.retain(|(resource, _)| resource.instances > 0 && is_orphan(root, resource));
        let location = Location::provider_field(&file.path, entries.first()?.1);
        let alias = reference
            .alias
            .as_ref()
            .map(|alias| format!(" with alias = \"{alias}\""))
            .unwrap_or_default();
        let message = format!(
            "the provider configuration of {} is gone",
            count(entries.len(), "removed resource")
        );
        let finding = Finding::new(Severity::Error, location, message)
            .provider(reference)
            .resources(entries.iter().map(|(resource, _)| *resource))
            .note("`plan` stops with \"Provider configuration not present\"")
            .help(format!(
                "put the provider block{alias} back in {}, apply, and then remove it",
                reference.module
            ));
        Some(finding)
    };
    advice::by_string(file)
        .into_iter()
        .filter_map(report)
        .collect()
}

/// The root's default configuration always exists, even with no block.
fn is_gone(root: &Root, reference: &ProviderRef) -> bool {
    let index = match root.tree.find(&reference.module) {
        ModuleLookup::Found(index)
            if root.tree.is_whole(index) && (index > 0 || reference.alias.is_some()) =>
        {
            index
        }
        ModuleLookup::Gone => return true,
        ModuleLookup::Found(_) | ModuleLookup::NotSeen => return false,
    };
    let call = reference.module.0.split_last().and_then(|(name, parent)| {
        root.module_at(&ModulePath(parent.to_vec()))?
            .calls
            .get(name)
    });
    let (module, tool) = (&root.tree.nodes[index].module, root.release.tool);
    let is_there = module.providers.iter().any(|(name, local)| {
        let is_same = reference.legacy_name() == Some(name)
            || reference
                .provider(tool)
                .map(|stored| root.translate(stored))
                == module.provider(name, tool);
        let declared = local
            .requirement
            .iter()
            .flat_map(|requirement| &requirement.aliases)
            .map(Some);
        is_same
            && local
                .blocks
                .iter()
                .map(|block| block.alias.as_ref())
                .chain(declared)
                .any(|alias| alias == reference.alias.as_ref())
    });
    !is_there && !call.is_some_and(|call| call.passes_providers)
}

/// Whether a managed resource certainly has no block, and no `moved` or `removed` block speaks of it.
fn is_orphan(root: &Root, resource: &Resource) -> bool {
    let address = &resource.address.resource;
    let Some(path) = resource
        .address
        .module_path()
        .filter(|_| address.mode == Mode::Managed)
    else {
        return false;
    };
    let has_no_block = match root.tree.find(&path) {
        ModuleLookup::Found(index) => {
            root.tree.is_whole(index)
                && !root.tree.nodes[index]
                    .module
                    .resources
                    .contains_key(address)
        }
        ModuleLookup::Gone => true,
        ModuleLookup::NotSeen => false,
    };
    let departs = |depth: usize| {
        let names: Vec<&str> = path.0[depth..]
            .iter()
            .flat_map(|call| ["module", call])
            .chain([&*address.kind, &*address.name])
            .collect();
        let files = root
            .module_at(&ModulePath(path.0[..depth].to_vec()))
            .into_iter()
            .flat_map(|module| &module.files);
        files
            .flat_map(|file| &file.departures)
            .any(|from| from.iter().zip(&names).all(|(a, b)| a == b))
    };
    has_no_block && !(0..=path.0.len()).any(departs)
}
