//! Groups the entries of a state by their `provider` string.
//!
//! A state may have 100,000 entries, but it has only a few distinct provider strings. Rules
//! therefore judge each string once, and then report all the entries that have it.

use std::collections::HashMap;

use crate::model::stored::StateFile;
use crate::state::{ProviderField, Resource};

/// An entry of a state's `resources` list, with one of its `provider` fields.
///
/// An entry has one such field, except under OpenTofu's provider `for_each`, where each of its
/// instances has its own. The entry then appears once for each of them.
#[derive(Clone, Copy)]
pub struct StateEntry<'a> {
    pub resource: &'a Resource,
    pub field: &'a ProviderField,
}

/// Entries that have the same provider string.
pub struct EntryGroup<'a> {
    /// The field of the first entry, which stands for all of them.
    pub field: &'a ProviderField,
    /// In file order, and never empty.
    pub entries: Vec<StateEntry<'a>>,
}

/// The groups of a state, in the order in which their strings first appear. A string that stands
/// on instances is kept apart from the same string on whole entries.
pub fn by_provider_string(file: &StateFile) -> Vec<EntryGroup<'_>> {
    let mut groups: Vec<EntryGroup> = Vec::new();
    let mut group_indexes = HashMap::new();

    let mut sizes: HashMap<_, usize> = HashMap::new();
    for (_, field) in file.fields() {
        *sizes.entry(group_key(field)).or_default() += 1;
    }

    for (resource, field) in file.fields() {
        let key = group_key(field);
        let index = *group_indexes.entry(key).or_insert(groups.len());
        if index == groups.len() {
            groups.push(EntryGroup {
                field,
                entries: Vec::with_capacity(sizes[&key]),
            });
        }
        groups[index].entries.push(StateEntry { resource, field });
    }

    groups
}

fn group_key(field: &ProviderField) -> (&str, bool) {
    (&field.value.text, field.on_instance)
}

/// Restores the order of the file, after the entries of several groups were put together.
pub fn sort_in_file_order(entries: &mut [StateEntry]) {
    entries.sort_by_key(|entry| entry.resource.index);
}

/// The resources of some entries, as a finding lists them.
pub fn resources<'a>(entries: &[StateEntry<'a>]) -> impl Iterator<Item = &'a Resource> {
    entries.iter().map(|entry| entry.resource)
}
