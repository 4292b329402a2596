//! Builds the model of an old state, and finds what stands in the way of converting it.
//!
//! Damage is what no release can load. An obstacle is something that 0.11 runs with, and that a
//! later release would refuse, lose or destroy.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use hcl::edit::Ident;

use super::entry::EntryBody;
use super::layout::{Entry, Layout};
use super::outputs;
use crate::state::cursor::Cursor;
use crate::state::damage::Damage;
use crate::state::flat::Attributes;
use crate::state::json;
use crate::state::resources::{
    AbsResourceAddr, Instance, Obstacle, ProviderField, ProviderText, Resource,
};
use crate::value::addr::{InstanceKey, Mode};
use crate::value::source::Position;

#[derive(Default)]
pub struct OldModel {
    pub resources: Vec<Resource>,
    pub obstacles: Vec<Obstacle>,
}

pub fn read(bytes: &[u8], format: u64) -> Result<OldModel, Damage> {
    // Terraform, too, replaces the bytes that are not UTF-8.
    let text = String::from_utf8_lossy(bytes);
    let layout = Layout::read(&text)?;
    if format == 3 {
        outputs::read(&text, layout.outputs)?;
    }

    let mut builder = Builder {
        text: &text,
        model: OldModel::default(),
        provider_texts: HashMap::new(),
        offsets: Vec::new(),
    };
    builder.model.resources.reserve(layout.resources().count());
    for entries in layout.resources() {
        builder.add_resource(entries)?;
    }

    let mut model = builder.finish();
    if matches!(text, Cow::Owned(_)) {
        model.obstacles.push(Obstacle::NotUtf8);
    }
    Ok(model)
}

struct Builder<'a> {
    text: &'a str,
    model: OldModel,
    provider_texts: HashMap<String, Arc<ProviderText>>,
    /// For each resource, the offset at which to report it.
    offsets: Vec<usize>,
}

/// The provider that an entry names, and where it does so.
struct WrittenProvider {
    text: String,
    offset: usize,
}

impl Builder<'_> {
    fn add_resource(&mut self, entries: &[Entry]) -> Result<(), Damage> {
        let address = &entries[0].address;
        let mut providers = Vec::new();
        let mut instances = Vec::new();
        let mut attributes = Attributes::Nested;

        for entry in entries {
            let body = EntryBody::read(self.text, entry)?;
            providers.push(self.written_provider(entry, &body));

            let current = usize::from(body.primary.is_some());
            for (position, object) in body.into_objects().enumerate() {
                let is_tainted = object.is_tainted;
                let object = object.convert();
                instances.push(Instance {
                    key: entry
                        .index
                        .map_or(InstanceKey::None, |index| InstanceKey::Index(index as i64)),
                    schema_version: u32::try_from(object.schema_version).unwrap_or(0),
                    identity_version: None,
                    identifiers: crate::state::identity::Identifiers::default(),
                    is_deposed: position >= current,
                    is_tainted,
                    is_spared: false,
                });

                let flat = object.attributes;
                attributes = attributes.max(Attributes::of_flat(&address.resource.kind, &flat));
            }
        }

        let has = |key| {
            instances
                .iter()
                .any(|instance: &Instance| instance.key == key)
        };
        let (has_bare, has_zero) = (has(InstanceKey::None), has(InstanceKey::Index(0)));
        self.model.obstacles.extend(repeated(entries));
        if !instances.is_empty() {
            self.model.obstacles.extend(invalid_name(address));
        }
        if has_bare && has_zero && address.resource.mode == Mode::Managed {
            let obstacle = Obstacle::WithAndWithoutIndex(address.to_string());
            self.model.obstacles.push(obstacle);
        }

        let provider = self.provider_field(address, &providers);
        self.model.resources.push(Resource {
            index: self.model.resources.len(),
            address: Arc::new(address.clone()),
            instances: instances.into(),
            providers: vec![provider],
            sensitive_attributes: Vec::new(),
            attributes,
        });
        Ok(())
    }

    fn written_provider(&self, entry: &Entry, body: &EntryBody) -> WrittenProvider {
        let place = body.provider.unwrap_or(entry.member.key);
        WrittenProvider {
            text: json::string(body.provider).unwrap_or_default(),
            offset: json::range(self.text.as_bytes(), place).start,
        }
    }

    /// One entry decides for all. Terraform takes any, so the first with a full address is as good.
    fn provider_field(
        &mut self,
        address: &AbsResourceAddr,
        providers: &[WrittenProvider],
    ) -> ProviderField {
        let written = providers
            .iter()
            .find(|written| is_full_address(&written.text))
            .unwrap_or(&providers[0]);
        self.offsets.push(written.offset);

        let value = self
            .provider_texts
            .entry(converted_provider(&written.text, address))
            .or_insert_with_key(|text| ProviderText::new(text.clone()));
        ProviderField {
            value: Arc::clone(value),
            position: Position { line: 1, column: 1 },
            on_instance: false,
            range: None,
        }
    }

    /// Fills in the positions. The cursor only moves forward, and the resources are sorted by address.
    fn finish(mut self) -> OldModel {
        let mut in_file_order: Vec<usize> = (0..self.offsets.len()).collect();
        in_file_order.sort_unstable_by_key(|&index| self.offsets[index]);

        let mut cursor = Cursor::new(self.text.as_bytes());
        for index in in_file_order {
            self.model.resources[index].providers[0].position = cursor.advance(self.offsets[index]);
        }

        self.model.obstacles.dedup();
        self.model
    }
}

fn repeated(entries: &[Entry]) -> Option<Obstacle> {
    let [entry, _] = entries.array_windows().find(|[a, b]| a.index == b.index)?;
    Some(Obstacle::Repeated(entry.shown()))
}

/// 0.11 let a name start with a digit. A data source with such a name is simply forgotten.
fn invalid_name(address: &AbsResourceAddr) -> Option<Obstacle> {
    if !address.module.is_empty() && !address.module.split('.').all(is_identifier) {
        return Some(Obstacle::InvalidName(address.module.to_string()));
    }

    let is_lost = address.resource.mode == Mode::Managed && !is_identifier(&address.resource.name);
    is_lost.then(|| Obstacle::InvalidName(address.to_string()))
}

fn is_identifier(name: &str) -> bool {
    Ident::try_new(name).is_ok()
}

fn is_full_address(provider: &str) -> bool {
    provider.contains("provider.") || provider.contains('[')
}

/// Before 0.11 the string was empty, or only `aws.west`. That means the resource's own module.
fn converted_provider(written: &str, address: &AbsResourceAddr) -> String {
    if is_full_address(written) {
        return written.to_owned();
    }

    let name = match written {
        "" => address.resource.implied_provider(),
        _ => written,
    };
    match &*address.module {
        "" => format!("provider.{name}"),
        module => format!("{module}.provider.{name}"),
    }
}
