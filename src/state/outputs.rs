//! Reads the names of a format 4 state's outputs, and checks each value against its type as the tools do.

use serde_json::Value;
use serde_json::value::RawValue;

use super::flaw::{FlawKind, FlawSubject, Flaws};
use super::json::{self, Members, RawField};

/// The names, sorted.
pub fn read(buffer: &[u8], field: RawField, flaws: &mut Flaws) -> Vec<Box<str>> {
    let Some(raw) = field else {
        return Vec::new();
    };
    let Ok(Members(outputs)) = serde_json::from_str(raw.get()) else {
        flaws.add(
            FlawKind::FieldType,
            json::range(buffer, raw).start,
            FlawSubject::File,
        );
        return Vec::new();
    };

    let ranges: Vec<_> = outputs.iter().map(|output| output.range(buffer)).collect();
    let refused: Vec<usize> = (0..outputs.len())
        .filter(|&at| !is_sound(outputs[at].value))
        .collect();
    let mut cure = json::remove_ranges(buffer, &ranges, &refused);
    for at in refused {
        let subject = FlawSubject::Output(outputs[at].name().unwrap_or_default());
        flaws.add_cured(FlawKind::Output, ranges[at].start, subject, cure.drain(..));
    }

    let mut names: Vec<Box<str>> = outputs
        .iter()
        .filter_map(|output| Some(output.name()?.into()))
        .collect();
    names.sort();
    names
}

fn is_sound(output: &RawValue) -> bool {
    let fields: Members = serde_json::from_str(output.get()).unwrap_or_default();
    let (Some(kind), Some(value)) = (fields.get("type"), fields.get("value")) else {
        return false;
    };

    // Go reads numbers of any size and lists of any depth, so what cannot be read here is taken to fit.
    match [kind, value].map(|field| serde_json::from_str(field.value.get())) {
        [Ok(kind), Ok(value)] => is_type(&kind) && fits(&value, &kind),
        _ => true,
    }
}

/// A type's name, and what stands after it in a list such as `["list", "string"]`.
fn parts_of(kind: &Value) -> (&str, &Value) {
    (
        kind.as_str().or(kind[0].as_str()).unwrap_or_default(),
        &kind[1],
    )
}

fn is_type(kind: &Value) -> bool {
    match parts_of(kind) {
        ("string" | "number" | "bool" | "dynamic", _) => kind.is_string(),
        ("list" | "set" | "map", element) => is_type(element),
        ("tuple", Value::Array(elements)) => elements.iter().all(is_type),
        ("object", Value::Object(attributes)) => attributes.values().all(is_type),
        _ => false,
    }
}

fn fits(value: &Value, kind: &Value) -> bool {
    match (parts_of(kind), value) {
        (_, Value::Null)
        | (("string", _), Value::String(_) | Value::Number(_) | Value::Bool(_))
        | (("number", _), Value::Number(_))
        | (("bool", _), Value::Bool(_)) => true,
        (("number", _), Value::String(text)) => {
            text.parse::<f64>().is_ok_and(|number| !number.is_nan())
        }
        (("bool", _), Value::String(text)) => ["true", "false", "1", "0"].contains(&text.as_str()),
        (("list" | "set", element), Value::Array(items)) => {
            items.iter().all(|item| fits(item, element))
        }
        (("map", element), Value::Object(entries)) => {
            entries.values().all(|entry| fits(entry, element))
        }
        (("tuple", Value::Array(elements)), Value::Array(items)) => {
            items.len() == elements.len()
                && items
                    .iter()
                    .zip(elements)
                    .all(|(item, element)| fits(item, element))
        }
        (("object", attributes), Value::Object(entries)) => entries
            .iter()
            .all(|(name, entry)| attributes.get(name).is_some_and(|kind| fits(entry, kind))),
        (("dynamic", _), Value::Object(wrapper)) => {
            wrapper.len() == 2 && is_type(&value["type"]) && fits(&value["value"], &value["type"])
        }
        _ => false,
    }
}
