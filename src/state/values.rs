//! Reads the attributes of some objects of a state, to be compared and then dropped.
//!
//! The model of a state holds no values, so this goes through the bytes again.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::examine::decode;
pub use super::resources::ObjectIndex;
use crate::syntax::eval::Value;
use crate::value::limits::VALUE_BYTES;

pub type StoredAttributes = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct RawState<'a> {
    #[serde(borrow, default)]
    resources: Vec<RawResource<'a>>,
}

#[derive(Deserialize)]
struct RawResource<'a> {
    #[serde(borrow)]
    instances: Option<Vec<RawInstance<'a>>>,
}

#[derive(Deserialize)]
struct RawInstance<'a> {
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
}

/// An object whose attributes are flat or too large is left out.
pub fn attributes_of(
    bytes: &[u8],
    wanted: &[ObjectIndex],
) -> HashMap<ObjectIndex, StoredAttributes> {
    let wanted: HashSet<&ObjectIndex> = wanted.iter().collect();
    let mut found = HashMap::new();

    for_each_object(
        bytes,
        |object| wanted.contains(&object),
        |object, value| {
            if let Value::Object(attributes) = value {
                found.insert(object, attributes);
            }
        },
    );
    found
}

/// The same for one object at a time.
pub fn for_each_object(
    bytes: &[u8],
    is_wanted: impl Fn(ObjectIndex) -> bool,
    mut visit: impl FnMut(ObjectIndex, Value),
) {
    let decoded = decode(bytes);
    let Ok(state) = serde_json::from_slice::<RawState>(&decoded.bytes) else {
        return;
    };

    for (entry, resource) in state.resources.iter().enumerate() {
        for (position, instance) in resource.instances.iter().flatten().enumerate() {
            let text = instance.attributes.map(RawValue::get);
            let text =
                text.filter(|text| text.len() <= VALUE_BYTES && is_wanted((entry, position)));

            if let Some(Ok(json)) = text.map(serde_json::from_str) {
                visit((entry, position), from_json(json));
            }
        }
    }
}

fn from_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;

    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => Value::number(&number.to_string()),
        Json::String(text) => Value::String(text),
        Json::Array(items) => Value::List(items.into_iter().map(from_json).collect()),
        Json::Object(entries) => {
            let entries = entries
                .into_iter()
                .map(|(key, value)| (key, from_json(value)));
            Value::Object(entries.collect())
        }
    }
}
