//! Terraform's pure functions that are commonly used to put a source, a bucket or a key together.
//!
//! An unknown argument gives an unknown result with the same reason, so that a report can name what
//! stood in the way. A result that can be far larger than its arguments is measured before it is made.

use std::collections::BTreeMap;

use super::budget::TOO_LARGE;
use super::json;
use super::value::{MISSING, UNSET, Value};
use super::view::Expr;
use crate::value::limits::VALUE_BYTES;

/// Calls a function. None if it is not implemented here, or not for these arguments.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let call = FunctionCall { name, arguments };

    match (name, arguments) {
        ("try", _) => arguments.iter().find(|value| !is_failure(value)).cloned(),
        ("coalesce", _) => arguments
            .iter()
            .find(|value| !is_null_or_empty(value))
            .cloned(),
        ("lookup", [map, key, default @ ..]) => lookup(map, key, default.first()),
        ("element", [list, index]) => Some(element(list, index)),
        ("jsonencode", [value]) => Some(json_encode(value).into()),
        ("jsondecode", [text]) => Some(json_decode(text).unwrap_or_else(Value::Unknown)),
        ("merge", _) => Some(merge_all(arguments)),
        ("split", _) => Some(call.split().unwrap_or_else(Value::Unknown)),
        _ => call.string_function().map(Value::from),
    }
}

/// Whether a value is certainly absent, as opposed to unknown for some other reason.
pub fn is_missing(value: &Value) -> bool {
    matches!(value, Value::Unknown(reason) if reason == MISSING)
}

/// Whether Terraform or Terragrunt would get an error here, which `try()` catches.
fn is_failure(value: &Value) -> bool {
    is_missing(value) || matches!(value, Value::Unknown(reason) if reason.starts_with(UNSET))
}

/// Terraform escapes the characters that HTML gives a meaning to.
fn json_encode(value: &Value) -> Result<String, String> {
    let text = to_json(value)?.to_string();
    Ok(text
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026"))
}

fn to_json(value: &Value) -> Result<serde_json::Value, String> {
    match value {
        Value::Null => Ok(serde_json::Value::Null),
        Value::Bool(flag) => Ok((*flag).into()),
        Value::Number(text) => text.parse().map_err(|_| "jsonencode()".to_owned()),
        Value::String(text) => Ok(text.as_str().into()),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key.as_str(), to_json(value)?)))
            .collect(),
        Value::Unknown(why) => Err(why.clone()),
    }
}

fn json_decode(text: &Value) -> Result<Value, String> {
    let json = json::parse(&text.text()?).map_err(|_| "JSON that does not parse")?;
    Ok(Expr::Json(&json).constant())
}

fn is_null_or_empty(value: &Value) -> bool {
    *value == Value::Null || value.text().is_ok_and(|text| text.is_empty())
}

fn element(collection: &Value, key: &Value) -> Value {
    match key.text() {
        Ok(key) => collection.get(&key),
        Err(reason) => Value::Unknown(reason),
    }
}

fn lookup(map: &Value, key: &Value, default: Option<&Value>) -> Option<Value> {
    let found = element(map, key);
    if is_missing(&found) && !map.is_unknown() {
        return default.cloned();
    }
    Some(found)
}

/// The call of a function that takes strings. An `Err` says why its result is unknown.
struct FunctionCall<'a> {
    name: &'a str,
    arguments: &'a [Value],
}

impl FunctionCall<'_> {
    /// The argument at `position`, as a string.
    fn text(&self, position: usize) -> Result<String, String> {
        match self.arguments.get(position) {
            Some(argument) => argument.text(),
            None => Err(format!("{}() with too few arguments", self.name)),
        }
    }

    /// The result, if this is a function that gives a string.
    fn string_function(&self) -> Option<Result<String, String>> {
        let result = match (self.name, self.arguments) {
            ("tostring", _) => self.text(0),
            ("lower", _) => self.text(0).map(|text| text.to_lowercase()),
            ("upper", _) => self.text(0).map(|text| text.to_uppercase()),
            ("trimspace", _) => self.text(0).map(|text| text.trim().to_owned()),
            ("basename", _) => self.text(0).map(|path| basename(&path).to_owned()),
            ("dirname", _) => self.text(0).map(|path| dirname(&path).to_owned()),
            ("trimprefix", _) => self.trim_prefix(),
            ("trimsuffix", _) => self.trim_suffix(),
            ("replace", [_, pattern, ..]) if is_regular_expression(pattern) => return None,
            ("replace", _) => self.replace(),
            ("join", [_, Value::List(items)]) => self.join(items),
            ("format", _) => self.format(),
            _ => return None,
        };
        Some(result)
    }

    fn trim_prefix(&self) -> Result<String, String> {
        let text = self.text(0)?;
        Ok(text
            .strip_prefix(&self.text(1)?)
            .unwrap_or(&text)
            .to_owned())
    }

    fn trim_suffix(&self) -> Result<String, String> {
        let text = self.text(0)?;
        Ok(text
            .strip_suffix(&self.text(1)?)
            .unwrap_or(&text)
            .to_owned())
    }

    fn replace(&self) -> Result<String, String> {
        let (text, old, new) = (self.text(0)?, self.text(1)?, self.text(2)?);
        check_repetition(text.matches(&old).count(), new.len())?;
        Ok(text.replace(&old, &new))
    }

    fn split(&self) -> Result<Value, String> {
        let separator = self.text(0)?;
        let text = self.text(1)?;
        check_repetition(text.matches(&separator).count(), size_of::<Value>())?;

        let parts = text
            .split(&separator)
            .map(|part| Value::String(part.into()));
        Ok(Value::List(parts.collect()))
    }

    fn join(&self, items: &[Value]) -> Result<String, String> {
        let items: Vec<String> = items.iter().map(Value::text).collect::<Result<_, _>>()?;
        let separator = self.text(0)?;
        check_repetition(items.len(), separator.len())?;
        Ok(items.join(&separator))
    }

    /// `format()` with the plain verbs `%s`, `%v` and `%d` only.
    fn format(&self) -> Result<String, String> {
        let pattern = self.text(0)?;
        let mut pieces = pattern.split('%');
        let mut values = self.arguments.iter().skip(1);
        let mut text = pieces.next().unwrap_or_default().to_owned();

        for piece in pieces {
            let after_verb = piece.strip_prefix(['s', 'v', 'd']).ok_or("format()")?;
            let value = values.next().ok_or("format()")?;
            text.push_str(&value.text()?);
            text.push_str(after_verb);
        }
        Ok(text)
    }
}

fn check_repetition(times: usize, bytes: usize) -> Result<(), String> {
    if times.saturating_mul(bytes) > VALUE_BYTES {
        return Err(TOO_LARGE.into());
    }
    Ok(())
}

/// `replace()` takes a pattern between slashes to be a regular expression.
fn is_regular_expression(pattern: &Value) -> bool {
    pattern
        .text()
        .is_ok_and(|text| text.len() > 1 && text.starts_with('/') && text.ends_with('/'))
}

fn basename(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn dirname(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(parent, _)| parent)
}

fn merge_all(objects: &[Value]) -> Value {
    let empty = Value::Object(BTreeMap::new());
    objects.iter().cloned().fold(empty, merge_shallow)
}

/// Lays `over` on `base` by their top-level keys.
fn merge_shallow(base: Value, over: Value) -> Value {
    match (base, over) {
        (Value::Object(mut entries), Value::Object(more)) => {
            entries.extend(more);
            Value::Object(entries)
        }
        (base, Value::Null) | (base @ Value::Unknown(_), _) => base,
        (_, over) => over,
    }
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
        (base, over) => merge_shallow(base, over),
    }
}
