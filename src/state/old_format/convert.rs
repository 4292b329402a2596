//! Writes a format 3 state out as format 4, in the form that its changed model asks for.
//!
//! The fields and their order are Terraform's. One resource is built at a time, so the memory that
//! this takes is that of the old text and the new.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::entry::{EntryBody, Object};
use super::layout::{Entry, Layout};
use super::outputs::{self, Output};
use crate::state::damage::Damage;
use crate::state::difference::Difference;
use crate::state::flat::{Attributes, FlatAttributes, Unflattened};
use crate::state::resources::{Resource, State};
use crate::value::addr::Mode;
use crate::value::limits::{STATE_BYTES, too_large};

/// `bytes` are those from which `before` was parsed.
pub fn convert(bytes: &[u8], before: &State, wanted: &State) -> Result<Vec<u8>> {
    let text = str::from_utf8(bytes).context("it holds bytes that are not UTF-8")?;
    let layout = Layout::read(text).map_err(as_error)?;
    let difference = Difference::between(before, wanted);
    let writer = difference.writer.as_ref().or(before.writer.as_ref());

    let old_outputs = outputs::read(text, layout.outputs).map_err(as_error)?;
    let state = NewState {
        version: wanted.format,
        terraform_version: writer.map(ToString::to_string),
        serial: difference.serial,
        lineage: &layout.lineage,
        outputs: new_outputs(old_outputs, wanted),
        resources: NewResources {
            text,
            layout: &layout,
            before,
            wanted,
        },
    };

    // A state on one line grows by its indentation. Room that is never written to costs nothing.
    let mut converted = Vec::with_capacity(bytes.len() * 2);
    serde_json::to_writer_pretty(&mut converted, &state)?;
    converted.push(b'\n');

    ensure!(
        converted.len() as u64 <= STATE_BYTES,
        "once it is converted, {}",
        too_large("a state", STATE_BYTES)
    );
    Ok(converted)
}

fn as_error(damage: Damage) -> anyhow::Error {
    anyhow!(damage.cause)
}

#[derive(Serialize)]
struct NewState<'a> {
    version: u64,
    terraform_version: Option<String>,
    serial: Option<u64>,
    lineage: &'a str,
    outputs: BTreeMap<String, NewOutput>,
    resources: NewResources<'a>,
}

#[derive(Serialize)]
struct NewOutput {
    value: Value,
    #[serde(rename = "type")]
    kind: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sensitive: bool,
}

fn new_outputs(old: BTreeMap<String, Output>, wanted: &State) -> BTreeMap<String, NewOutput> {
    let mut new = BTreeMap::new();
    for (name, output) in old {
        let kind = if wanted.structural_outputs.contains(&name) {
            outputs::structural_type(&output.value)
        } else {
            outputs::collection_type(&output.value)
        };

        let output = NewOutput {
            value: output.value,
            kind,
            sensitive: output.is_sensitive,
        };
        new.insert(name, output);
    }
    new
}

/// The list of resources, which are converted while they are written.
struct NewResources<'a> {
    text: &'a str,
    layout: &'a Layout<'a>,
    before: &'a State,
    wanted: &'a State,
}

impl Serialize for NewResources<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.wanted.resources.len()))?;
        let mut kept = self.wanted.resources.iter().peekable();

        for (entries, before) in self.layout.resources().zip(&self.before.resources) {
            if let Some(wanted) = kept.next_if(|wanted| wanted.index == before.index) {
                let change = ResourceChange { before, wanted };
                let resource = change.apply(self.text, entries).map_err(S::Error::custom)?;
                list.serialize_element(&resource)?;
            }
        }
        list.end()
    }
}

#[derive(Serialize)]
struct NewResource<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    module: &'a str,
    mode: &'a str,
    #[serde(rename = "type")]
    kind: &'a str,
    name: &'a str,
    provider: &'a str,
    instances: Vec<NewInstance<'a>>,
}

#[derive(Default, Serialize)]
struct NewInstance<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    index_key: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<String>,
    schema_version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes_flat: Option<FlatAttributes<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    private: Option<String>,
}

/// One resource as it was read, and as it is to be written.
struct ResourceChange<'a> {
    before: &'a Resource,
    wanted: &'a Resource,
}

impl<'a> ResourceChange<'a> {
    fn apply(&self, text: &str, entries: &[Entry<'a>]) -> Result<NewResource<'a>> {
        let address = &self.wanted.address;
        let provider = &self.wanted.providers[0];
        ensure!(
            provider.has_source_address(),
            "{address} would get a provider string that Terraform cannot use"
        );

        let mut instances = Vec::with_capacity(self.wanted.instances.len());
        for entry in entries {
            let body = EntryBody::read(text, entry).map_err(as_error)?;
            if let Some(primary) = body.primary {
                instances.push(self.instance(entry, primary)?);
            }
            for (position, object) in body.deposed.into_iter().enumerate() {
                instances.push(NewInstance {
                    deposed: Some(format!("{:08x}", position + 1)),
                    ..self.instance(entry, object)?
                });
            }
        }

        Ok(NewResource {
            module: &address.module,
            mode: match address.resource.mode {
                Mode::Data => "data",
                _ => "managed",
            },
            kind: &address.resource.kind,
            name: &address.resource.name,
            provider: &provider.value.text,
            instances,
        })
    }

    fn instance(&self, entry: &Entry, object: Object<'a>) -> Result<NewInstance<'a>> {
        let gets_index = self.before.lacks_index() && !self.wanted.lacks_index();
        let status = object.is_tainted.then_some("tainted");
        let object = object.convert();

        let mut instance = NewInstance {
            index_key: entry.index.or(gets_index.then_some(0)),
            status,
            schema_version: object.schema_version,
            ..NewInstance::default()
        };
        if !object.private.is_empty() {
            instance.private = Some(BASE64.encode(Value::Object(object.private).to_string()));
        }

        if self.wanted.attributes == Attributes::Nested {
            let kind = &entry.address.resource.kind;
            let nested = Unflattened::of(kind, &object.attributes, object.schema_version)
                .with_context(|| format!("{} cannot be unflattened", entry.shown()))?;
            instance.schema_version = nested.schema_version;
            instance.attributes = Some(nested.attributes);
        } else {
            instance.attributes_flat = Some(object.attributes);
        }
        Ok(instance)
    }
}
