//! Reads the `sensitive_attributes` of a resource's instances.
//!
//! Each is a path. Only a path that is one attribute's name is kept, since the key of an index may
//! be a secret.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, RawField};

#[derive(Deserialize)]
struct PathStep<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    value: &'a RawValue,
}

/// The attributes that every one of the instances marks.
pub fn common_attributes<'a>(mut instances: impl Iterator<Item = RawField<'a>>) -> Vec<String> {
    let mut common = instances.next().map(attributes).unwrap_or_default();

    while !common.is_empty()
        && let Some(instance) = instances.next()
    {
        let marked = attributes(instance);
        common.retain(|name| marked.contains(name));
    }
    common
}

pub fn are_valid_paths(raw: &RawValue) -> bool {
    let is_valid = |step: &PathStep| match step.kind {
        "get_attr" => json::text(Some(step.value)).is_some(),
        "index" => step.value.get().starts_with('{'),
        _ => false,
    };
    let paths = serde_json::from_str::<Vec<Option<Vec<PathStep>>>>(raw.get());
    paths.is_ok_and(|paths| paths.iter().flatten().flatten().all(is_valid))
}

fn attributes(field: RawField) -> Vec<String> {
    let paths: Vec<Vec<PathStep>> = field
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default();

    paths
        .iter()
        .filter_map(|path| match &path[..] {
            [step] if step.kind == "get_attr" => json::string(Some(step.value)),
            _ => None,
        })
        .collect()
}
