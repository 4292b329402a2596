//! The JSON of a state, borrowed from one buffer. Attributes are skipped and never built.
//!
//! Go matches field names in any case and lets the last of two win, so the derived
//! `Deserialize` would refuse or misread files that Terraform loads.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::value::source::Position;

pub type Raw<'a> = Option<&'a RawValue>;

/// The place of a field's name in a struct's list of names.
struct FieldIndex(&'static [&'static str]);

impl<'de> serde::de::DeserializeSeed<'de> for FieldIndex {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl Visitor<'_> for FieldIndex {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field name")
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Result<Self::Value, E> {
        let known = self.0.iter().find(|name| {
            name.strip_prefix("r#")
                .unwrap_or(name)
                .as_bytes()
                .eq_ignore_ascii_case(key)
        });
        Ok(known.unwrap_or(&""))
    }
}

/// Declares a struct of optional fields that is read as Go reads it. A `null` counts as present.
macro_rules! go_struct {
    ($name:ident<$life:lifetime $(, $generic:ident)?> { $($field:ident: $kind:ty),* $(,)? }) => {
        pub struct $name<$life $(, $generic)?> { $(pub $field: Option<$kind>),* }

        impl<$life $(, $generic: Deserialize<$life>)?> Deserialize<$life> for $name<$life $(, $generic)?> {
            fn deserialize<D: Deserializer<$life>>(deserializer: D) -> Result<Self, D::Error> {
                struct Fields<T>(PhantomData<T>);

                impl<$life $(, $generic: Deserialize<$life>)?> Visitor<$life> for Fields<$name<$life $(, $generic)?>> {
                    type Value = $name<$life $(, $generic)?>;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<A: MapAccess<$life>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                        let mut found = $name { $($field: None),* };
                        while let Some(name) = map.next_key_seed(FieldIndex(&[$(stringify!($field)),*]))? {
                            match name {
                                $(stringify!($field) => found.$field = Some(map.next_value()?),)*
                                _ => drop(map.next_value::<IgnoredAny>()?),
                            }
                        }
                        Ok(found)
                    }
                }

                deserializer.deserialize_map(Fields::<Self>(PhantomData))
            }
        }
    };
}

go_struct!(Top<'a, R> {
    version: &'a RawValue,
    terraform_version: &'a RawValue,
    serial: &'a RawValue,
    resources: Option<R>,
    backend: Option<IgnoredAny>,
    state_store: Option<IgnoredAny>,
    format_version: IgnoredAny,
    planned_values: IgnoredAny,
    encryption_version: &'a RawValue,
});

go_struct!(Entry<'a> {
    module: &'a RawValue,
    mode: &'a RawValue,
    r#type: &'a RawValue,
    name: &'a RawValue,
    provider: &'a RawValue,
    instances: Option<Vec<Instance<'a>>>,
});

go_struct!(Instance<'a> { index_key: &'a RawValue, deposed: &'a RawValue, provider: &'a RawValue });

/// The text of a JSON string; empty for `null` or an absent field, and `None` for any other type.
pub fn string(raw: Raw) -> Option<String> {
    let parsed = raw.map_or(Ok(None), |raw| {
        serde_json::from_str::<Option<String>>(raw.get())
    });
    parsed.ok().map(Option::unwrap_or_default)
}

/// Where a value that was borrowed from `buffer` lies in it.
pub fn range(buffer: &[u8], raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - buffer.as_ptr().addr();
    start..start + raw.get().len()
}

/// Turns offsets into positions, reading each byte once as long as the offsets ascend.
pub struct Cursor<'a> {
    buffer: &'a [u8],
    offset: usize,
    position: Position,
}

impl<'a> Cursor<'a> {
    pub fn new(buffer: &'a [u8]) -> Self {
        Self {
            buffer,
            offset: 0,
            position: Position { line: 1, column: 1 },
        }
    }

    /// An offset that lies behind gets the position that was last reached.
    pub fn advance(&mut self, offset: usize) -> Position {
        let mut passed = self.buffer.get(self.offset..offset).unwrap_or_default();
        self.offset += passed.len();
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            self.position = Position {
                line: self.position.line + memchr::memchr_iter(b'\n', passed).count(),
                column: 1,
            };
            passed = &passed[last + 1..];
        }
        self.position.column += String::from_utf8_lossy(passed).chars().count();
        self.position
    }
}
