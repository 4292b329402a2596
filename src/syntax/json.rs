//! JSON with byte ranges and repeated keys, as HCL's JSON syntax needs it.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::SyntaxError;
use crate::value::limits::NESTING;

pub struct Json {
    pub range: Range<usize>,
    pub kind: JsonValue,
}

pub enum JsonValue {
    Null,
    Bool(bool),
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<Member>),
}

pub struct Member {
    pub key: String,
    pub key_range: Range<usize>,
    pub value: Json,
}

struct RawMembers<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for RawMembers<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RawMembers(Vec::new()))
    }
}

impl<'a> Visitor<'a> for RawMembers<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub fn parse(text: &str) -> Result<Json, SyntaxError> {
    let whole = serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        let message = error
            .to_string()
            .split(" at line ")
            .next()
            .unwrap_or_default()
            .to_owned();
        SyntaxError {
            message,
            offset: line_start + error.column().saturating_sub(1),
        }
    })?;
    build(text, whole, 0)
}

fn build(text: &str, raw: &RawValue, depth: usize) -> Result<Json, SyntaxError> {
    let range_of = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + raw.get().len()
    };
    let range = range_of(raw);
    let refuse = |message: String| SyntaxError {
        message,
        offset: range.start,
    };
    let invalid = |_| refuse("invalid escape in a string".into());
    if depth > NESTING {
        return Err(refuse(format!(
            "nested deeper than the limit of {NESTING} levels"
        )));
    }
    let kind = match raw.get().as_bytes().first() {
        Some(b'{') => {
            let members = serde_json::from_str::<RawMembers>(raw.get())
                .map_err(invalid)?
                .0
                .into_iter()
                .map(|(key, value)| {
                    let name = serde_json::from_str(key.get()).map_err(invalid)?;
                    Ok(Member {
                        key: name,
                        key_range: range_of(key),
                        value: build(text, value, depth + 1)?,
                    })
                });
            JsonValue::Object(members.collect::<Result<_, _>>()?)
        }
        Some(b'[') => {
            let items = serde_json::from_str::<Vec<&RawValue>>(raw.get()).map_err(invalid)?;
            JsonValue::Array(
                items
                    .into_iter()
                    .map(|item| build(text, item, depth + 1))
                    .collect::<Result<_, _>>()?,
            )
        }
        Some(b'"') => JsonValue::String(serde_json::from_str(raw.get()).map_err(invalid)?),
        Some(b'n') => JsonValue::Null,
        Some(first @ (b't' | b'f')) => JsonValue::Bool(*first == b't'),
        _ => JsonValue::Number(raw.get().to_owned()),
    };
    Ok(Json { range, kind })
}
