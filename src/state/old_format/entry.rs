//! What one entry of an old state holds: its provider, its current object and its deposed ones.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, MapAccess};
use serde_json::{Map, Value};

use super::layout::{Entry, damage};
use crate::state::damage::Damage;
use crate::state::flat::FlatAttributes;
use crate::state::json::{self, FieldName, GoStruct, RawField};

const SCHEMA_VERSION: &str = "schema_version";

#[derive(Default)]
pub struct EntryBody<'a> {
    pub provider: RawField<'a>,
    pub primary: Option<Object<'a>>,
    pub deposed: Vec<Object<'a>>,
}

/// A remote object, such as one server.
#[derive(Default)]
pub struct Object<'a> {
    id: String,
    attributes: Option<FlatAttributes<'a>>,
    meta: Map<String, Value>,
    pub is_tainted: bool,
}

/// An object in the terms of format 4.
pub struct ConvertedObject<'a> {
    pub schema_version: u64,
    pub attributes: FlatAttributes<'a>,
    /// What the provider keeps for itself, such as timeouts.
    pub private: Map<String, Value>,
}

impl<'a> EntryBody<'a> {
    /// `text` is the whole state.
    pub fn read(text: &str, entry: &Entry<'a>) -> Result<Self, Damage> {
        let body: Option<Self> = serde_json::from_str(entry.member.value.get()).ok();

        body.filter(|body| json::string(body.provider).is_some())
            .ok_or_else(|| {
                let cause = format!(
                    "a part of the entry {} has the wrong JSON type",
                    entry.shown()
                );
                damage(text, Some(entry.member.key), &cause)
            })
    }

    pub fn into_objects(self) -> impl Iterator<Item = Object<'a>> {
        self.primary.into_iter().chain(self.deposed)
    }
}

impl<'a> Object<'a> {
    pub fn convert(mut self) -> ConvertedObject<'a> {
        let schema_version = self.meta.get(SCHEMA_VERSION).and_then(whole_number);
        if schema_version.is_some() {
            self.meta.remove(SCHEMA_VERSION);
        }

        let mut attributes = self.attributes.unwrap_or_default();
        if !self.id.is_empty() {
            attributes.fill_in("id", Cow::Owned(self.id));
        }

        ConvertedObject {
            schema_version: schema_version.unwrap_or(0),
            attributes,
            private: self.meta,
        }
    }
}

/// Terraform writes the version of a schema as a string, and Terraformer as a number.
fn whole_number(value: &Value) -> Option<u64> {
    match value {
        Value::String(digits) => digits.parse().ok(),
        _ => value.as_f64().map(|number| number as u64),
    }
}

impl<'a> GoStruct<'a> for EntryBody<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("provider") {
            self.provider = Some(object.next_value()?);
        } else if name.is("primary") {
            self.primary = object.next_value()?;
        } else if name.is("deposed") {
            self.deposed = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for EntryBody<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}

impl<'a> GoStruct<'a> for Object<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("id") {
            self.id = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else if name.is("attributes") {
            self.attributes = object.next_value()?;
        } else if name.is("meta") {
            self.meta = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else if name.is("tainted") {
            self.is_tainted = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}
