//! How the wanted form of a state differs from the state that was read.
//!
//! The wanted state must be a changed copy of the one that was read: it may have format 4, other
//! provider strings, nested attributes and fewer resources, but no new or reordered ones.

use semver::Version;

use super::resources::{ProviderField, Resource, State};
use crate::value::release::V0_13;

pub struct Difference<'a> {
    /// Whether format 3 becomes format 4.
    pub converts: bool,
    /// The resources whose one instance gets the index 0.
    pub indexed: Vec<&'a Resource>,
    pub unflattened: Vec<&'a Resource>,
    pub moved: Vec<ProviderChange<'a>>,
    /// The resources that are taken out, in the order of the file.
    pub dropped: Vec<&'a Resource>,
    /// The new serial, or `None` if nothing changes.
    pub serial: Option<u64>,
    /// The new `terraform_version`, if it has to change.
    pub writer: Option<Version>,
}

/// A provider string of one resource that changes.
pub struct ProviderChange<'a> {
    pub resource: &'a Resource,
    pub old: &'a ProviderField,
    pub new: &'a ProviderField,
}

impl<'a> Difference<'a> {
    pub fn between(before: &'a State, wanted: &'a State) -> Self {
        let mut difference = Self {
            converts: before.format != wanted.format,
            indexed: Vec::new(),
            unflattened: Vec::new(),
            moved: Vec::with_capacity(wanted.resources.len()),
            dropped: Vec::new(),
            serial: None,
            writer: None,
        };

        let mut remaining = wanted.resources.iter().peekable();
        for resource in &before.resources {
            let Some(after) = remaining.next_if(|after| after.index == resource.index) else {
                difference.dropped.push(resource);
                continue;
            };
            difference.compare(resource, after);
        }

        let gets_addresses = difference.converts || !difference.moved.is_empty();
        if gets_addresses || !difference.dropped.is_empty() || !difference.unflattened.is_empty() {
            difference.serial = Some(before.serial.wrapping_add(1));
        }

        // Terraform 0.12 would misread the new addresses and create every resource again, so it
        // must be made to refuse the file. Any version after 0.13.0 would lock 0.13 out as well.
        let is_open_to_0_12 = before.writer.as_ref().is_none_or(|writer| *writer < V0_13);
        if is_open_to_0_12 && gets_addresses {
            difference.writer = Some(V0_13);
        }

        difference
    }

    fn compare(&mut self, resource: &'a Resource, after: &'a Resource) {
        for (old, new) in resource.providers.iter().zip(&after.providers) {
            if old.value.text != new.value.text {
                self.moved.push(ProviderChange { resource, old, new });
            }
        }
        if resource.lacks_index() != after.lacks_index() {
            self.indexed.push(resource);
        }
        if resource.attributes != after.attributes {
            self.unflattened.push(resource);
        }
    }

    /// Whether the two states have the same content. Their encodings may still differ.
    pub fn is_empty(&self) -> bool {
        self.serial.is_none()
    }
}
