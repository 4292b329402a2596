//! Flat attributes, and how those of the null and random providers become nested ones.
//!
//! Up to 0.11 an object was one map of strings. `keepers.%` counted the keys of a map, `input.#` the
//! items of a list, and `keepers.a` and `input.0` held their parts. A set or a nested block cannot
//! be told from those without the provider's schema, so only types that have neither are unflattened.
//! Numbers and booleans may stay strings, since Terraform converts them when it reads the object.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

/// The resource types whose attributes are all plain values, or maps and lists of strings.
const SIMPLE_TYPES: [&str; 8] = [
    "null_resource",
    "random_id",
    "random_integer",
    "random_password",
    "random_pet",
    "random_shuffle",
    "random_string",
    "random_uuid",
];

/// What version 1 of `random_string` added. Current releases of the provider cannot read version 0.
const STRING_MINIMUMS: [&str; 4] = ["min_lower", "min_numeric", "min_special", "min_upper"];

/// The form in which the objects of a resource are stored. Of several forms, the last one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attributes {
    Nested,
    /// Flat, but known to unflatten without loss.
    SimpleFlat,
    Flat,
}

impl Attributes {
    pub(super) fn of_flat(resource_type: &str, flat: &FlatAttributes) -> Self {
        match Unflattened::of(resource_type, flat, 0) {
            Some(_) => Self::SimpleFlat,
            None => Self::Flat,
        }
    }

    /// The form of an object whose `attributes_flat` have this JSON text.
    pub(super) fn of_flat_text(resource_type: &str, json: &str) -> Self {
        if !SIMPLE_TYPES.contains(&resource_type) {
            return Self::Flat;
        }
        serde_json::from_str(json).map_or(Self::Flat, |flat| Self::of_flat(resource_type, &flat))
    }
}

/// A string that is borrowed from the state unless it has escapes.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// As in Go, a value of `null` is the empty string.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct FlatAttributes<'a>(#[serde(borrow)] BTreeMap<Text<'a>, Option<Text<'a>>>);

impl<'a> FlatAttributes<'a> {
    /// Sets an attribute that is absent or empty.
    pub fn fill_in(&mut self, name: &'a str, value: Cow<'a, str>) {
        let slot = self.0.entry(Text(name.into())).or_default();
        if slot.as_ref().is_none_or(|Text(text)| text.is_empty()) {
            *slot = Some(Text(value));
        }
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.0.iter();
        pairs.map(|(Text(key), value)| (&**key, value.as_ref().map_or("", |Text(text)| text)))
    }
}

impl Serialize for FlatAttributes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

pub(super) struct Unflattened {
    pub attributes: Value,
    pub schema_version: u64,
}

impl Unflattened {
    /// None unless the type is a simple one, and every key has its place in the result.
    pub fn of(resource_type: &str, flat: &FlatAttributes, schema_version: u64) -> Option<Self> {
        if !SIMPLE_TYPES.contains(&resource_type) {
            return None;
        }
        let mut attributes = nest(flat)?;

        let is_first_string = resource_type == "random_string" && schema_version == 0;
        if is_first_string {
            for name in STRING_MINIMUMS {
                attributes.entry(name).or_insert("0".into());
            }
        }
        Some(Self {
            attributes: attributes.into(),
            schema_version: if is_first_string { 1 } else { schema_version },
        })
    }
}

fn nest(flat: &FlatAttributes) -> Option<Map<String, Value>> {
    let mut nested = Map::new();
    let mut collections: BTreeMap<&str, BTreeMap<&str, &str>> = BTreeMap::new();

    for (key, value) in flat.iter() {
        // The key of a map may itself hold dots.
        if let Some((name, part)) = key.split_once('.') {
            collections.entry(name).or_default().insert(part, value);
        } else {
            nested.insert(key.to_owned(), value.into());
        }
    }

    for (name, parts) in collections {
        if nested.insert(name.to_owned(), collection(parts)?).is_some() {
            return None;
        }
    }
    Some(nested)
}

/// A map or a list, if it has just as many parts as its count says.
fn collection(mut parts: BTreeMap<&str, &str>) -> Option<Value> {
    if let Some(count) = parts.remove("%") {
        return (count.parse() == Ok(parts.len())).then(|| parts.into_iter().collect());
    }

    if parts.remove("#")?.parse() != Ok(parts.len()) {
        return None;
    }
    (0..parts.len())
        .map(|index| parts.get(index.to_string().as_str()).copied())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unflatten(resource_type: &str, flat: &Value) -> Option<Value> {
        let text = flat.to_string();
        let flat = serde_json::from_str(&text).unwrap();
        Unflattened::of(resource_type, &flat, 0).map(|nested| nested.attributes)
    }

    #[test]
    fn maps_and_lists_are_nested() {
        let mut flat = json!({"id": "-", "keepers.%": "2", "keepers.a.b": "c", "keepers.#": "d"});
        flat["input.#"] = "11".into();
        for index in 0..11 {
            flat[format!("input.{index}")] = index.to_string().into();
        }

        let input: Vec<String> = (0..11).map(|index| index.to_string()).collect();
        let nested = json!({"id": "-", "keepers": {"a.b": "c", "#": "d"}, "input": input});
        assert_eq!(unflatten("random_shuffle", &flat), Some(nested));
    }

    #[test]
    fn nothing_is_unflattened_that_would_lose_a_key() {
        for flat in [
            json!({"triggers.a": "b"}),
            json!({"triggers.%": "2", "triggers.a": "b"}),
            json!({"triggers.#": "1", "triggers.a": "b"}),
            json!({"triggers": "a", "triggers.%": "0"}),
        ] {
            assert_eq!(unflatten("null_resource", &flat), None, "{flat}");
        }
        assert_eq!(unflatten("aws_vpc", &json!({"id": "a"})), None);
    }
}
