//! Parses JSON as HCL's JSON syntax needs it.
//!
//! Unlike `serde_json::Value`, the tree keeps the byte range of every key and value, the order of
//! keys, and keys that are repeated.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::error::SyntaxError;
use crate::value::limits::NESTING;

/// A JSON value and the bytes that it was read from.
pub struct Json {
    pub range: Range<usize>,
    pub kind: JsonValue,
}

pub enum JsonValue {
    Null,
    Bool(bool),
    /// The number as it is written.
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<Member>),
}

/// One key of an object, with its value.
pub struct Member {
    pub key: String,
    /// The key with its quotes.
    pub key_range: Range<usize>,
    pub value: Json,
}

pub fn parse(text: &str) -> Result<Json, SyntaxError> {
    parse_part(text, 0..text.len())
}

/// Parses the value at `range`. The ranges in the result fit all of `text`.
pub fn parse_part(text: &str, range: Range<usize>) -> Result<Json, SyntaxError> {
    let whole = serde_json::from_str(&text[range]).map_err(|error| syntax_error(text, &error))?;
    build(text, whole, 0)
}

/// serde gives a line and a column, and repeats them at the end of its message.
fn syntax_error(text: &str, error: &serde_json::Error) -> SyntaxError {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();

    let full_message = error.to_string();
    let message = full_message.split(" at line ").next().unwrap_or_default();

    SyntaxError {
        message: message.to_owned(),
        offset: line_start + error.column().saturating_sub(1),
    }
}

/// Builds the tree of `raw`, which is borrowed from `text`. serde tells where a value is only if it
/// is left unparsed, so the tree is parsed one level at a time.
fn build(text: &str, raw: &RawValue, depth: usize) -> Result<Json, SyntaxError> {
    let range = range_in(text, raw);
    let offset = range.start;
    if depth > NESTING {
        let message = format!("nested deeper than the limit of {NESTING} levels");
        return Err(SyntaxError { message, offset });
    }

    let kind = match raw.get().as_bytes().first() {
        Some(b'{') => {
            let RawMembers(raw_members) = parse_raw(raw, offset)?;
            let mut members = Vec::with_capacity(raw_members.len());
            for member in raw_members {
                members.push(Member {
                    key: parse_raw(member.key, offset)?,
                    key_range: range_in(text, member.key),
                    value: build(text, member.value, depth + 1)?,
                });
            }
            JsonValue::Object(members)
        }
        Some(b'[') => {
            let raw_items: Vec<&RawValue> = parse_raw(raw, offset)?;
            let items = raw_items.iter().map(|item| build(text, item, depth + 1));
            JsonValue::Array(items.collect::<Result<_, _>>()?)
        }
        Some(b'"') => JsonValue::String(parse_raw(raw, offset)?),
        Some(b'n') => JsonValue::Null,
        Some(b't') => JsonValue::Bool(true),
        Some(b'f') => JsonValue::Bool(false),
        _ => JsonValue::Number(raw.get().to_owned()),
    };
    Ok(Json { range, kind })
}

/// Parses a value whose syntax is known to be sound, so that only an escape such as a lone
/// surrogate can still be wrong. That is reported at `offset`.
fn parse_raw<'a, T: Deserialize<'a>>(raw: &'a RawValue, offset: usize) -> Result<T, SyntaxError> {
    serde_json::from_str(raw.get()).map_err(|_| SyntaxError {
        message: "invalid escape in a string".into(),
        offset,
    })
}

/// The offsets of `raw` in `text`, from which it must have been borrowed.
fn range_in(text: &str, raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + raw.get().len()
}

struct RawMember<'a> {
    key: &'a RawValue,
    value: &'a RawValue,
}

/// The members of one object, unparsed, in order and with repeated keys kept.
struct RawMembers<'a>(Vec<RawMember<'a>>);

impl<'a> Deserialize<'a> for RawMembers<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RawMembersVisitor)
    }
}

struct RawMembersVisitor;

impl<'a> Visitor<'a> for RawMembersVisitor {
    type Value = RawMembers<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = object.next_entry()? {
            members.push(RawMember { key, value });
        }
        Ok(RawMembers(members))
    }
}
