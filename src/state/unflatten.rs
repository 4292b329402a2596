//! The edits that put `attributes` in the place of `attributes_flat` in a format 4 state.

use serde_json::value::RawValue;

use super::flat::Unflattened;
use super::json::{self, Members};
use crate::value::edit::Edit;

/// The edits for one entry of `resources`, which is borrowed from `bytes`. None if one of its
/// objects cannot be unflattened.
pub fn edits(bytes: &[u8], entry: &RawValue, resource_type: &str) -> Option<Vec<Edit>> {
    let fields: Members = serde_json::from_str(entry.get()).ok()?;
    let instances: Vec<Members> =
        serde_json::from_str(fields.get("instances")?.value.get()).ok()?;

    let mut edits = Vec::new();
    for instance in &instances {
        edits.extend(edits_for_instance(bytes, instance, resource_type)?);
    }
    Some(edits)
}

fn edits_for_instance(bytes: &[u8], instance: &Members, resource_type: &str) -> Option<Vec<Edit>> {
    let (None, Some(flat)) = (instance.get("attributes"), instance.get("attributes_flat")) else {
        return Some(Vec::new());
    };
    let Some(attributes) = serde_json::from_str(flat.value.get()).ok()? else {
        return Some(Vec::new());
    };

    let version = instance.get("schema_version");
    let old_version = version.and_then(|field| field.value.get().parse().ok());
    let nested = Unflattened::of(resource_type, &attributes, old_version.unwrap_or(0))?;

    let range = json::range(bytes, flat.key).start..json::range(bytes, flat.value).end;
    let value = match line_break_before(bytes, range.start) {
        Some(line_break) => format!("{:#}", nested.attributes).replace('\n', line_break),
        None => nested.attributes.to_string(),
    };

    let mut edits = Vec::new();
    let new_version = nested.schema_version.to_string();
    if nested.schema_version != old_version.unwrap_or(0) {
        edits.push(match version {
            Some(field) => Edit::replace(json::range(bytes, field.value), new_version),
            None => Edit::insert(range.start, format!("\"schema_version\": {new_version}, ")),
        });
    }
    edits.push(Edit::replace(range, format!("\"attributes\": {value}")));
    Some(edits)
}

/// The line ending and the indentation before `offset`, if its line starts there.
fn line_break_before(bytes: &[u8], offset: usize) -> Option<&str> {
    let gap = &bytes[bytes[..offset].trim_ascii_end().len()..offset];
    let gap = str::from_utf8(gap).ok()?;

    let start = gap.rfind("\r\n").or_else(|| gap.rfind('\n'))?;
    Some(&gap[start..])
}
