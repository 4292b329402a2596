//! Reads the attributes of some objects of a state, to be compared and then dropped.
//!
//! The model of a state holds no values, so this goes through the bytes again.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::parse::decode;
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
    let decoded = decode(bytes);
    let Ok(state) = serde_json::from_slice::<RawState>(&decoded.bytes) else {
        return HashMap::new();
    };

    let read = |&(entry, position): &ObjectIndex| {
        let instance = state
            .resources
            .get(entry)?
            .instances
            .as_ref()?
            .get(position)?;
        let text = Some(instance.attributes?.get()).filter(|text| text.len() <= VALUE_BYTES)?;
        match from_json(serde_json::from_str(text).ok()?) {
            Value::Object(attributes) => Some(((entry, position), attributes)),
            _ => None,
        }
    };
    wanted.iter().filter_map(read).collect()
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
