//! An entry of a format 4 state as it is written, before its values are checked.

use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, MapAccess};
use serde_json::value::RawValue;

use super::identity::RawAttributes;
use super::json::{self, FieldName, GoStruct, RawField};
use super::top_level::TopLevel;

#[derive(Default)]
pub struct RawResource<'a> {
    pub module: RawField<'a>,
    pub mode: RawField<'a>,
    pub resource_type: RawField<'a>,
    pub name: RawField<'a>,
    pub provider: RawField<'a>,
    pub instances: Vec<RawInstance<'a>>,
}

/// Of its nested attributes it has only those that identify it.
#[derive(Default)]
pub struct RawInstance<'a> {
    pub index_key: RawField<'a>,
    pub deposed: RawField<'a>,
    pub status: RawField<'a>,
    pub skip_destroy: RawField<'a>,
    pub create_before_destroy: RawField<'a>,
    pub schema_version: RawField<'a>,
    pub identity_schema_version: RawField<'a>,
    pub identity: RawField<'a>,
    pub sensitive_attributes: RawField<'a>,
    pub private: RawField<'a>,
    pub dependencies: RawField<'a>,
    /// Only OpenTofu's provider `for_each` writes this.
    pub provider: RawField<'a>,
    pub attributes: RawAttributes<'a>,
    pub attributes_flat: RawField<'a>,
}

impl RawResource<'_> {
    /// Where to report the entry as a whole: at its type, else at its name, else at the start of
    /// the file.
    pub fn offset(&self, buffer: &[u8]) -> usize {
        self.resource_type
            .or(self.name)
            .map_or(0, |raw| json::range(buffer, raw).start)
    }
}

impl RawInstance<'_> {
    /// The JSON of its flat attributes. Terraform reads those only if there are no nested ones.
    pub fn flat_text(&self) -> Option<&str> {
        let flat = self
            .attributes_flat
            .filter(|_| matches!(self.attributes, RawAttributes::Absent))?;
        Some(flat.get())
    }
}

/// The whole text of each entry of `resources`. The model does not keep these ranges, because few
/// repairs need them. Unlike parsing, this fails if an attribute is not valid UTF-8.
pub fn whole_entries(bytes: &[u8]) -> Option<Vec<&RawValue>> {
    let top_level = TopLevel::read(bytes, PhantomData::<Option<Vec<&RawValue>>>).ok()?;
    top_level.resources.flatten()
}

impl<'a> GoStruct<'a> for RawResource<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("module") {
            self.module = Some(object.next_value()?);
        } else if name.is("mode") {
            self.mode = Some(object.next_value()?);
        } else if name.is("type") {
            self.resource_type = Some(object.next_value()?);
        } else if name.is("name") {
            self.name = Some(object.next_value()?);
        } else if name.is("provider") {
            self.provider = Some(object.next_value()?);
        } else if name.is("instances") {
            self.instances = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> GoStruct<'a> for RawInstance<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("attributes") {
            self.attributes = object.next_value()?;
        } else if name.is("index_key") {
            self.index_key = Some(object.next_value()?);
        } else if name.is("deposed") {
            self.deposed = Some(object.next_value()?);
        } else if name.is("schema_version") {
            self.schema_version = object.next_value()?;
        } else if name.is("status") {
            self.status = object.next_value()?;
        } else if name.is("skip_destroy") {
            self.skip_destroy = object.next_value()?;
        } else if name.is("create_before_destroy") {
            self.create_before_destroy = object.next_value()?;
        } else if name.is("identity_schema_version") {
            self.identity_schema_version = object.next_value()?;
        } else if name.is("identity") {
            self.identity = object.next_value()?;
        } else if name.is("sensitive_attributes") {
            self.sensitive_attributes = object.next_value()?;
        } else if name.is("private") {
            self.private = object.next_value()?;
        } else if name.is("dependencies") {
            self.dependencies = object.next_value()?;
        } else if name.is("provider") {
            self.provider = Some(object.next_value()?);
        } else if name.is("attributes_flat") {
            self.attributes_flat = object.next_value()?;
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for RawResource<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}

impl<'a> Deserialize<'a> for RawInstance<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}
