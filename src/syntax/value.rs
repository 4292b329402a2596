//! The values that HCL expressions evaluate to.
//!
//! A value may hold a credential, so it implements neither `Debug` nor `Display`.

use std::collections::BTreeMap;

/// The reason given for a value that is certainly absent, which lets `try()` move on to its next
/// argument.
pub const MISSING: &str = "an attribute or file that does not exist";

/// The start of the reason given for an environment variable that is not set. Its name follows.
pub const UNSET: &str = "the unset variable";

#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// In the form that Terraform gives it as text: `1.10` is `1.1`.
    Number(String),
    String(String),
    List(Vec<Value>),
    Object(BTreeMap<String, Value>),
    /// A value that could not be worked out. It names the reason, such as `run_cmd()` or
    /// `var.region`.
    Unknown(String),
}

impl Value {
    /// The number that is written as `text`.
    pub fn number(text: &str) -> Self {
        match text.parse::<f64>() {
            Ok(number) => Self::Number(number.to_string()),
            Err(_) => Self::Number(text.to_owned()),
        }
    }

    /// The value converted to a string, or the reason why it cannot be.
    pub fn text(&self) -> Result<String, String> {
        match self {
            Self::Bool(value) => Ok(value.to_string()),
            Self::Number(text) | Self::String(text) => Ok(text.clone()),
            Self::Unknown(why) => Err(why.clone()),
            Self::Null | Self::List(_) | Self::Object(_) => {
                Err("a value that is not a string".into())
            }
        }
    }

    /// The value converted to a bool, if it can be.
    pub fn as_bool(&self) -> Option<bool> {
        match self.text().ok()?.as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        }
    }

    /// An attribute of an object, or an item of a list. A part of an unknown value is unknown for
    /// the same reason, and a part that does not exist is unknown for the reason [`MISSING`].
    pub fn get(&self, key: &str) -> Self {
        let found = match self {
            Self::Unknown(_) => Some(self),
            Self::Object(entries) => entries.get(key),
            Self::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };

        match found {
            Some(value) => value.clone(),
            None => Self::Unknown(MISSING.into()),
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown(_) => false,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Object(entries) => entries.values().all(Self::is_known),
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) => true,
        }
    }

    /// Roughly how many bytes of memory the value takes.
    pub fn size(&self) -> usize {
        let contents = match self {
            Self::Null | Self::Bool(_) => 0,
            Self::Number(text) | Self::String(text) | Self::Unknown(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Object(entries) => entries
                .iter()
                .map(|(key, value)| key.len() + value.size())
                .sum(),
        };
        size_of::<Self>() + contents
    }
}

/// The inverse of [`Value::text`]: a string, or a value that is unknown for the given reason.
impl From<Result<String, String>> for Value {
    fn from(text: Result<String, String>) -> Self {
        text.map_or_else(Self::Unknown, Self::String)
    }
}
