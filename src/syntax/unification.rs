//! Gives several values one type, as Terraform does with the elements of a list and the results of a conditional.
//!
//! A value here does not tell a list from a tuple or a map from an object. Where that would decide, it is an error.

use std::collections::BTreeMap;

use super::value::{Reason, Value};

const OF_SEVERAL_TYPES: &str = "values of several types";

/// A null or unknown value has no say.
pub fn unify(mut values: Vec<&mut Value>) -> Result<(), Reason> {
    values.retain(|value| !matches!(value, Value::Null | Value::Unknown(_)));
    let Some(first) = values.first().filter(|_| values.len() > 1) else {
        return Ok(());
    };

    let is_uniform = values
        .iter()
        .all(|value| std::mem::discriminant(*value) == std::mem::discriminant(*first));
    match first {
        _ if !is_uniform => unify_mixed(values),
        Value::Object(_) => unify_objects(values),
        Value::List(_) => unify_lists(values),
        _ => Ok(()),
    }
}

/// The items, converted to one type.
pub fn unified(mut items: Vec<Value>) -> Result<Vec<Value>, Reason> {
    unify(items.iter_mut().collect())?;
    Ok(items)
}

fn unify_mixed(mut values: Vec<&mut Value>) -> Result<(), Reason> {
    // `[]` beside a set is an empty set.
    if values.iter().any(|value| matches!(value, Value::Set(_))) {
        values
            .retain(|value| !matches!(value, Value::Set(_)) && **value != Value::List(Vec::new()));
        return if values.is_empty() {
            Ok(())
        } else {
            Err(OF_SEVERAL_TYPES.into())
        };
    }

    if !values.iter().any(|value| matches!(value, Value::String(_))) {
        return Err(OF_SEVERAL_TYPES.into());
    }
    for value in values {
        *value = Value::String(value.text()?);
    }
    Ok(())
}

/// Objects with the same keys agree key by key. Any others become maps.
fn unify_objects(values: Vec<&mut Value>) -> Result<(), Reason> {
    let count = values.len();
    let mut by_key: BTreeMap<&String, Vec<&mut Value>> = BTreeMap::new();
    for value in values {
        if let Value::Object(entries) = value {
            entries
                .iter_mut()
                .for_each(|(key, value)| by_key.entry(key).or_default().push(value));
        }
    }
    unify_groups(by_key.into_values().collect(), count)
}

/// Likewise, tuples of one length agree item by item, and any others become lists.
fn unify_lists(values: Vec<&mut Value>) -> Result<(), Reason> {
    let count = values.len();
    let mut by_position: BTreeMap<usize, Vec<&mut Value>> = BTreeMap::new();
    for value in values {
        if let Value::List(items) = value {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(position, item)| by_position.entry(position).or_default().push(item));
        }
    }
    unify_groups(by_position.into_values().collect(), count)
}

fn unify_groups(groups: Vec<Vec<&mut Value>>, whole_size: usize) -> Result<(), Reason> {
    if groups.iter().all(|group| group.len() == whole_size) {
        return groups.into_iter().try_for_each(unify);
    }
    unify(groups.into_iter().flatten().collect())
}

/// Whether two values that are not collections are equal. If they differ only in type, an earlier conversion
/// that was not followed may have made them equal.
pub fn are_same(left: &Value, right: &Value) -> Result<bool, Reason> {
    match (left.text(), right.text()) {
        (Ok(text), Ok(other)) if text == other && left != right => Err(OF_SEVERAL_TYPES.into()),
        _ => Ok(left == right),
    }
}
