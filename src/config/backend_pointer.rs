//! Tells whether a `backend` block was edited since `init` recorded it in `.terraform/terraform.tfstate`.
//!
//! That file has the settings with those of `-backend-config` mixed in, and a checksum of the block alone. A
//! difference is an edit only if the checksum shows that the old value stood in the block.

use super::backend::BackendConfig;
use crate::syntax::eval::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Edited {
    /// The block was all that `init` was given.
    AllOfIt,
    /// Other settings came from `-backend-config`.
    BesideFlags,
}

pub fn edit_since_init(block: &BackendConfig, cached: &BackendConfig) -> Option<Edited> {
    let differs =
        |name: &String| !is_same(block.get(name).unwrap_or(&Value::Null), cached.get(name));
    let is_known = block
        .arguments
        .values()
        .all(|argument| argument.value.is_known());
    if !is_known
        || !block
            .arguments
            .keys()
            .chain(cached.arguments.keys())
            .any(differs)
    {
        return None;
    }

    let pointer: serde_json::Value = serde_json::from_str(&cached.span.source.text).ok()?;
    let recorded = pointer["backend"]["hash"].as_u64()?;
    if checksum(cached, |_| true) == recorded {
        return Some(Edited::AllOfIt);
    }

    // `use_lockfile` takes the place of `dynamodb_table`, so that one may have stood in the block too.
    let is_in_block = |name: &str| block.get(name).is_some();
    let was_block =
        checksum(cached, is_in_block) == recorded && block.arguments.keys().any(differs);
    let had_table = || {
        block.get("dynamodb_table").is_none()
            && cached.get("dynamodb_table").is_some()
            && checksum(cached, |name| is_in_block(name) || name == "dynamodb_table") == recorded
    };
    (was_block || had_table()).then_some(Edited::BesideFlags)
}

/// The cached backend has every attribute of an object, with `null` for those that are not set.
pub fn is_same(given: &Value, cached: Option<&Value>) -> bool {
    match (given, cached) {
        (Value::Null, cached) => cached.is_none_or(|value| *value == Value::Null),
        (Value::Object(entries), Some(Value::Object(cached))) => entries
            .iter()
            .all(|(name, value)| is_same(value, cached.get(name))),
        (Value::Object(_), Some(Value::List(blocks))) => is_same(given, blocks.first()),
        (Value::List(items), Some(Value::List(cached))) => {
            items.len() == cached.len() && items.iter().all(|item| cached.contains(item))
        }
        _ => given.text().ok() == cached.and_then(|value| value.text().ok()),
    }
}

/// That of a block with just some of the cached settings: the CRC-32 of the text by which Go's cty hashes the
/// backend's type and its settings. A map or a set in them gives another sum, and so proves nothing.
fn checksum(cached: &BackendConfig, is_in_block: impl Fn(&str) -> bool) -> u64 {
    let settings = cached.arguments.iter().map(|(name, argument)| {
        let value = if is_in_block(name) {
            argument.value.clone()
        } else {
            Value::Null
        };
        (name.clone(), value)
    });
    let kind = Value::String(cached.kind.clone());
    let text = format!(
        "<{};{};>",
        hashed_text(&kind),
        hashed_text(&Value::Object(settings.collect()))
    );

    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum().into()
}

fn hashed_text(value: &Value) -> String {
    let each = |parts: &mut dyn Iterator<Item = &Value>| -> String {
        parts.map(|part| hashed_text(part) + ";").collect()
    };
    match value {
        Value::Null | Value::Unknown(_) => "~".to_owned(),
        Value::Bool(flag) => if *flag { "T" } else { "F" }.to_owned(),
        Value::Number(digits) => digits.clone(),
        Value::String(text) => serde_json::Value::from(text.as_str()).to_string(),
        Value::List(items) | Value::Set(items) => format!("[{}]", each(&mut items.iter())),
        Value::Object(entries) => format!("<{}>", each(&mut entries.values())),
    }
}
