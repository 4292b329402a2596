//! The outputs of a format 3 state, and the types that format 4 records for them.
//!
//! Format 3 says only whether a value is a string, a list or a map, so the type is inferred.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, MapAccess};
use serde_json::{Map, Value, json};

use super::layout::damage;
use crate::state::damage::Damage;
use crate::state::json::{self, FieldName, GoStruct, Members, RawField};

#[derive(Default)]
pub struct Output {
    pub value: Value,
    pub is_sensitive: bool,
}

/// `text` is the whole state, and `outputs` those of its root module.
pub fn read(text: &str, outputs: RawField) -> Result<BTreeMap<String, Output>, Damage> {
    let Some(raw) = outputs else {
        return Ok(BTreeMap::new());
    };
    let Members(members) = serde_json::from_str(raw.get())
        .map_err(|_| damage(text, outputs, "its `outputs` are not an object"))?;

    let mut by_name = BTreeMap::new();
    for member in members {
        let name = member.name().unwrap_or_default();
        let output = serde_json::from_str(member.value.get()).map_err(|_| {
            let cause = format!("the output {name} has the wrong JSON type");
            damage(text, Some(member.key), &cause)
        })?;
        by_name.insert(name, output);
    }
    Ok(by_name)
}

/// The type of a value as it stands, in which every list is a tuple and every map an object.
pub fn structural_type(value: &Value) -> Value {
    match value {
        Value::Null => json!("dynamic"),
        Value::Bool(_) => json!("bool"),
        Value::Number(_) => json!("number"),
        Value::String(_) => json!("string"),
        Value::Array(items) => {
            let types: Vec<Value> = items.iter().map(structural_type).collect();
            json!(["tuple", types])
        }
        Value::Object(members) => {
            let types: Map<String, Value> = members
                .iter()
                .map(|(name, member)| (name.clone(), structural_type(member)))
                .collect();
            json!(["object", types])
        }
    }
}

/// The type that Terraform infers: a list or a map wherever all the parts have one type.
pub fn collection_type(value: &Value) -> Value {
    let (kind, parts): (&str, Vec<&Value>) = match value {
        Value::Array(items) => ("list", items.iter().collect()),
        Value::Object(members) => ("map", members.values().collect()),
        _ => return structural_type(value),
    };

    let Some((first, others)) = parts.split_first() else {
        return structural_type(value);
    };
    let first_type = structural_type(first);
    if others
        .iter()
        .all(|other| structural_type(other) == first_type)
    {
        json!([kind, collection_type(first)])
    } else {
        structural_type(value)
    }
}

impl<'a> GoStruct<'a> for Output {
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name.is("value") {
            self.value = object.next_value()?;
        } else if name.is("sensitive") {
            self.is_sensitive = object.next_value::<Option<_>>()?.unwrap_or_default();
        } else {
            json::skip(object)?;
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for Output {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        json::read_object(deserializer, Self::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_parts_of_one_type_make_a_collection() {
        for (value, expected) in [
            (json!(["a", "b"]), json!(["list", "string"])),
            (json!({"a": ["b"]}), json!(["map", ["list", "string"]])),
            (json!([]), json!(["tuple", []])),
            (json!(["a", 1]), json!(["tuple", ["string", "number"]])),
            (
                json!([["a"], []]),
                json!(["tuple", [["tuple", ["string"]], ["tuple", []]]]),
            ),
        ] {
            assert_eq!(collection_type(&value), expected, "{value}");
        }
    }
}
