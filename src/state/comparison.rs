//! What differs between two versions of a state, by address and with no values.
//!
//! Only the names of outputs and of top-level attributes are told. A nested key, an id, a length or a hash can
//! give a secret away. Order, `identity`, `private`, `check_results` and the registry's host do not count.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::examine::decode;
use super::identity::Identifier;
use super::json::{self, Members};
use super::resources::{Instance, Resource, State};
use crate::value::release::Tool;

/// The hash of each value, by its name.
type Hashed = BTreeMap<String, Identifier>;

/// All of a state that a comparison needs.
#[derive(Default)]
pub struct Contents {
    /// By address, and for a deposed object also by its number among those at that address.
    objects: BTreeMap<(String, usize), Object>,
    outputs: Hashed,
}

struct Object {
    id: Option<Identifier>,
    is_tainted: bool,
    provider: String,
    /// None for a state of an old format.
    attributes: Option<Hashed>,
}

/// Its fields are those of `changes[]` in the JSON of `history` and `restore`.
#[derive(Serialize)]
pub struct Change {
    pub action: Action,
    pub address: String,
    /// The address that a moved object had.
    pub from: Option<String>,
    /// The top-level attributes that differ, and `provider` if that does.
    pub attributes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Removed,
    Replaced,
    Added,
    Moved,
    Deposed,
    Tainted,
    Untainted,
    Changed,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Replaced => "replaced",
            Self::Added => "added",
            Self::Moved => "moved",
            Self::Deposed => "deposed",
            Self::Tainted => "tainted",
            Self::Untainted => "untainted",
            Self::Changed => "changed",
        }
    }
}

impl Contents {
    /// `state` was parsed from `bytes`.
    pub fn of(bytes: &[u8], state: &State) -> Self {
        let decoded = decode(bytes);
        let text = String::from_utf8_lossy(&decoded.bytes);
        let top: Members = serde_json::from_str(&text).unwrap_or_default();
        let entries = list_in(&top, "resources");

        let mut objects = BTreeMap::new();
        for resource in &state.resources {
            let raw = entries
                .get(resource.index)
                .map(|entry| list_in(&members(entry), "instances"));
            for (position, instance) in resource.instances.iter().enumerate() {
                let address = format!("{}{}", resource.address, instance.key);
                let number = (usize::from(instance.is_deposed)..)
                    .find(|&number| !objects.contains_key(&(address.clone(), number)));
                let raw = raw
                    .as_ref()
                    .and_then(|instances| instances.get(position).copied());
                objects.insert(
                    (address, number.unwrap_or_default()),
                    Object::of(resource, instance, raw),
                );
            }
        }

        Self {
            objects,
            outputs: top
                .get("outputs")
                .map(|outputs| hashed(outputs.value))
                .unwrap_or_default(),
        }
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// What leads from `self` to `after`, the gravest first.
    pub fn changes_to(&self, after: &Self) -> Vec<Change> {
        let gone = self
            .objects
            .iter()
            .filter(|(place, _)| !after.objects.contains_key(place));
        let mut unexplained: BTreeSet<&(String, usize)> =
            gone.clone().map(|(place, _)| place).collect();
        let mut gone_by_id: HashMap<Identifier, Vec<&(String, usize)>> = HashMap::new();
        for (place, id) in gone.filter_map(|(place, object)| Some((place, object.id?))) {
            gone_by_id.entry(id).or_default().push(place);
        }

        let mut changes = Vec::new();
        for (place, object) in &after.objects {
            let same_id = object
                .id
                .and_then(|id| gone_by_id.get(&id))
                .map(Vec::as_slice);
            changes.extend(match (self.objects.get(place), same_id) {
                (Some(before), _) => before.change_to(object, shown(place)),
                (None, _) if place.1 > 0 => Some(Change::new(Action::Deposed, place.0.clone())),
                (None, Some([from])) if unexplained.remove(from) => Some(Change {
                    from: Some(shown(from)),
                    ..Change::new(Action::Moved, shown(place))
                }),
                (None, _) => Some(Change::new(Action::Added, shown(place))),
            });
        }
        changes.extend(
            unexplained
                .into_iter()
                .map(|place| Change::new(Action::Removed, shown(place))),
        );

        for name in differing(&self.outputs, &after.outputs) {
            let action = match (
                self.outputs.contains_key(&name),
                after.outputs.contains_key(&name),
            ) {
                (false, _) => Action::Added,
                (_, false) => Action::Removed,
                _ => Action::Changed,
            };
            changes.push(Change::new(action, format!("output.{name}")));
        }

        changes.sort_by_key(|change| change.action);
        changes
    }
}

impl Object {
    fn of(resource: &Resource, instance: &Instance, raw: Option<&RawValue>) -> Self {
        let provider = resource
            .providers
            .first()
            .map_or("", |field| &field.value.text);
        Self {
            id: instance.identifiers.own,
            is_tainted: instance.is_tainted,
            provider: provider.replace(Tool::Tofu.registry(), Tool::Terraform.registry()),
            attributes: raw
                .and_then(|raw| members(raw).get("attributes"))
                .map(|field| hashed(field.value)),
        }
    }

    fn change_to(&self, after: &Self, address: String) -> Option<Change> {
        let both = self.attributes.as_ref().zip(after.attributes.as_ref());
        let mut attributes = both.map_or(Vec::new(), |(before, after)| differing(before, after));
        attributes.extend((self.provider != after.provider).then(|| "provider".to_owned()));

        let action = match (self.is_tainted, after.is_tainted) {
            _ if self
                .id
                .zip(after.id)
                .is_some_and(|(before, after)| before != after) =>
            {
                Action::Replaced
            }
            (false, true) => Action::Tainted,
            (true, false) => Action::Untainted,
            _ if attributes.is_empty() => return None,
            _ => Action::Changed,
        };
        Some(Change {
            attributes,
            ..Change::new(action, address)
        })
    }
}

impl Change {
    fn new(action: Action, address: String) -> Self {
        Self {
            action,
            address,
            from: None,
            attributes: Vec::new(),
        }
    }
}

fn shown((address, number): &(String, usize)) -> String {
    let remark = if *number > 0 { " (deposed)" } else { "" };
    format!("{address}{remark}")
}

fn members(object: &RawValue) -> Members<'_> {
    serde_json::from_str(object.get()).unwrap_or_default()
}

fn list_in<'a>(object: &Members<'a>, name: &str) -> Vec<&'a RawValue> {
    object
        .get(name)
        .and_then(|field| json::items(field.value))
        .unwrap_or_default()
}

/// A null counts as absent, since a newer provider adds many.
fn hashed(object: &RawValue) -> Hashed {
    let hash = |raw: &RawValue| match serde_json::from_str::<Value>(raw.get()) {
        Ok(mut value) => {
            value.sort_all_objects();
            Identifier::of(value.to_string())
        }
        Err(_) => Identifier::of(raw.get()),
    };
    let set = members(object)
        .0
        .into_iter()
        .filter(|member| member.value.get() != "null");
    set.filter_map(|member| Some((member.name()?, hash(member.value))))
        .collect()
}

fn differing(before: &Hashed, after: &Hashed) -> Vec<String> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    names
        .into_iter()
        .filter(|name| before.get(*name) != after.get(*name))
        .cloned()
        .collect()
}
