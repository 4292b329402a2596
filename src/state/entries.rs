//! Reads the `resources` of a format 4 state.
//!
//! This is the hot path of a large repair. Each entry joins the model, with its final range and
//! position, as soon as it is read, so no second list of entries is ever held.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use memchr::memmem;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::cursor::Cursor;
use super::dependencies::{self, DependencyList};
use super::flat::Attributes;
use super::flaw::{FlawKind, FlawSubject, Flaws};
use super::identity::{Identifiers, RawAttributes};
use super::json::{self, RawField};
use super::raw_entry::{RawInstance, RawResource};
use super::repeats::{self, Repeat};
use super::resources::{
    AbsResourceAddr, Instance, ObjectIndex, ProviderField, ProviderText, Resource,
};
use super::sensitive;
use crate::value::addr::{InstanceKey, Mode, ModuleInstance, ModulePath, ResourceAddr};
use crate::value::edit::Edit;
use crate::value::hash::{Fingerprint, sha256_hex};

/// Few entries are smaller than this, so it bounds the room that is set aside for them.
const SMALL_ENTRY_BYTES: usize = 256;
const DEPOSED_KEY_BYTES: usize = 8;

/// Deserializes `resources` into the model, and notes what Terraform would refuse.
///
/// serde does not show its buffer to a `Deserialize`, so this seed carries it down. That is what
/// lets a borrowed value be turned into an offset.
#[derive(Clone, Copy)]
pub struct EntriesSeed<'a> {
    pub buffer: &'a [u8],
}

impl<'a> DeserializeSeed<'a> for EntriesSeed<'a> {
    type Value = ResourceList<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'a> Visitor<'a> for EntriesSeed<'a> {
    type Value = ResourceList<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of resources")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(ResourceList::new(&[]))
    }

    fn visit_some<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut list = ResourceList::new(self.buffer);
        while let Some(entry) = entries.next_element::<RawResource>()? {
            list.add(&entry);
        }
        Ok(list)
    }
}

/// The resources that have been read so far.
pub struct ResourceList<'a> {
    buffer: &'a [u8],
    cursor: Cursor<'a>,
    resources: Vec<Resource>,
    /// The provider strings that have been parsed, by their JSON text.
    provider_texts: HashMap<&'a str, Arc<ProviderText>>,
    /// The same for the addresses of modules. None for one that is invalid.
    modules: HashMap<&'a str, Option<ParsedModule>>,
    /// By a fingerprint of its address, which is much smaller than the address.
    instances: HashMap<Fingerprint, (u32, u32)>,
    repeats: Vec<Repeat>,
    dependencies: Vec<DependencyList<'a>>,
    flaws: Flaws,
}

#[derive(Clone)]
struct ParsedModule {
    /// The same for every way to write it.
    fingerprint: Fingerprint,
    path: Arc<ModulePath>,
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
            modules: HashMap::new(),
            instances: HashMap::with_capacity(likely_entries),
            repeats: Vec::new(),
            dependencies: Vec::new(),
            flaws: Flaws::default(),
        }
    }

    /// Makes the checks that take all the entries.
    pub fn finish(mut self) -> (Vec<Resource>, Flaws) {
        drop(self.instances);
        repeats::check(self.buffer, &self.resources, &self.repeats, &mut self.flaws);
        dependencies::check(self.buffer, &self.dependencies, &mut self.flaws);
        (self.resources, self.flaws)
    }

    fn add(&mut self, entry: &RawResource<'a>) {
        let address = self.address_of(entry);
        let module = self.module_of(entry, &address);
        let kind = &address.resource.kind;
        let instances: Box<[Instance]> = entry
            .instances
            .iter()
            .map(|raw| read_instance(kind, raw))
            .collect();

        for (position, (raw, instance)) in entry.instances.iter().zip(&instances).enumerate() {
            self.check_instance(entry, raw, &address);
            let Some(module) = &module else {
                continue;
            };

            let deposed = json::text(raw.deposed).unwrap_or_default();
            let identity = format!(
                "{}\0{}{}\0{deposed}",
                module.fingerprint, address.resource, instance.key
            );
            self.record(&identity, (self.resources.len(), position), entry);
            self.dependencies
                .extend(raw.dependencies.map(|raw| DependencyList {
                    entry: Arc::clone(&address),
                    module: Arc::clone(&module.path),
                    raw,
                }));
        }

        let flat = entry.instances.iter().filter_map(RawInstance::flat_text);
        let marks = entry.instances.iter().map(|raw| raw.sensitive_attributes);
        let providers = self.provider_fields(entry);
        self.resources.push(Resource {
            index: self.resources.len(),
            attributes: flat
                .map(|json| Attributes::of_flat_text(kind, json))
                .max()
                .unwrap_or(Attributes::Nested),
            address,
            instances,
            providers,
            sensitive_attributes: sensitive::common_attributes(marks),
        });
    }

    fn address_of(&mut self, entry: &RawResource) -> Arc<AbsResourceAddr> {
        let fields = [
            entry.module,
            entry.mode,
            entry.resource_type,
            entry.name,
            entry.provider,
        ];
        let [module, mode, kind, name, _] =
            fields.map(|field| json::text(field).unwrap_or_default());
        let address = Arc::new(AbsResourceAddr {
            module: module.into(),
            resource: ResourceAddr::new(
                if mode == "data" {
                    Mode::Data
                } else {
                    Mode::Managed
                },
                &kind,
                &name,
            ),
        });

        let is_no_string = |raw: &&RawValue| !raw.get().starts_with(['"', 'n']);
        if let Some(raw) = fields.into_iter().flatten().find(is_no_string) {
            self.flaw(FlawKind::FieldType, Some(raw), entry, &address);
        } else if !matches!(&*mode, "managed" | "data") {
            self.flaw(FlawKind::Mode, entry.mode, entry, &address);
        }
        address
    }

    fn module_of(
        &mut self,
        entry: &RawResource<'a>,
        address: &Arc<AbsResourceAddr>,
    ) -> Option<ParsedModule> {
        let parsed = self
            .modules
            .entry(entry.module.map_or("", RawValue::get))
            .or_insert_with(|| {
                let module = ModuleInstance::parse(&address.module)?;
                Some(ParsedModule {
                    fingerprint: Fingerprint::of(module.to_string().as_bytes()),
                    path: Arc::new(module.path()),
                })
            });
        if parsed.is_some() {
            return parsed.clone();
        }

        let range = json::range(self.buffer, entry.module?);
        let subject = FlawSubject::Entry(Arc::clone(address));
        match ModuleInstance::meant_by(&address.module) {
            Some(meant) => {
                let cure = Edit::replace(range.clone(), json::quoted(&meant.to_string()));
                self.flaws
                    .add_cured(FlawKind::ModuleAddress, range.start, subject, [cure]);
            }
            None => self
                .flaws
                .add(FlawKind::ModuleAddress, range.start, subject),
        }
        None
    }

    fn check_instance(
        &mut self,
        entry: &RawResource,
        raw: &RawInstance,
        address: &Arc<AbsResourceAddr>,
    ) {
        type Test = fn(&RawValue) -> bool;
        let tests: [(FlawKind, RawField, Test); 7] = [
            (FlawKind::InstanceKey, raw.index_key, |raw| {
                !raw.get().starts_with(['t', 'f', '[', '{'])
            }),
            (FlawKind::Status, raw.status, |raw| {
                matches!(json::text(Some(raw)).as_deref(), Some("" | "tainted"))
            }),
            (FlawKind::Private, raw.private, is_base64),
            (
                FlawKind::SensitivePaths,
                raw.sensitive_attributes,
                sensitive::are_valid_paths,
            ),
            (FlawKind::FieldType, raw.schema_version, |raw| {
                raw.get().parse::<u64>().is_ok()
            }),
            (FlawKind::FieldType, raw.create_before_destroy, |raw| {
                raw.get().parse::<bool>().is_ok()
            }),
            (FlawKind::FieldType, raw.deposed, |raw| {
                json::text(Some(raw)).is_some()
            }),
        ];
        for (kind, field, is_sound) in tests {
            if field.is_some_and(|raw| !is_sound(raw)) {
                self.flaw(kind, field, entry, address);
            }
        }

        if matches!(raw.attributes, RawAttributes::Null) && address.resource.mode == Mode::Managed {
            self.flaw(FlawKind::NullAttributes, raw.schema_version, entry, address);
        }

        if let Some((key, field)) = json::text(raw.deposed).zip(raw.deposed)
            && ![0, DEPOSED_KEY_BYTES].contains(&key.len())
        {
            let range = json::range(self.buffer, field);
            let new_key = json::quoted(&sha256_hex(key.as_bytes())[..DEPOSED_KEY_BYTES]);
            let subject = FlawSubject::Entry(Arc::clone(address));
            self.flaws.add_cured(
                FlawKind::DeposedKey,
                range.start,
                subject,
                [Edit::replace(range, new_key)],
            );
        }
    }

    /// A flaw with no cure, at `field` or else at the entry.
    fn flaw(
        &mut self,
        kind: FlawKind,
        field: RawField,
        entry: &RawResource,
        address: &Arc<AbsResourceAddr>,
    ) {
        let offset = field.map_or(entry.offset(self.buffer), |raw| {
            json::range(self.buffer, raw).start
        });
        self.flaws
            .add(kind, offset, FlawSubject::Entry(Arc::clone(address)));
    }

    fn record(&mut self, identity: &str, object: ObjectIndex, entry: &RawResource) {
        match self.instances.entry(Fingerprint::of(identity.as_bytes())) {
            Entry::Vacant(vacant) => {
                vacant.insert((object.0 as u32, object.1 as u32));
            }
            Entry::Occupied(first) => self.repeats.push(Repeat {
                first: (first.get().0 as usize, first.get().1 as usize),
                again: object,
                offset: entry.offset(self.buffer),
            }),
        }
    }

    /// The `provider` of the entry itself, and then those of its instances. An entry that has none
    /// at all gets one empty field, so that a rule can report it.
    fn provider_fields(&mut self, entry: &RawResource<'a>) -> Vec<ProviderField> {
        let on_instances = entry
            .instances
            .iter()
            .filter_map(|instance| instance.provider);
        let count_on_instances = on_instances.clone().count();

        let mut fields = Vec::with_capacity(count_on_instances + 1);
        if entry.provider.is_some() || count_on_instances == 0 {
            fields.push(self.provider_field(entry, entry.provider));
        }
        for raw in on_instances {
            fields.push(ProviderField {
                on_instance: true,
                ..self.provider_field(entry, Some(raw))
            });
        }
        fields
    }

    fn provider_field(&mut self, entry: &RawResource, field: RawField<'a>) -> ProviderField {
        let range = field.map(|raw| json::range(self.buffer, raw));
        let offset = match &range {
            Some(range) => range.start,
            None => entry.offset(self.buffer),
        };

        ProviderField {
            value: self.provider_text(field),
            position: self.cursor.advance(offset),
            on_instance: false,
            range,
        }
    }

    /// Parses a provider string, unless the same one has been parsed before.
    fn provider_text(&mut self, field: RawField<'a>) -> Arc<ProviderText> {
        let json_text = field.map_or("", RawValue::get);
        if let Some(known) = self.provider_texts.get(json_text) {
            return Arc::clone(known);
        }

        let text = ProviderText::new(json::string(field).unwrap_or_default());
        self.provider_texts.insert(json_text, Arc::clone(&text));
        text
    }
}

fn read_instance(resource_type: &str, raw: &RawInstance) -> Instance {
    let version = |field: RawField| field.and_then(|raw| raw.get().parse().ok()).unwrap_or(0);
    let is_set = |field: RawField| field.is_some_and(|raw| !matches!(raw.get(), "null" | "\"\""));

    Instance {
        key: key_of(raw.index_key),
        schema_version: version(raw.schema_version),
        identity_version: raw.identity.map(|_| version(raw.identity_schema_version)),
        identifiers: Identifiers::read(resource_type, &raw.attributes, raw.identity),
        is_deposed: is_set(raw.deposed),
        is_tainted: is_set(raw.status),
        is_spared: raw.skip_destroy.is_some_and(|raw| raw.get() == "true"),
    }
}

/// Go reads any number as a float, and drops its fraction.
fn key_of(field: RawField) -> InstanceKey {
    let text = field.map_or("null", RawValue::get);
    if let Ok(index) = text.parse::<f64>() {
        return InstanceKey::Index(index as i64);
    }
    match json::text(field).filter(|_| text != "null") {
        Some(name) => InstanceKey::name(&name),
        None => InstanceKey::None,
    }
}

/// Go passes over line breaks, and also takes a list of numbers.
fn is_base64(raw: &RawValue) -> bool {
    match json::text(Some(raw)) {
        Some(text) => BASE64.decode(text.replace(['\r', '\n'], "")).is_ok(),
        None => raw.get().starts_with('['),
    }
}
