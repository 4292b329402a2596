//! The `resources` of a format 4 state. Each entry joins the model as soon as it is read, so that
//! no second list of them is ever held.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};

use super::json::{self, Cursor, Entry, Raw};
use super::parse::damage;
use super::{AbsResourceAddr, Damage, ProviderField, ProviderText, Resource};
use crate::value::addr::{Mode, ResourceAddr};
use crate::value::hash::Fingerprint;
use crate::value::source::Position;

/// serde does not show the buffer, so places are addresses in memory until `locate` is given it.
#[derive(Default)]
pub struct Entries<'a> {
    resources: Vec<Resource>,
    texts: HashMap<&'a str, Arc<ProviderText>>,
    instances: HashSet<Fingerprint>,
    /// The first thing that Terraform would refuse, and its place.
    fault: Option<(String, usize)>,
}

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of resources")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element::<Entry>()? {
            let place = entry
                .r#type
                .or(entry.name)
                .map_or(0, |raw| raw.get().as_ptr().addr());
            if let Err(cause) = self.add(entry, place) {
                self.fault.get_or_insert((cause, place));
            }
        }
        Ok(self)
    }
}

fn string(raw: Raw) -> Result<String, String> {
    json::string(raw).ok_or_else(|| "a resource field has the wrong JSON type".into())
}

impl<'a> Entries<'a> {
    fn add(&mut self, entry: Entry<'a>, place: usize) -> Result<(), String> {
        let mode = match string(entry.mode)?.as_str() {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            _ => return Err("a resource has a `mode` other than managed and data".into()),
        };
        let resource = ResourceAddr::new(mode, &string(entry.r#type)?, &string(entry.name)?);
        let address = AbsResourceAddr {
            module: string(entry.module)?.into(),
            resource,
        };
        let (instances, shown) = (
            entry.instances.flatten().unwrap_or_default(),
            address.to_string(),
        );
        for instance in &instances {
            let (key, deposed) = (
                instance.index_key.map_or("null", |raw| raw.get()),
                string(instance.deposed)?,
            );
            if !self.instances.insert(Fingerprint::of(
                [&shown, key, &deposed].join("\0").as_bytes(),
            )) {
                return Err(format!("it holds an instance of {address} twice"));
            }
        }
        let on_instances = instances
            .iter()
            .filter_map(|instance| instance.provider)
            .map(|raw| (Some(raw), true));
        let mut fields: Vec<(Raw, bool)> = on_instances.collect();
        if entry.provider.is_some() || fields.is_empty() {
            fields.insert(0, (entry.provider, false));
        }
        let mut providers = Vec::with_capacity(fields.len());
        for (raw, on_instance) in fields {
            let text = raw.map_or("", |raw| raw.get());
            if !self.texts.contains_key(text) {
                self.texts.insert(text, ProviderText::new(string(raw)?));
            }
            let (start, position) = (
                raw.map_or(place, |_| text.as_ptr().addr()),
                Position { line: 1, column: 1 },
            );
            providers.push(ProviderField {
                value: Arc::clone(&self.texts[text]),
                position,
                on_instance,
                range: start..start + text.len(),
            });
        }
        self.resources.push(Resource {
            index: self.resources.len(),
            address: Arc::new(address),
            instances: instances.len(),
            providers,
        });
        Ok(())
    }

    /// The resources, with their places in `buffer`, from which they were read.
    pub fn locate(mut self, buffer: &[u8]) -> Result<Vec<Resource>, Damage> {
        let (mut cursor, offset) = (Cursor::new(buffer), |address: usize| {
            address.saturating_sub(buffer.as_ptr().addr())
        });
        if let Some((cause, place)) = self.fault {
            return Err(damage(cause, Some(cursor.advance(offset(place)))));
        }
        for field in self
            .resources
            .iter_mut()
            .flat_map(|resource| &mut resource.providers)
        {
            field.range = offset(field.range.start)..offset(field.range.end);
            field.position = cursor.advance(field.range.start);
        }
        Ok(self.resources)
    }
}
