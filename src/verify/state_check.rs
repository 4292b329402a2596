//! Compares a state with the schemas of the providers that would read it.
//!
//! `validate` never opens the state. `show -json` does, but it also fails on an older schema version,
//! which is healthy, since the provider upgrades such an object at the next plan.

use std::collections::BTreeMap;

use super::schemas::{ProviderSchema, Schemas};
use crate::model::finding::{AffectedResource, Location};
use crate::model::outlook::Fate;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::verification::{Refusal, Stage};
use crate::state::{Instance, Resource};
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};

/// The entries that a provider has to read. Data sources are read anew, whatever the state has.
pub fn stored_objects(file: &StateFile) -> impl Iterator<Item = &Resource> {
    let states = file.state().filter(|state| !state.has_old_format());
    states
        .into_iter()
        .flat_map(|state| &state.resources)
        .filter(|resource| resource.has_objects())
}

/// One refusal for each way in which a resource type does not fit.
pub fn compare(root: &Root, file: &StateFile, schemas: &Schemas) -> Vec<Refusal> {
    let mut by_summary: BTreeMap<String, Refusal> = BTreeMap::new();

    for resource in stored_objects(file) {
        let kind = &*resource.address.resource.kind;
        if let Some(provider) = provider_of(root, resource)
            && let Some(schema) = schemas.get(&provider)
            && let Some(why) = resource
                .instances
                .iter()
                .find_map(|stored| misfit(&root.release, schema, kind, stored))
            && !leaves_its_type(file, resource)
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
    stored: &Instance,
) -> Option<String> {
    let Some(known) = schema.resource_schemas.get(kind) else {
        return Some(format!(
            "has no resource type {kind}, which the state holds"
        ));
    };
    if u64::from(stored.schema_version) > known.version {
        return Some(format!(
            "reads {kind} up to schema version {}, and the state has version {}",
            known.version, stored.schema_version
        ));
    }

    // OpenTofu and older releases ignore identities, and from 1.14 one with no schema is dropped.
    let identity = stored
        .identity_version
        .map(u64::from)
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

/// Whether the entry's objects are forgotten, or given another type. Only a plan can tell whether that works.
fn leaves_its_type(file: &StateFile, entry: &Resource) -> bool {
    let outcomes = file.outlook.of_entry(entry.index).iter();
    outcomes
        .filter(|outcome| matches!(outcome.fate, Fate::Forgotten(_) | Fate::Converted))
        .count()
        == entry.instances.len()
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
