//! The functions that read and write JSON and YAML.

use super::call::{Call, Outcome};
use crate::syntax::json;
use crate::syntax::value::{Reason, Value};
use crate::syntax::view::Expr;
use crate::syntax::yaml::{self, YamlNode};

/// Terraform reads these as bools, as YAML 1.1 did, in some of their spellings.
const OLD_BOOLS: [&str; 6] = ["y", "yes", "on", "n", "no", "off"];

pub fn named(name: &str) -> Option<fn(&Call) -> Outcome> {
    Some(match name {
        "jsonencode" => json_encode,
        "jsondecode" => json_decode,
        "yamldecode" => yaml_decode,
        _ => return None,
    })
}

/// Terraform escapes the characters that HTML gives a meaning to.
fn json_encode(call: &Call) -> Outcome {
    let text = to_json(call.value(0)?)?.to_string();
    Ok(Value::String(
        text.replace('<', "\\u003c")
            .replace('>', "\\u003e")
            .replace('&', "\\u0026"),
    ))
}

pub fn to_json(value: &Value) -> Result<serde_json::Value, Reason> {
    match value {
        Value::Null => Ok(serde_json::Value::Null),
        Value::Bool(flag) => Ok((*flag).into()),
        Value::Number(text) => text.parse().map_err(|_| Reason::TooLarge),
        Value::String(text) => Ok(text.as_str().into()),
        Value::List(_) | Value::Set(_) => value.sequence()?.iter().map(to_json).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key.as_str(), to_json(value)?)))
            .collect(),
        Value::Unknown(why) => Err(why.clone()),
    }
}

fn json_decode(call: &Call) -> Outcome {
    let json = json::parse(&call.text(0)?).map_err(|_| "JSON that does not parse")?;
    Ok(Expr::Json(&json).constant())
}

fn yaml_decode(call: &Call) -> Outcome {
    let text = call.text(0)?;
    match yaml::parse(&text).as_deref() {
        // A tag, such as `!!str`, changes what a scalar means.
        Ok([document]) if !text.contains("!!") => Ok(from_yaml(document)),
        _ => Err(call.unsupported()),
    }
}

fn from_yaml(node: &YamlNode) -> Value {
    match node {
        YamlNode::Scalar(scalar) if scalar.is_plain => plain_scalar(&scalar.text),
        YamlNode::Scalar(scalar) => Value::String(scalar.text.clone()),
        YamlNode::Sequence(items) => Value::List(items.iter().map(from_yaml).collect()),
        YamlNode::Mapping(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| match plain_scalar(key).text() {
                    Ok(text) if text == *key => Ok((text, from_yaml(value))),
                    _ => Err("a key in YAML that may not be a string".into()),
                });
            entries
                .collect::<Result<_, _>>()
                .map_or_else(Value::Unknown, Value::Object)
        }
    }
}

/// What may be a date, an old bool or a number in another notation is unknown.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Value::Null,
        "true" | "True" | "TRUE" => return Value::Bool(true),
        "false" | "False" | "FALSE" => return Value::Bool(false),
        _ => {}
    }
    if text
        .parse::<i64>()
        .is_ok_and(|number| number.to_string() == text)
    {
        return Value::number(text);
    }

    let is_address = text.contains('/') || text.matches('.').count() > 1;
    let may_be_number =
        text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) && !is_address;
    if may_be_number || OLD_BOOLS.contains(&text.to_lowercase().as_str()) {
        return Value::unknown("a scalar in YAML that may not be a string");
    }
    Value::String(text.to_owned())
}
