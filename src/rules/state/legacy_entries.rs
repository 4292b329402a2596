//! Sorts the entries that have a legacy provider by its name, and by the address that this resolves to.
//!
//! The same name can resolve to different addresses in different modules.

use std::collections::BTreeMap;

use super::grouping::{self, StateEntry};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::value::release::Tool;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LegacyProvider<'a> {
    pub name: &'a str,
    /// The address that should replace the name, if one is known.
    pub resolved: Option<ResolvedProvider>,
}

/// The entries of each legacy provider, in the order of the file.
pub type LegacyEntries<'a> = BTreeMap<LegacyProvider<'a>, Vec<StateEntry<'a>>>;

pub fn of<'a>(cx: &Context, file: &'a StateFile) -> LegacyEntries<'a> {
    let root = cx.model.root(file.root);
    let tool = cx.release_of(file).tool;
    let mut by_provider = LegacyEntries::new();

    for group in grouping::by_provider_string(file) {
        let Some(reference) = group.field.reference() else {
            continue;
        };
        let Some(name) = reference.legacy_name() else {
            continue;
        };
        // Terraform does not even parse OpenTofu's spelling. `state-invalid-provider` reports it.
        if tool == Tool::Terraform && reference.host() == Some(Tool::Tofu.registry()) {
            continue;
        }

        let resolved = resolve::legacy_name(cx.model, cx.policy, root, &reference.module, name);
        by_provider
            .entry(LegacyProvider { name, resolved })
            .or_default()
            .extend(group.entries);
    }

    for entries in by_provider.values_mut() {
        grouping::sort_in_file_order(entries);
    }
    by_provider
}
