//! Tells one stored object from another without keeping what identifies it.
//!
//! An identifier becomes a hash whose key is made anew in each run, so it can be compared and nothing else.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};
use std::num::NonZeroU64;
use std::sync::LazyLock;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::json::{self, FieldName, RawField};
use crate::known::object_ids::{self, Names};

static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identifier(NonZeroU64);

/// Each is a hash of the resource type too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identifiers {
    /// Its `id`, which means something only among the versions of one state.
    pub own: Option<Identifier>,
    /// Its name in all the world, and its `identity`. An object may have one in one state, and both in another.
    pub global: [Option<Identifier>; 2],
}

#[derive(Default)]
pub enum RawAttributes<'a> {
    #[default]
    Absent,
    Null,
    Object {
        id: RawField<'a>,
        arn: RawField<'a>,
        self_link: RawField<'a>,
    },
}

impl Identifier {
    pub fn of(value: impl Hash) -> Self {
        Self(NonZeroU64::MIN | KEY.hash_one(value))
    }
}

impl fmt::Debug for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Identifier")
    }
}

impl Identifiers {
    pub(super) fn read(
        resource_type: &str,
        attributes: &RawAttributes,
        identity: RawField,
    ) -> Self {
        let RawAttributes::Object { id, arn, self_link } = attributes else {
            return Self::default();
        };
        let [id, arn, self_link] =
            [id, arn, self_link].map(|field| json::text(*field).unwrap_or_default());
        let names = Names {
            id: &id,
            arn: &arn,
            self_link: &self_link,
        };

        // One with a null part may lack its account or its project.
        let identity: Option<BTreeMap<String, String>> = identity
            .filter(|_| object_ids::has_global_identity(resource_type))
            .and_then(|raw| serde_json::from_str(raw.get()).ok());

        Self {
            own: (!id.is_empty()).then(|| Identifier::of((resource_type, &id))),
            global: [
                object_ids::global_name(resource_type, &names)
                    .map(|name| Identifier::of((resource_type, name))),
                identity
                    .filter(|parts| !parts.is_empty())
                    .map(|parts| Identifier::of((resource_type, parts))),
            ],
        }
    }
}

impl<'a> Deserialize<'a> for RawAttributes<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Absent)
    }
}

impl<'a> Visitor<'a> for RawAttributes<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self, A::Error> {
        let (mut id, mut arn, mut self_link) = (None, None, None);
        while let Some(name) = object.next_key::<FieldName>()? {
            if name.is("id") {
                id = object.next_value()?;
            } else if name.is("arn") {
                arn = object.next_value()?;
            } else if name.is("self_link") {
                self_link = object.next_value()?;
            } else {
                json::skip(&mut object)?;
            }
        }
        Ok(Self::Object { id, arn, self_link })
    }
}
