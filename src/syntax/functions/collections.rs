//! The functions on lists, sets and maps.

use std::collections::BTreeMap;

use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, Outcome, check_repetition};
use crate::syntax::conversion::to_map;
use crate::syntax::unification::{are_same, unified};
use crate::syntax::value::{Reason, Value, distinct};

pub fn named(name: &str) -> Option<fn(&Call) -> Outcome> {
    Some(match name {
        "length" => length,
        "lookup" => lookup,
        "element" => element,
        "one" => one,
        "slice" => slice,
        "contains" => contains,
        "merge" => merge,
        "zipmap" => zipmap,
        "keys" => |call| {
            Ok(list(
                call.value(0)?.entries()?.keys().cloned().map(Value::String),
            ))
        },
        "values" => |call| Ok(list(call.value(0)?.entries()?.values().cloned())),
        "tomap" => |call| unless_null(call, |map| to_map(map.entries()?.clone())),
        "tolist" => |call| unless_null(call, |items| unified(items.sequence()?.to_vec()).map(list)),
        "toset" => |call| unless_null(call, |items| Value::set(items.elements()?.to_vec())),
        "distinct" => {
            |call| distinct(unified(call.value(0)?.sequence()?.to_vec())?).map(Value::List)
        }
        "concat" => |call| {
            let has_set = call
                .arguments
                .iter()
                .any(|part| matches!(part, Value::Set(_)));
            if has_set {
                Err(call.unsupported())
            } else {
                concat(call)
            }
        },
        "flatten" => flatten,
        "compact" => compact,
        "coalescelist" => coalescelist,
        "sort" => sort,
        "setunion" => |call| Value::set(concat(call)?.elements()?.to_vec()),
        "setsubtract" => setsubtract,
        "setproduct" => setproduct,
        "alltrue" => |call| Ok(Value::Bool(!conditions(call)?.contains(&false))),
        "anytrue" => |call| Ok(Value::Bool(conditions(call)?.contains(&true))),
        _ => return None,
    })
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::List(items.into_iter().collect())
}

fn unless_null(call: &Call, convert: fn(&Value) -> Outcome) -> Outcome {
    match call.value(0)? {
        Value::Null => Ok(Value::Null),
        value => convert(value),
    }
}

fn length(call: &Call) -> Outcome {
    Ok(Value::count(match call.value(0)? {
        Value::String(text) => text.graphemes(true).count(),
        Value::Object(entries) => entries.len(),
        other => other.elements()?.len(),
    }))
}

fn lookup(call: &Call) -> Outcome {
    let found = call.value(0)?.entries()?.get(&call.text(1)?);
    let default = call.arguments.get(2);
    if default.is_some_and(Value::is_missing) {
        return Err(Reason::Fails);
    }
    // A map of strings, unlike an object, makes its default a string too.
    let are_all_text = || {
        call.arguments[0].entries().is_ok_and(|entries| {
            !entries.is_empty()
                && entries
                    .values()
                    .all(|value| matches!(value, Value::String(_)))
        })
    };
    if found.is_none()
        && matches!(default, Some(Value::Bool(_) | Value::Number(_)))
        && are_all_text()
    {
        return Err(call.unsupported());
    }
    found.or(default).cloned().ok_or(Reason::Fails)
}

/// The index wraps round.
fn element(call: &Call) -> Outcome {
    let items = call.value(0)?.sequence()?;
    let index = call.value(1)?.as_count()?.checked_rem(items.len());
    Ok(items[index.ok_or(Reason::Fails)?].clone())
}

fn one(call: &Call) -> Outcome {
    match call.value(0)?.elements()? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err(Reason::Fails),
    }
}

fn slice(call: &Call) -> Outcome {
    let range = call.value(1)?.as_count()?..call.value(2)?.as_count()?;
    let items = call.value(0)?.sequence()?.get(range);
    Ok(list(items.ok_or(Reason::Fails)?.to_vec()))
}

fn contains(call: &Call) -> Outcome {
    let (items, wanted) = (call.value(0)?, call.value(1)?);
    wanted.check_known()?;
    if wanted.is_collection() {
        return Err(call.unsupported());
    }

    for item in items.elements()? {
        if are_same(item, wanted)? {
            return Ok(Value::Bool(true));
        }
    }
    items.check_known().map(|()| Value::Bool(false))
}

fn merge(call: &Call) -> Outcome {
    let mut merged = BTreeMap::new();
    for map in call.arguments.iter().filter(|map| **map != Value::Null) {
        merged.extend(map.entries()?.clone());
    }
    Ok(Value::Object(merged))
}

fn zipmap(call: &Call) -> Outcome {
    let (keys, values) = (call.value(0)?.sequence()?, call.value(1)?.sequence()?);
    if keys.len() != values.len() {
        return Err(Reason::Fails);
    }

    let pairs = keys.iter().zip(values);
    let entries = pairs.map(|(key, value)| Ok((key.text()?, value.clone())));
    entries.collect::<Result<_, _>>().map(Value::Object)
}

fn concat(call: &Call) -> Outcome {
    let mut items = Vec::new();
    for part in call.arguments {
        items.extend_from_slice(part.sequence()?);
    }
    Ok(Value::List(items))
}

fn flatten(call: &Call) -> Outcome {
    let mut items = Vec::new();
    add_flattened(&mut items, call.value(0)?)?;
    Ok(Value::List(items))
}

/// An unknown item may be a list of any length.
fn add_flattened(flat: &mut Vec<Value>, nested: &Value) -> Result<(), Reason> {
    for item in nested.sequence()? {
        match item {
            Value::List(_) | Value::Set(_) | Value::Unknown(_) => add_flattened(flat, item)?,
            other => flat.push(other.clone()),
        }
    }
    Ok(())
}

fn texts(items: &Value) -> Result<Vec<String>, Reason> {
    let items = items.sequence()?.iter();
    items
        .filter(|item| **item != Value::Null)
        .map(Value::text)
        .collect()
}

fn compact(call: &Call) -> Outcome {
    let texts = texts(call.value(0)?)?.into_iter();
    Ok(list(
        texts.filter(|text| !text.is_empty()).map(Value::String),
    ))
}

fn sort(call: &Call) -> Outcome {
    let mut texts = texts(call.value(0)?)?;
    texts.sort();
    Ok(list(texts.into_iter().map(Value::String)))
}

fn coalescelist(call: &Call) -> Outcome {
    for items in call.arguments.iter().filter(|items| **items != Value::Null) {
        if !items.elements()?.is_empty() {
            return Ok(items.clone());
        }
    }
    Err(Reason::Fails)
}

fn setsubtract(call: &Call) -> Outcome {
    let (all, others) = (call.value(0)?.elements()?, call.value(1)?.elements()?);
    check_repetition(all.len(), others.len())?;
    let is_text = |item: &Value| matches!(item, Value::String(_));
    if !all.iter().chain(others).all(is_text) {
        return Err(call.unsupported());
    }

    let left = all.iter().filter(|item| !others.contains(item));
    Value::set(left.cloned().collect())
}

/// It is a list if all the arguments are.
fn setproduct(call: &Call) -> Outcome {
    let mut rows = vec![Vec::new()];
    for factor in call.arguments {
        let items = unified(factor.elements()?.to_vec())?;
        check_repetition(rows.len(), factor.size() * call.arguments.len())?;

        let longer = |row: &Vec<Value>| {
            let items = items.iter();
            Vec::from_iter(items.map(|item| [row, std::slice::from_ref(item)].concat()))
        };
        rows = rows.iter().flat_map(longer).collect();
    }

    let rows = rows.into_iter().map(Value::List).collect();
    if call
        .arguments
        .iter()
        .any(|factor| matches!(factor, Value::Set(_)))
    {
        return Value::set(rows);
    }
    Ok(Value::List(rows))
}

fn conditions(call: &Call) -> Result<Vec<bool>, Reason> {
    let items = call.value(0)?.elements()?.iter();
    items.map(Value::as_condition).collect()
}

/// Lays `over` on `base`, and likewise the objects within them that have the same key.
pub fn merge_deep(base: Value, over: Value) -> Value {
    match (base, over) {
        (Value::Object(mut entries), Value::Object(more)) => {
            for (key, value) in more {
                let merged = match entries.remove(&key) {
                    Some(old @ Value::Object(_)) => merge_deep(old, value),
                    _ => value,
                };
                entries.insert(key, merged);
            }
            Value::Object(entries)
        }
        (base, Value::Null) | (base @ Value::Unknown(_), _) => base,
        (_, over) => over,
    }
}
