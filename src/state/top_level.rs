//! The top-level object of a state, and of the files that are mistaken for one.
//!
//! The whole file is read in one pass, before its format is known. Values are therefore kept as raw
//! JSON and checked later, and the caller chooses how `resources` is read.

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess};

use super::json::{self, FieldName, GoStruct, RawField};

/// The top-level fields other than `resources`.
#[derive(Default)]
pub struct StateHeader<'a> {
    pub version: RawField<'a>,
    pub terraform_version: RawField<'a>,
    pub serial: RawField<'a>,
    pub lineage: RawField<'a>,
    pub outputs: RawField<'a>,
    pub check_results: RawField<'a>,
    /// How many fields are named `resources`.
    pub resources_fields: usize,
    /// SOPS keeps its keys in a field of this name.
    pub has_sops: bool,
    /// OpenTofu sets this in an encrypted state.
    pub encryption_version: RawField<'a>,
    /// `init` writes `backend` or `state_store` into `.terraform/terraform.tfstate`.
    pub has_backend: bool,
    pub has_state_store: bool,
    /// `show -json` prints `format_version`, and for a plan it also prints `planned_values`.
    pub has_format_version: bool,
    pub has_planned_values: bool,
}

pub struct TopLevel<'a, S: DeserializeSeed<'a>> {
    pub header: StateHeader<'a>,
    /// What the seed made of `resources`, or `None` if that field is absent.
    pub resources: Option<S::Value>,
    resources_seed: S,
}

impl<'a, S: DeserializeSeed<'a> + Copy> TopLevel<'a, S> {
    /// Reads the whole of `buffer`, and hands the value of `resources` to `resources_seed`.
    pub fn read(buffer: &'a [u8], resources_seed: S) -> serde_json::Result<Self> {
        let empty = Self {
            header: StateHeader::default(),
            resources: None,
            resources_seed,
        };

        let mut deserializer = serde_json::Deserializer::from_slice(buffer);
        let top_level = json::read_object(&mut deserializer, empty)?;
        deserializer.end()?;
        Ok(top_level)
    }
}

impl<'a, S: DeserializeSeed<'a> + Copy> GoStruct<'a> for TopLevel<'a, S> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        let header = &mut self.header;
        if name.is("resources") {
            self.resources = Some(object.next_value_seed(self.resources_seed)?);
            header.resources_fields += 1;
        } else if name.is("outputs") {
            header.outputs = object.next_value()?;
        } else if name.is("sops") {
            header.has_sops = true;
            json::skip(object)?;
        } else if name.is("version") {
            header.version = Some(object.next_value()?);
        } else if name.is("terraform_version") {
            header.terraform_version = Some(object.next_value()?);
        } else if name.is("serial") {
            header.serial = Some(object.next_value()?);
        } else if name.is("lineage") {
            header.lineage = Some(object.next_value()?);
        } else if name.is("check_results") {
            header.check_results = Some(object.next_value()?);
        } else if name.is("encryption_version") {
            header.encryption_version = Some(object.next_value()?);
        } else if name.is("backend") {
            header.has_backend = object.next_value::<Option<IgnoredAny>>()?.is_some();
        } else if name.is("state_store") {
            header.has_state_store = object.next_value::<Option<IgnoredAny>>()?.is_some();
        } else if name.is("format_version") {
            header.has_format_version = true;
            json::skip(object)?;
        } else if name.is("planned_values") {
            header.has_planned_values = true;
            json::skip(object)?;
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}
