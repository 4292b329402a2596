//! Reads JSON objects as Go does, borrowing their values from one buffer.
//!
//! Go matches field names in any case and lets the last of two equal names win, so a derived
//! `Deserialize` would refuse or misread files that Terraform loads. Fields that are not asked for,
//! such as a resource's attributes, are skipped and never built.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::value::edit::Edit;

/// The JSON text of a field's value, or `None` if the field is absent. A `null` counts as present.
pub type RawField<'a> = Option<&'a RawValue>;

/// The name of a field. It is read as bytes, because Go does not require it to be valid UTF-8.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct FieldName<'a>(#[serde(borrow)] Cow<'a, [u8]>);

impl FieldName<'_> {
    /// Whether this is `name`, in any case.
    pub fn is(&self, name: &str) -> bool {
        self.0.eq_ignore_ascii_case(name.as_bytes())
    }
}

/// A struct that is filled in from a JSON object, one field at a time.
pub trait GoStruct<'a> {
    /// Takes the value of the field `name` from `object`. It must either read it or [`skip`] it.
    fn read_field<A: MapAccess<'a>>(
        &mut self,
        name: &FieldName,
        object: &mut A,
    ) -> Result<(), A::Error>;
}

/// Passes over the value of the current field.
pub fn skip<'a, A: MapAccess<'a>>(object: &mut A) -> Result<(), A::Error> {
    object.next_value::<IgnoredAny>()?;
    Ok(())
}

/// Reads a JSON object into `target`, and returns that.
pub fn read_object<'a, T: GoStruct<'a>, D: Deserializer<'a>>(
    deserializer: D,
    target: T,
) -> Result<T, D::Error> {
    deserializer.deserialize_map(GoStructVisitor(target))
}

struct GoStructVisitor<T>(T);

impl<'a, T: GoStruct<'a>> Visitor<'a> for GoStructVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<T, A::Error> {
        let Self(mut target) = self;
        while let Some(name) = object.next_key::<FieldName>()? {
            target.read_field(&name, &mut object)?;
        }
        Ok(target)
    }
}

/// One key of an object and its value, both as they are written.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub key: &'a RawValue,
    pub value: &'a RawValue,
}

impl Member<'_> {
    /// From its key to the end of its value.
    pub fn range(&self, buffer: &[u8]) -> Range<usize> {
        range(buffer, self.key).start..range(buffer, self.value).end
    }
    /// The key without its quotes and escapes, if those are valid.
    pub fn name(&self) -> Option<String> {
        string(Some(self.key))
    }
}

/// All the members of an object in the order of the file, including those with a repeated key.
#[derive(Default)]
pub struct Members<'a>(pub Vec<Member<'a>>);

impl<'a> Members<'a> {
    /// The member that Go would read into the field `name`.
    pub fn get(&self, name: &str) -> Option<Member<'a>> {
        let mut members = self.0.iter().copied();
        members.rfind(|member| {
            member
                .name()
                .is_some_and(|key| key.eq_ignore_ascii_case(name))
        })
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = object.next_entry()? {
            self.0.push(Member { key, value });
        }
        Ok(self)
    }
}

/// The text of a string field. As in Go, `null` and an absent field read as the empty string. A
/// value of any other type gives `None`.
pub fn string(field: RawField) -> Option<String> {
    let Some(raw) = field else {
        return Some(String::new());
    };

    let text: Option<String> = serde_json::from_str(raw.get()).ok()?;
    Some(text.unwrap_or_default())
}

/// The same, but it is only copied if it has escapes.
pub fn text(field: RawField<'_>) -> Option<Cow<'_, str>> {
    let json = field.map_or("\"\"", RawValue::get);
    let plain = json
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match plain.filter(|plain| !plain.contains('\\')) {
        Some(plain) => Some(plain.into()),
        None => string(field).map(Cow::from),
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// None if it is no list.
pub fn items(list: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(list.get()).ok()
}

/// Cuts the items with the sorted indexes `dropped` out of a list.
pub fn remove_items(buffer: &[u8], items: &[&RawValue], dropped: &[usize]) -> Vec<Edit> {
    let ranges: Vec<Range<usize>> = items.iter().map(|item| range(buffer, item)).collect();
    remove_ranges(buffer, &ranges, dropped)
}

/// The same for a list or an object, given the ranges of all its parts. Each takes one of the commas beside it.
pub fn remove_ranges(buffer: &[u8], parts: &[Range<usize>], dropped: &[usize]) -> Vec<Edit> {
    // If nothing is left, the white space between the brackets goes too.
    if let Some((first, last)) = parts
        .first()
        .zip(parts.last())
        .filter(|_| dropped.len() == parts.len())
    {
        let after_bracket = buffer[..first.start].trim_ascii_end().len();
        let closing_bracket = buffer.len() - buffer[last.end..].trim_ascii_start().len();
        return vec![Edit::delete(after_bracket..closing_bracket)];
    }

    // A part takes the comma before it, unless no part before it is kept.
    let removal = |(dropped_before, &index): (usize, &usize)| {
        Edit::delete(if dropped_before == index {
            parts[index].start..parts[index + 1].start
        } else {
            parts[index - 1].end..parts[index].end
        })
    };
    dropped.iter().enumerate().map(removal).collect()
}

/// The offsets of `raw` in `buffer`, from which it must have been borrowed.
pub fn range(buffer: &[u8], raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - buffer.as_ptr().addr();
    start..start + raw.get().len()
}
