//! Finds the entries of an old state, and sorts them into resources as format 4 has them.
//!
//! An old state has a list of modules. Each has one entry for every instance, under a key such as
//! `data.aws_ami.base.0`. The entries stay raw JSON here, so that only one is built at a time.

use serde::de::{Deserialize, Deserializer, MapAccess};

use crate::state::cursor::position_of;
use crate::state::damage::Damage;
use crate::state::json::{self, FieldName, GoStruct, Member, Members, RawField};
use crate::state::resources::AbsResourceAddr;
use crate::value::addr::{Mode, ModulePath, ResourceAddr};
use crate::value::words::clip;

/// How much of a key that is no address a message shows.
const SHOWN_KEY_LENGTH: usize = 120;

pub struct Layout<'a> {
    pub lineage: String,
    /// The outputs of the root module. Those of other modules are not kept in format 4.
    pub outputs: RawField<'a>,
    /// Sorted by address, and then by index.
    entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub address: AbsResourceAddr,
    pub index: Option<u64>,
    pub member: Member<'a>,
}

impl<'a> Layout<'a> {
    pub fn read(text: &'a str) -> Result<Self, Damage> {
        let bytes = text.as_bytes();
        let state: RawState =
            serde_json::from_str(text).map_err(|error| Damage::diagnose(bytes, &error))?;

        let mut layout = Self {
            lineage: json::string(state.lineage)
                .ok_or_else(|| damage(text, state.lineage, "its `lineage` is not a string"))?,
            outputs: None,
            entries: Vec::with_capacity(state.entry_count()),
        };
        for module in state.modules {
            layout.add_module(text, module)?;
        }

        layout
            .entries
            .sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        Ok(layout)
    }

    fn add_module(&mut self, text: &str, module: RawModule<'a>) -> Result<(), Damage> {
        let path = module_path(module.path).ok_or_else(|| {
            let cause = "the `path` of a module is not a list that starts with \"root\"";
            damage(text, module.path, cause)
        })?;
        if path.0.is_empty() {
            self.outputs = module.outputs.or(self.outputs);
        }

        let prefix = path.prefix();
        for member in module.resources {
            let key = member.name().unwrap_or_default();
            let Some((resource, index)) = parse_key(&key) else {
                let key = clip(&key, SHOWN_KEY_LENGTH);
                let cause = format!("the key of the entry {prefix}{key} is not a resource address");
                return Err(damage(text, Some(member.key), &cause));
            };

            let module = prefix.trim_end_matches('.').into();
            self.entries.push(Entry {
                address: AbsResourceAddr { module, resource },
                index,
                member,
            });
        }
        Ok(())
    }

    /// The entries of each resource. The position of one here is its index in the model.
    pub fn resources(&self) -> impl Iterator<Item = &[Entry<'a>]> {
        self.entries.chunk_by(|a, b| a.address == b.address)
    }
}

impl Entry<'_> {
    /// The order in which Terraform writes them, which has data sources first.
    fn order(&self) -> impl Ord {
        let AbsResourceAddr { module, resource } = &self.address;
        let is_managed = resource.mode == Mode::Managed;
        (module, is_managed, resource, self.index)
    }

    /// Its address as Terraform 0.11 shows it, such as `module.a.aws_eip.b[0]`.
    pub fn shown(&self) -> String {
        match self.index {
            Some(index) => format!("{}[{index}]", self.address),
            None => self.address.to_string(),
        }
    }
}

pub fn damage(text: &str, place: RawField, cause: &str) -> Damage {
    let offset = place.map_or(0, |raw| json::range(text.as_bytes(), raw).start);
    Damage::at(position_of(text.as_bytes(), offset), cause)
}

/// The calls in a path such as `["root", "a", "b"]`.
fn module_path(path: RawField) -> Option<ModulePath> {
    let names: Vec<String> = serde_json::from_str(path?.get()).ok()?;
    let (first, calls) = names.split_first()?;
    (first == "root").then(|| ModulePath(calls.to_vec()))
}

/// Reads a key of the form `[data.]TYPE.NAME[.INDEX]`.
fn parse_key(key: &str) -> Option<(ResourceAddr, Option<u64>)> {
    let parts: Vec<&str> = key.split('.').collect();
    let (mode, parts) = match &parts[..] {
        ["data", rest @ ..] if rest.len() > 1 => (Mode::Data, rest),
        all => (Mode::Managed, all),
    };

    let (kind, name, index) = match parts {
        [kind, name] => (kind, name, None),
        [kind, name, index] => (kind, name, Some(parse_index(index)?)),
        _ => return None,
    };
    Some((ResourceAddr::new(mode, kind, name), index))
}

/// Terraform would read `010` as an octal number, and never writes such an index.
fn parse_index(text: &str) -> Option<u64> {
    let index: u64 = text.parse().ok()?;
    (index.to_string() == text).then_some(index)
}

#[derive(Default)]
struct RawState<'a> {
    lineage: RawField<'a>,
    modules: Vec<RawModule<'a>>,
}

impl RawState<'_> {
    fn entry_count(&self) -> usize {
        let modules = self.modules.iter();
        modules.map(|module| module.resources.len()).sum()
    }
}

impl<'a> GoStruct<'a> for RawState<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("lineage") {
            self.lineage = Some(object.next_value()?);
        } else if name.is("modules") {
            self.modules = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for RawState<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}

#[derive(Default)]
struct RawModule<'a> {
    path: RawField<'a>,
    outputs: RawField<'a>,
    resources: Vec<Member<'a>>,
}

impl<'a> GoStruct<'a> for RawModule<'a> {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("path") {
            self.path = Some(object.next_value()?);
        } else if name.is("outputs") {
            self.outputs = object.next_value()?;
        } else if name.is("resources") {
            let Members(members) = object.next_value::<Option<_>>()?.unwrap_or_default();
            self.resources.extend(members);
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for RawModule<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}
