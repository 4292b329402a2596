//! The instances that the `count`, `for_each` or `enabled` of a block gives it.

use std::collections::BTreeMap;

use crate::syntax::eval::Value;
use crate::value::addr::InstanceKey;

/// Each variant holds None if only the kind of key is known.
pub enum Expansion {
    /// Whether the one instance exists, which only OpenTofu's `enabled` can deny.
    Single(Option<bool>),
    Count(Option<usize>),
    /// With the value of `each.value`.
    ForEach(Option<BTreeMap<InstanceKey, Value>>),
}

impl Expansion {
    /// Only an `import` takes a list, whose keys are its indexes.
    pub fn of_import(collection: Value) -> Self {
        match collection {
            Value::List(items) => {
                Self::ForEach(Some((0..).map(InstanceKey::Index).zip(items).collect()))
            }
            other => Self::for_each(other),
        }
    }

    /// A list counts as a set. Terraform makes it one where the other result of a conditional is, and
    /// otherwise plans nothing.
    pub fn for_each(collection: Value) -> Self {
        let entries = match collection {
            Value::Object(entries) => {
                let entries = entries.into_iter();
                Some(
                    entries
                        .map(|(key, value)| (InstanceKey::name(&key), value))
                        .collect(),
                )
            }
            Value::List(items) | Value::Set(items) => {
                items.into_iter().map(keyed_by_itself).collect()
            }
            _ => None,
        };
        Self::ForEach(entries)
    }

    /// Whether it gives keys of this kind.
    pub fn suits(&self, key: &InstanceKey) -> bool {
        matches!(
            (self, key),
            (Self::Single(_), InstanceKey::None)
                | (Self::Count(_), InstanceKey::Index(_))
                | (Self::ForEach(_), InstanceKey::Name(_))
        )
    }

    pub fn has(&self, key: &InstanceKey) -> Option<bool> {
        match (self, key) {
            (Self::Single(exists), InstanceKey::None) => *exists,
            (Self::Count(count), InstanceKey::Index(index)) => {
                count.map(|count| usize::try_from(*index).is_ok_and(|index| index < count))
            }
            (Self::ForEach(entries), InstanceKey::Name(_)) => {
                entries.as_ref().map(|entries| entries.contains_key(key))
            }
            _ => Some(false),
        }
    }

    /// There may be very many.
    pub fn keys(&self) -> Option<Box<dyn Iterator<Item = InstanceKey> + '_>> {
        Some(match self {
            Self::Single(exists) => Box::new((*exists)?.then_some(InstanceKey::None).into_iter()),
            Self::Count(count) => Box::new((0..).map(InstanceKey::Index).take((*count)?)),
            Self::ForEach(entries) => Box::new(entries.as_ref()?.keys().cloned()),
        })
    }

    /// A key of its kind, which need not be one of its own.
    pub fn sample_key(&self) -> InstanceKey {
        match self {
            Self::Single(_) => InstanceKey::None,
            Self::Count(_) => InstanceKey::Index(0),
            Self::ForEach(_) => InstanceKey::name(""),
        }
    }

    pub(super) fn each_value(&self, key: &InstanceKey) -> Option<&Value> {
        match self {
            Self::ForEach(entries) => entries.as_ref()?.get(key),
            Self::Single(_) | Self::Count(_) => None,
        }
    }
}

fn keyed_by_itself(item: Value) -> Option<(InstanceKey, Value)> {
    match &item {
        Value::String(text) => Some((InstanceKey::name(text), item)),
        _ => None,
    }
}
