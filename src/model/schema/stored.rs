//! Compares the objects of a state with the schema of the provider that would read them.
//!
//! `validate` never opens the state. An older schema version is healthy, since the provider upgrades such an
//! object at the next plan, and so is an attribute that is gone.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::provider_schema::ProviderSchema;
use super::values::{self, Origin};
use crate::state::{self, Instance, Resource, State};
use crate::value::release::{Release, Tool};

/// The entries of one type that a provider cannot read, for one reason.
#[derive(Clone)]
pub struct StoredMisfit {
    pub schema: Arc<ProviderSchema>,
    pub resource_type: Box<str>,
    pub kind: StoredKind,
    /// Each is a [`Resource::index`].
    pub entries: Vec<usize>,
    /// Whether it comes only with the version that `--upgrade` asks for.
    pub comes_with_upgrade: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoredKind {
    UnknownType,
    TooNew {
        stored: u64,
        known: u64,
    },
    IdentityTooNew {
        stored: u64,
        known: u64,
    },
    UnknownIdentity,
    /// With words that follow "the object", and hold no value.
    Value(String),
}

/// For each entry that has one, the first value that does not fit.
pub type UnreadableValues = HashMap<usize, String>;

/// `bytes` are those from which `state` was parsed. Only an object of the schema's own version is judged, since
/// nothing shows what the provider makes of an older one.
pub fn unreadable_values(schema: &ProviderSchema, state: &State, bytes: &[u8]) -> UnreadableValues {
    let body_of = |object| {
        let (entry, instance) = state
            .object(object)
            .filter(|(entry, _)| entry.has_objects())?;
        let known = schema.shapes.resources.get(&entry.address.resource.kind)?;
        (known.version == u64::from(instance.schema_version)).then_some(known.body)
    };

    let mut found = UnreadableValues::new();
    state::values::for_each_object(
        bytes,
        |object| body_of(object).is_some(),
        |object, value| {
            let refused = body_of(object)
                .and_then(|body| values::refusal(&schema.shapes, body, &value, Origin::State));
            if let Some(refused) = refused {
                found.entry(object.0).or_insert_with(|| refused.describe());
            }
        },
    );
    found
}

/// `entries` are those that the provider has to read.
pub fn stored_misfits(
    schema: &Arc<ProviderSchema>,
    release: &Release,
    entries: &[&Resource],
    values: &UnreadableValues,
) -> Vec<StoredMisfit> {
    let mut by_cause: BTreeMap<(&str, StoredKind), Vec<usize>> = BTreeMap::new();
    for entry in entries {
        let resource_type = &*entry.address.resource.kind;
        let kind = entry
            .instances
            .iter()
            .find_map(|stored| misfit(schema, release, resource_type, stored));

        if let Some(kind) =
            kind.or_else(|| values.get(&entry.index).cloned().map(StoredKind::Value))
        {
            by_cause
                .entry((resource_type, kind))
                .or_default()
                .push(entry.index);
        }
    }

    let misfits = by_cause
        .into_iter()
        .map(|((resource_type, kind), entries)| StoredMisfit {
            schema: Arc::clone(schema),
            resource_type: resource_type.into(),
            kind,
            entries,
            comes_with_upgrade: false,
        });
    misfits.collect()
}

fn misfit(
    schema: &ProviderSchema,
    release: &Release,
    resource_type: &str,
    instance: &Instance,
) -> Option<StoredKind> {
    let Some(known) = schema.shapes.resources.get(resource_type) else {
        return Some(StoredKind::UnknownType);
    };
    let stored = u64::from(instance.schema_version);
    if stored > known.version {
        return Some(StoredKind::TooNew {
            stored,
            known: known.version,
        });
    }

    // OpenTofu and older releases ignore identities, and from 1.14 one with no schema is dropped.
    let stored = instance
        .identity_version
        .map(u64::from)
        .filter(|_| release.is_from(Tool::Terraform, 1, 12))?;
    match known.identity_version {
        Some(known) if stored > known => Some(StoredKind::IdentityTooNew { stored, known }),
        None if !release.is_from(Tool::Terraform, 1, 14) => Some(StoredKind::UnknownIdentity),
        _ => None,
    }
}

impl StoredMisfit {
    /// As in "aws 6.46.0 has no resource type aws_simpledb_domain, which the state holds".
    pub fn describe(&self) -> String {
        let Self {
            schema,
            resource_type,
            ..
        } = self;
        match &self.kind {
            StoredKind::UnknownType => {
                format!("{schema} has no resource type {resource_type}, which the state holds")
            }
            StoredKind::TooNew { stored, known } => {
                format!(
                    "{schema} reads {resource_type} up to schema version {known}, and the state has version {stored}"
                )
            }
            StoredKind::IdentityTooNew { stored, known } => format!(
                "{schema} reads the identity of {resource_type} up to version {known}, and the state has version {stored}"
            ),
            StoredKind::UnknownIdentity => {
                format!(
                    "{schema} has no schema for the identity of {resource_type}, which the state holds"
                )
            }
            StoredKind::Value(why) => {
                format!("{schema} cannot read a stored {resource_type} that {why}")
            }
        }
    }
}
