//! Sorts the entries that have flat attributes by their provider.
//!
//! Data sources are left out: they are read anew, and no provider is given what the state has of them.

use std::collections::BTreeMap;

use super::grouping::{self, StateEntry};
use crate::known;
use crate::model::fix::StateEdit;
use crate::model::resolve;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::{Attributes, ProviderField, Resource};
use crate::value::addr::{Mode, Provider};
use crate::value::release::Tool;

pub struct FlatEntries<'a> {
    pub provider: Provider,
    /// In the order of the file, and never empty.
    pub entries: Vec<StateEntry<'a>>,
}

impl FlatEntries<'_> {
    /// The edit that unflattens all of them, if that needs no schema.
    pub fn edit(&self) -> Option<StateEdit> {
        known::protocols::first_to_refuse_flat_attributes(&self.provider)?;

        let mut indexes = Vec::new();
        for resource in grouping::resources(&self.entries) {
            if resource.attributes != Attributes::SimpleFlat {
                return None;
            }
            indexes.push(resource.index);
        }
        Some(StateEdit::Unflatten(indexes))
    }
}

pub fn of<'a>(cx: &Context, file: &'a StateFile) -> Vec<FlatEntries<'a>> {
    if !file.fields().any(|(resource, _)| is_flat(resource)) {
        return Vec::new();
    }

    let mut by_provider: BTreeMap<Provider, Vec<StateEntry>> = BTreeMap::new();
    for mut group in grouping::by_provider_string(file) {
        group.entries.retain(|entry| is_flat(entry.resource));
        if !group.entries.is_empty()
            && let Some(provider) = provider_of(cx, file, group.field)
        {
            let entries = by_provider.entry(provider).or_default();
            entries.extend(group.entries);
        }
    }

    let mut all = Vec::new();
    for (provider, mut entries) in by_provider {
        grouping::sort_in_file_order(&mut entries);
        all.push(FlatEntries { provider, entries });
    }
    all
}

fn is_flat(resource: &Resource) -> bool {
    resource.attributes != Attributes::Nested && resource.address.resource.mode == Mode::Managed
}

/// The provider that will read the entry, which for a legacy name is the one that replaces it.
fn provider_of(cx: &Context, file: &StateFile, field: &ProviderField) -> Option<Provider> {
    let root = cx.model.root(file.root);
    let reference = field.reference()?;

    let provider = match reference.legacy_name() {
        Some(name) => {
            resolve::legacy_name(cx.model, cx.policy, root, &reference.module, name)?.provider
        }
        None => reference.provider(Tool::Terraform)?,
    };
    Some(match root {
        Some(root) => root.translate(provider),
        None => provider,
    })
}
