//! Reads the `resources` of a format 4 state.
//!
//! This is the hot path of a large repair. Each entry joins the model, with its final range and
//! position, as soon as it is read, so no second list of entries is ever held.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use memchr::memmem;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

use super::cursor::{Cursor, position_of};
use super::damage::Damage;
use super::flat::Attributes;
use super::json::{self, FieldName, GoStruct, RawField};
use super::resources::{AbsResourceAddr, Instance, ProviderField, ProviderText, Resource};
use super::sensitive;
use crate::value::addr::{InstanceKey, Mode, ResourceAddr};
use crate::value::hash::Fingerprint;

/// Few entries are smaller than this, so it bounds the room that is set aside for them.
const SMALL_ENTRY_BYTES: usize = 256;

/// Deserializes `resources` into the model, or into the first thing that Terraform would refuse.
///
/// serde does not show its buffer to a `Deserialize`, so this seed carries it down. That is what
/// lets a borrowed value be turned into an offset.
#[derive(Clone, Copy)]
pub struct EntriesSeed<'a> {
    pub buffer: &'a [u8],
}

impl<'a> DeserializeSeed<'a> for EntriesSeed<'a> {
    type Value = Result<Vec<Resource>, Damage>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'a> Visitor<'a> for EntriesSeed<'a> {
    type Value = Result<Vec<Resource>, Damage>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of resources")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(Ok(Vec::new()))
    }

    fn visit_some<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut list = ResourceList::new(self.buffer);
        while let Some(entry) = entries.next_element::<RawResource>()? {
            if let Err(cause) = list.add(&entry) {
                // The rest must still be read: broken JSON, or a `version` that comes later in the
                // file, decides what is reported.
                while entries.next_element::<RawResource>()?.is_some() {}

                let position = position_of(self.buffer, entry.offset(self.buffer));
                return Ok(Err(Damage::at(position, cause)));
            }
        }
        Ok(Ok(list.resources))
    }
}

/// The resources that have been read so far.
struct ResourceList<'a> {
    buffer: &'a [u8],
    cursor: Cursor<'a>,
    resources: Vec<Resource>,
    /// The provider strings that have been parsed, by their JSON text.
    provider_texts: HashMap<&'a str, Arc<ProviderText>>,
    /// A fingerprint of the address of each instance, which is much smaller than the address.
    seen_instances: HashSet<Fingerprint>,
}

impl<'a> ResourceList<'a> {
    fn new(buffer: &'a [u8]) -> Self {
        // A list that grows by doubling leaves as much memory behind as it ends up using.
        let mentions = memmem::find_iter(buffer, b"\"instances\":").count();
        let likely_entries = mentions.min(buffer.len() / SMALL_ENTRY_BYTES);

        Self {
            buffer,
            cursor: Cursor::new(buffer),
            resources: Vec::with_capacity(likely_entries),
            provider_texts: HashMap::new(),
            seen_instances: HashSet::with_capacity(likely_entries),
        }
    }

    /// Adds an entry, or says why Terraform would refuse it.
    fn add(&mut self, entry: &RawResource<'a>) -> Result<(), String> {
        let address = entry.address()?;
        let instances: Box<[Instance]> = entry.instances.iter().map(RawInstance::read).collect();
        self.record_instances(&address, &entry.instances)?;
        let providers = self.provider_fields(entry)?;

        self.resources.push(Resource {
            index: self.resources.len(),
            attributes: entry.attributes(&address.resource.kind),
            address: Arc::new(address),
            instances,
            providers,
            sensitive_attributes: sensitive::common_attributes(
                entry
                    .instances
                    .iter()
                    .map(|instance| instance.sensitive_attributes),
            ),
        });
        Ok(())
    }

    /// Remembers the instances of a resource, and fails if one of them has been seen before.
    fn record_instances(
        &mut self,
        address: &AbsResourceAddr,
        instances: &[RawInstance],
    ) -> Result<(), String> {
        let address = address.to_string();
        for instance in instances {
            let index_key = instance.index_text();
            let deposed = string_field(instance.deposed)?;
            let identity = [&address, index_key, &deposed].join("\0");

            let fingerprint = Fingerprint::of(identity.as_bytes());
            if !self.seen_instances.insert(fingerprint) {
                return Err(format!("it holds an instance of {address} twice"));
            }
        }
        Ok(())
    }

    /// The `provider` of the entry itself, and then those of its instances. An entry that has none
    /// at all gets one empty field, so that a rule can report it.
    fn provider_fields(&mut self, entry: &RawResource<'a>) -> Result<Vec<ProviderField>, String> {
        let on_instances = entry
            .instances
            .iter()
            .filter_map(|instance| instance.provider);
        let count_on_instances = on_instances.clone().count();

        let mut fields = Vec::with_capacity(count_on_instances + 1);
        if entry.provider.is_some() || count_on_instances == 0 {
            fields.push(self.provider_field(entry, entry.provider)?);
        }
        for raw in on_instances {
            fields.push(ProviderField {
                on_instance: true,
                ..self.provider_field(entry, Some(raw))?
            });
        }
        Ok(fields)
    }

    fn provider_field(
        &mut self,
        entry: &RawResource,
        field: RawField<'a>,
    ) -> Result<ProviderField, String> {
        let range = field.map(|raw| json::range(self.buffer, raw));
        let offset = match &range {
            Some(range) => range.start,
            None => entry.offset(self.buffer),
        };

        Ok(ProviderField {
            value: self.provider_text(field)?,
            position: self.cursor.advance(offset),
            on_instance: false,
            range,
        })
    }

    /// Parses a provider string, unless the same one has been parsed before.
    fn provider_text(&mut self, field: RawField<'a>) -> Result<Arc<ProviderText>, String> {
        let json_text = field.map_or("", RawValue::get);
        if let Some(known) = self.provider_texts.get(json_text) {
            return Ok(Arc::clone(known));
        }

        let text = ProviderText::new(string_field(field)?);
        self.provider_texts.insert(json_text, Arc::clone(&text));
        Ok(text)
    }
}

fn string_field(field: RawField) -> Result<String, String> {
    json::string(field).ok_or_else(|| "a resource field has the wrong JSON type".into())
}

/// An entry of `resources`, before its values are checked.
#[derive(Default)]
struct RawResource<'a> {
    module: RawField<'a>,
    mode: RawField<'a>,
    resource_type: RawField<'a>,
    name: RawField<'a>,
    provider: RawField<'a>,
    instances: Vec<RawInstance<'a>>,
}

impl RawResource<'_> {
    fn address(&self) -> Result<AbsResourceAddr, String> {
        let mode = match string_field(self.mode)?.as_str() {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            _ => return Err("a resource has a `mode` other than managed and data".into()),
        };
        let resource_type = string_field(self.resource_type)?;
        let name = string_field(self.name)?;

        Ok(AbsResourceAddr {
            module: string_field(self.module)?.into(),
            resource: ResourceAddr::new(mode, &resource_type, &name),
        })
    }

    fn attributes(&self, resource_type: &str) -> Attributes {
        let flat = self.instances.iter().filter_map(RawInstance::flat_text);
        flat.map(|json| Attributes::of_flat_text(resource_type, json))
            .max()
            .unwrap_or(Attributes::Nested)
    }

    /// Where to report the entry as a whole: at its type, else at its name, else at the start of
    /// the file.
    fn offset(&self, buffer: &[u8]) -> usize {
        self.resource_type
            .or(self.name)
            .map_or(0, |raw| json::range(buffer, raw).start)
    }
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

impl<'a> Deserialize<'a> for RawResource<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}

/// An entry of a resource's `instances`, without its nested attributes.
#[derive(Default)]
struct RawInstance<'a> {
    index_key: RawField<'a>,
    deposed: RawField<'a>,
    status: RawField<'a>,
    skip_destroy: RawField<'a>,
    schema_version: RawField<'a>,
    identity_schema_version: RawField<'a>,
    has_identity: bool,
    sensitive_attributes: RawField<'a>,
    /// Only OpenTofu's provider `for_each` writes this.
    provider: RawField<'a>,
    has_attributes: bool,
    attributes_flat: RawField<'a>,
}

impl RawInstance<'_> {
    fn read(&self) -> Instance {
        let version = |field: RawField| field.and_then(|raw| raw.get().parse().ok()).unwrap_or(0);
        let is_set =
            |field: RawField| field.is_some_and(|raw| !matches!(raw.get(), "null" | "\"\""));

        Instance {
            key: self.key(),
            schema_version: version(self.schema_version),
            identity_version: self
                .has_identity
                .then(|| version(self.identity_schema_version)),
            is_deposed: is_set(self.deposed),
            is_tainted: is_set(self.status),
            is_spared: self.skip_destroy.is_some_and(|raw| raw.get() == "true"),
        }
    }

    /// Go reads any number as a float, and drops its fraction.
    fn key(&self) -> InstanceKey {
        let text = self.index_text();
        if let Ok(index) = text.parse::<f64>() {
            return InstanceKey::Index(index as i64);
        }
        match json::string(self.index_key).filter(|_| text != "null") {
            Some(name) => InstanceKey::name(&name),
            None => InstanceKey::None,
        }
    }
    fn index_text(&self) -> &str {
        self.index_key.map_or("null", RawValue::get)
    }

    /// The JSON of its flat attributes. Terraform reads those only if there are no nested ones.
    fn flat_text(&self) -> Option<&str> {
        let flat = self.attributes_flat.filter(|_| !self.has_attributes)?;
        Some(flat.get())
    }
}

impl<'a> GoStruct<'a> for RawInstance<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("index_key") {
            self.index_key = Some(object.next_value()?);
        } else if name.is("deposed") {
            self.deposed = Some(object.next_value()?);
        } else if name.is("schema_version") {
            self.schema_version = Some(object.next_value()?);
        } else if name.is("status") {
            self.status = Some(object.next_value()?);
        } else if name.is("skip_destroy") {
            self.skip_destroy = Some(object.next_value()?);
        } else if name.is("identity_schema_version") {
            self.identity_schema_version = Some(object.next_value()?);
        } else if name.is("identity") {
            self.has_identity = object.next_value::<Option<IgnoredAny>>()?.is_some();
        } else if name.is("sensitive_attributes") {
            self.sensitive_attributes = Some(object.next_value()?);
        } else if name.is("provider") {
            self.provider = Some(object.next_value()?);
        } else if name.is("attributes_flat") {
            self.attributes_flat = object.next_value()?;
        } else {
            self.has_attributes |= name.is("attributes");
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for RawInstance<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}
