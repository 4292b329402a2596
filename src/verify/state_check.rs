//! Compares a state with the schemas of the providers that would read it.
//!
//! `validate` never opens the state. `show -json` does, but it also fails on an older schema version,
//! which is healthy, since the provider upgrades such an object at the next plan.

use std::collections::BTreeMap;

use super::schemas::{ProviderSchema, Schemas};
use crate::config::index::{BlockAddress, IndexedBlock};
use crate::model::finding::{AffectedResource, Location};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::verification::{Refusal, Stage};
use crate::state::Resource;
use crate::state::versions::SchemaVersions;
use crate::value::addr::{Mode, Provider};
use crate::value::release::{Release, Tool};

/// The entries that a provider has to read. Data sources are read anew, whatever the state has.
pub fn stored_objects(file: &StateFile) -> impl Iterator<Item = (usize, &Resource)> {
    let resources = file.state().into_iter().flat_map(|state| &state.resources);
    resources.enumerate().filter(|(_, resource)| {
        resource.instances > 0 && resource.address.resource.mode == Mode::Managed
    })
}

/// One refusal for each way in which a resource type does not fit. `versions` has an item for each
/// entry of the state.
pub fn compare(
    root: &Root,
    file: &StateFile,
    versions: &[SchemaVersions],
    schemas: &Schemas,
) -> Vec<Refusal> {
    let mut by_summary: BTreeMap<String, Refusal> = BTreeMap::new();

    for (position, resource) in stored_objects(file) {
        let kind = &*resource.address.resource.kind;
        if let Some(provider) = provider_of(root, resource)
            && let Some(schema) = schemas.get(&provider)
            && let Some(stored) = versions.get(position)
            && let Some(why) = misfit(&root.release, schema, kind, stored)
            && !is_moved_or_removed(root, kind)
        {
            let summary = format!("{} {why}", provider.short());
            let refusal = by_summary
                .entry(summary.clone())
                .or_insert_with(|| refusal(file, resource, provider, summary));
            refusal.entries.push(AffectedResource::of(resource));
        }
    }
    by_summary.into_values().collect()
}

fn provider_of(root: &Root, resource: &Resource) -> Option<Provider> {
    let reference = resource.providers.first()?.reference()?;
    Some(root.translate(reference.provider(root.release.tool)?))
}

/// What follows the name of the provider.
fn misfit(
    release: &Release,
    schema: &ProviderSchema,
    kind: &str,
    stored: &SchemaVersions,
) -> Option<String> {
    let Some(known) = schema.resource_schemas.get(kind) else {
        return Some(format!(
            "has no resource type {kind}, which the state holds"
        ));
    };
    if stored.attributes > known.version {
        return Some(format!(
            "reads {kind} up to schema version {}, and the state has version {}",
            known.version, stored.attributes
        ));
    }

    // OpenTofu and older releases ignore identities, and from 1.14 one with no schema is dropped.
    let identity = stored
        .identity
        .filter(|_| release.is_from(Tool::Terraform, 1, 12))?;
    match schema.resource_identity_schemas.get(kind) {
        Some(known) if identity > known.version => Some(format!(
            "reads the identity of {kind} up to version {}, and the state has version {identity}",
            known.version
        )),
        None if !release.is_from(Tool::Terraform, 1, 14) => Some(format!(
            "has no schema for the identity of {kind}, which the state holds"
        )),
        _ => None,
    }
}

/// Whether a block takes objects of this type out of the state, or gives them another type. Only a plan
/// can tell whether that works.
fn is_moved_or_removed(root: &Root, kind: &str) -> bool {
    root.tree.nodes.iter().any(|node| {
        let index = node.module.index().of_files_mentioning(&[kind]);
        let mut blocks = index
            .blocks()
            .filter(|block| matches!(block.address, BlockAddress::Moved | BlockAddress::Removed));

        blocks.any(|block| names_type(block, "from", kind) && !names_type(block, "to", kind))
    })
}

fn names_type(block: &IndexedBlock, argument: &str, kind: &str) -> bool {
    let names = block.argument(argument).map(|found| &found.address_names);
    names.is_some_and(|names| names.iter().any(|name| name == kind))
}

fn refusal(file: &StateFile, first: &Resource, provider: Provider, summary: String) -> Refusal {
    let position = first.providers.first().map(|field| field.position);

    Refusal {
        stage: Stage::Schemas,
        summary,
        detail: None,
        location: Location::at(&file.path, position),
        lines: None,
        in_module: None,
        workspace: None,
        provider: Some(provider),
        state: Some(file.path.clone()),
        entries: Vec::new(),
    }
}
