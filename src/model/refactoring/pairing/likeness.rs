//! Compares the arguments of a new block with what the state has stored of an object.

use std::collections::BTreeMap;

use crate::config::outline::{Argument, NestedBlock};
use crate::known::identifiers::identifies;
use crate::model::evaluation::{Based, Evaluator};
use crate::state::values::StoredAttributes;
use crate::syntax::eval::Value;
use crate::value::addr::InstanceAddr;

const META_ARGUMENTS: [&str; 4] = ["count", "for_each", "provider", "depends_on"];

/// One argument of an instance. That of a nested block has a path of two names.
pub struct Setting<'a> {
    pub path: Vec<&'a str>,
    pub value: Value,
    pub identifies: bool,
    /// Whether it differs between the instances of its block.
    pub follows_key: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Likeness {
    pub conflicts: bool,
    /// Whether an argument that identifies the object is equal.
    pub is_identified: bool,
    /// Whether such an argument could not be compared.
    pub has_open_identifier: bool,
    /// Whether any argument at all is equal.
    pub has_equal: bool,
    /// Whether an argument that follows the key is equal, which tells the instances of one block apart.
    pub fits_key: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Comparison {
    Differs,
    Open,
    Equal,
}

/// None unless the configuration has the block.
pub fn settings_of<'a>(
    evaluator: &Evaluator<'a>,
    address: &InstanceAddr,
) -> Option<Based<Vec<Setting<'a>>>> {
    let frame = evaluator.find_module(&address.module).1?;
    let block = frame.module.blocks().at(&address.resource.to_string())?;

    let own = block
        .arguments()
        .into_iter()
        .filter(|argument| !META_ARGUMENTS.contains(&argument.name));
    let mut arguments: Vec<(Vec<&str>, Argument)> = own
        .map(|argument| (vec![argument.name], argument))
        .collect();
    let nested = block.nested_blocks();
    let is_alone = |own: &&NestedBlock| {
        !own.is_dynamic && nested.iter().filter(|other| other.name == own.name).count() == 1
    };
    for inner in nested.iter().filter(is_alone) {
        arguments.extend(
            inner
                .body
                .arguments()
                .map(|argument| (vec![inner.name, argument.name], argument)),
        );
    }

    let kind = &address.resource.kind;
    let expansion = evaluator.expansion(&frame, block);
    Some(
        evaluator.in_instance(&frame, (&expansion, &address.key), |scope| {
            let mut settings = Vec::new();
            for (path, argument) in arguments {
                let value = scope.value_of(argument);
                let follows_key = ["each.", "count.index"]
                    .iter()
                    .any(|name| argument.text().contains(name));
                let setting = |path: Vec<&'a str>, value| Setting {
                    identifies: identifies(kind, &path.join(".")),
                    path,
                    value,
                    follows_key,
                };

                if path == ["tags"] && !value.get("Name").is_missing() {
                    settings.push(setting(vec!["tags", "Name"], value.get("Name")));
                }
                settings.push(setting(path, value));
            }
            settings.retain(|setting| setting.value != Value::Null);
            settings
        }),
    )
}

pub fn likeness(settings: &[Setting], stored: Option<&StoredAttributes>) -> Likeness {
    let mut likeness = Likeness::default();

    for setting in settings {
        let stored = stored.and_then(|stored| stored_at(stored, &setting.path));
        match stored.map_or(Comparison::Open, |stored| compare(&setting.value, stored)) {
            Comparison::Differs => likeness.conflicts = true,
            Comparison::Open => likeness.has_open_identifier |= setting.identifies,
            Comparison::Equal if is_blank(&setting.value) => {}
            Comparison::Equal => {
                likeness.has_equal = true;
                likeness.is_identified |= setting.identifies;
                likeness.fits_key |= setting.follows_key;
            }
        }
    }
    likeness
}

/// Whether the object has a stored identifier that the block does not set.
pub fn lacks_identifier(kind: &str, settings: &[Setting], stored: &StoredAttributes) -> bool {
    let mut given = stored
        .iter()
        .filter(|(_, value)| **value != Value::Null && !is_blank(value));
    given.any(|(name, _)| {
        identifies(kind, name) && settings.iter().all(|setting| setting.path[0] != name)
    })
}

/// A nested block is stored as a list of one object, and a value of any type together with that type.
pub fn stored_at<'s>(stored: &'s StoredAttributes, path: &[&str]) -> Option<&'s Value> {
    let (first, rest) = path.split_first()?;
    match (stored.get(*first)?, rest) {
        (Value::Object(typed), []) if typed.keys().eq(["type", "value"]) => typed.get("value"),
        (value, []) => Some(value),
        (Value::Object(inner), _) => stored_at(inner, rest),
        (Value::List(items), _) if items.len() == 1 => stored_at(items[0].entries().ok()?, rest),
        _ => None,
    }
}

/// Providers give JSON another layout, so two such texts that differ prove nothing.
pub fn may_be_normalised(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::List(items) | Value::Set(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        _ => matches!(value, Value::Bool(_)),
    }
}

fn compare(written: &Value, stored: &Value) -> Comparison {
    match (written, stored) {
        (Value::Unknown(_), _) => Comparison::Open,
        (Value::Null, Value::Null) => Comparison::Equal,
        (Value::Null, _) => Comparison::Open,
        (_, Value::Null) if is_blank(written) => Comparison::Open,
        (Value::List(items) | Value::Set(items), Value::List(others)) => {
            compare_lists(items, others)
        }
        (Value::Object(entries), Value::Object(others)) => compare_objects(entries, others),
        _ => match (written.text(), stored.text()) {
            (Ok(text), Ok(other)) if text == other => Comparison::Equal,
            (Ok(text), Ok(_)) if may_be_normalised(&text) => Comparison::Open,
            _ => Comparison::Differs,
        },
    }
}

/// A set is stored as a list, in an order of its own.
fn compare_lists(written: &[Value], stored: &[Value]) -> Comparison {
    let sorted_texts = |items: &[Value]| {
        let mut texts = items
            .iter()
            .map(|item| item.text().ok())
            .collect::<Option<Vec<_>>>()?;
        texts.sort();
        texts.dedup();
        Some(texts)
    };
    let mut pairs = written.iter().zip(stored);

    if written.len() == stored.len()
        && pairs.all(|(item, other)| compare(item, other) == Comparison::Equal)
    {
        return Comparison::Equal;
    }
    match sorted_texts(written).zip(sorted_texts(stored)) {
        Some((texts, others)) if texts != others => Comparison::Differs,
        _ => Comparison::Open,
    }
}

fn compare_objects(
    written: &BTreeMap<String, Value>,
    stored: &BTreeMap<String, Value>,
) -> Comparison {
    if stored
        .iter()
        .any(|(key, value)| !written.contains_key(key) && *value != Value::Null)
    {
        return Comparison::Differs;
    }
    let entries = written
        .iter()
        .map(|(key, value)| compare(value, stored.get(key).unwrap_or(&Value::Null)));
    entries.min().unwrap_or(Comparison::Equal)
}
