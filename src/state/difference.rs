//! How the wanted form of a state differs from the state that was read.
//!
//! The wanted state must be a changed copy of the one that was read: it may have other provider
//! strings and fewer resources, but no new or reordered ones.

use semver::Version;

use super::resources::{ProviderField, Resource, State};
use crate::value::release::V0_13;

pub struct Difference<'a> {
    pub moved: Vec<ProviderChange<'a>>,
    /// The resources that are taken out, in the order of the file.
    pub dropped: Vec<&'a Resource>,
    /// The new serial, or `None` if nothing is moved or dropped.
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
            for (old, new) in resource.providers.iter().zip(&after.providers) {
                if old.value.text != new.value.text {
                    difference.moved.push(ProviderChange { resource, old, new });
                }
            }
        }

        if !difference.moved.is_empty() || !difference.dropped.is_empty() {
            difference.serial = Some(before.serial.wrapping_add(1));
        }

        // Terraform 0.12 would misread the new addresses and create every resource again, so it
        // must be made to refuse the file. Any version after 0.13.0 would lock 0.13 out as well.
        let is_open_to_0_12 = before.writer.as_ref().is_none_or(|writer| *writer < V0_13);
        if is_open_to_0_12 && !difference.moved.is_empty() {
            difference.writer = Some(V0_13);
        }

        difference
    }

    /// Whether the two states have the same content. Their encodings may still differ.
    pub fn is_empty(&self) -> bool {
        self.serial.is_none()
    }
}
