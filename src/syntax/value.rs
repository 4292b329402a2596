//! The values that HCL expressions evaluate to.
//!
//! A value may hold a credential, so it implements neither `Debug` nor `Display`.

use std::collections::BTreeMap;
use std::fmt;

use crate::value::limits::OBJECT_KEYS;

/// Up to here, a float holds every whole number exactly.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// In the form that Terraform gives it as text: `1.10` is `1.1`.
    Number(String),
    String(String),
    /// A list or a tuple.
    List(Vec<Value>),
    /// Its elements are known and distinct. They are in Terraform's order if none is a collection.
    Set(Vec<Value>),
    /// An object or a map.
    Object(BTreeMap<String, Value>),
    Unknown(Reason),
}

/// Why a value could not be worked out. It never quotes a literal from the file.
#[derive(Clone, PartialEq)]
pub enum Reason {
    /// The tool itself gets an error here, as for an attribute that does not exist.
    Fails,
    /// The same, for the environment variable of this name.
    Unset(String),
    TooLarge,
    /// A backend block and the last `init` give different values.
    Disputed,
    /// What it depends on, such as `run_cmd()` or `var.region`.
    Needs(String),
}

impl Reason {
    /// Whether `try()` goes on to its next argument.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Fails | Self::Unset(_))
    }
}

/// Words that follow "depends on".
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails => f.write_str("an attribute or file that does not exist"),
            Self::Unset(name) => write!(f, "the unset variable {name}"),
            Self::TooLarge => f.write_str("a value that is too large"),
            Self::Disputed => f.write_str(
                "whether the backend block or the last `init` is right (--backend-config settles it)",
            ),
            Self::Needs(what) => f.write_str(what),
        }
    }
}

impl From<&str> for Reason {
    fn from(what: &str) -> Self {
        Self::Needs(what.to_owned())
    }
}

impl From<String> for Reason {
    fn from(what: String) -> Self {
        Self::Needs(what)
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.to_string()
    }
}

impl Value {
    pub fn unknown(reason: impl Into<Reason>) -> Self {
        Self::Unknown(reason.into())
    }

    /// The number that is written as `text`.
    pub fn number(text: &str) -> Self {
        match text.parse::<f64>() {
            Ok(number) if number.abs() < LARGEST_EXACT => Self::Number(number.to_string()),
            _ => Self::Number(text.to_owned()),
        }
    }

    /// The result of a calculation. Terraform has more digits than a float, so one that may have been
    /// rounded is unknown.
    pub fn calculated(number: f64) -> Self {
        let is_exact = number.abs() < LARGEST_EXACT && (number * 1024.0).fract() == 0.0;
        if !is_exact {
            return Self::unknown("a fraction");
        }
        // The addition turns a negative zero into a plain one.
        Self::Number((number + 0.0).to_string())
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count.to_string())
    }

    /// The set of these items. Strings, numbers and bools that stand together all become strings.
    pub fn set(mut items: Vec<Self>) -> Result<Self, Reason> {
        items.iter().try_for_each(Self::check_known)?;

        if items.iter().any(Self::is_collection) || items.contains(&Self::Null) {
            return Ok(Self::Set(distinct(items)?));
        }
        if items.iter().all(|item| matches!(item, Self::Number(_))) {
            let number = |item: &Self| item.as_number().unwrap_or_default();
            items.sort_by(|a, b| number(a).total_cmp(&number(b)));
        } else {
            if items.iter().any(|item| !matches!(item, Self::Bool(_))) {
                items = items.iter().map(|item| item.text().into()).collect();
            }
            items.sort_by_cached_key(|item| item.text().ok());
        }
        items.dedup();
        Ok(Self::Set(items))
    }

    /// The value converted to a string.
    pub fn text(&self) -> Result<String, Reason> {
        match self {
            Self::Bool(value) => Ok(value.to_string()),
            Self::Number(text) | Self::String(text) => Ok(text.clone()),
            Self::Unknown(why) => Err(why.clone()),
            _ => Err("a value that is not a string".into()),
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

    /// The value converted to a bool.
    pub fn as_condition(&self) -> Result<bool, Reason> {
        self.check_not_unknown()?;
        self.as_bool()
            .ok_or_else(|| "a condition that is not true or false".into())
    }

    pub fn as_number(&self) -> Result<f64, Reason> {
        self.check_not_unknown()?;
        let (Self::Number(text) | Self::String(text)) = self else {
            return Err(Reason::Fails);
        };
        match text.parse::<f64>() {
            Ok(number) if number.abs() < LARGEST_EXACT => Ok(number),
            Ok(_) => Err(Reason::TooLarge),
            Err(_) => Err(Reason::Fails),
        }
    }

    /// The value converted to a whole number that is not negative.
    pub fn as_count(&self) -> Result<usize, Reason> {
        let number = self.as_number()?;
        if number < 0.0 || number.fract() != 0.0 {
            return Err("a number that is no count".into());
        }
        Ok(number as usize)
    }

    /// The elements of a list or a set, in no certain order.
    pub fn elements(&self) -> Result<&[Self], Reason> {
        match self {
            Self::List(items) | Self::Set(items) => Ok(items),
            Self::Unknown(why) => Err(why.clone()),
            _ => Err(Reason::Fails),
        }
    }

    /// The same, in Terraform's order.
    pub fn sequence(&self) -> Result<&[Self], Reason> {
        match self {
            Self::Set(items) if items.len() > 1 && items.iter().any(Self::is_collection) => {
                Err("the order of a set".into())
            }
            _ => self.elements(),
        }
    }

    pub fn entries(&self) -> Result<&BTreeMap<String, Self>, Reason> {
        match self {
            Self::Object(entries) => Ok(entries),
            Self::Unknown(why) => Err(why.clone()),
            _ => Err(Reason::Fails),
        }
    }

    /// An attribute of an object, or an item of a list.
    pub fn get(&self, key: &str) -> Self {
        self.part(&[key])
    }

    /// What a series of keys leads to. A part of an unknown value is unknown for the same reason.
    pub fn part(&self, keys: &[impl AsRef<str>]) -> Self {
        let mut value = self;
        for key in keys.iter().map(AsRef::as_ref) {
            let found = match value {
                Self::Unknown(_) => break,
                Self::Object(entries) => entries.get(key),
                Self::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
                _ => None,
            };
            match found {
                Some(found) => value = found,
                None => return Self::Unknown(Reason::Fails),
            }
        }
        value.clone()
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Object(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    /// Whether it is certainly absent, as opposed to unknown for some other reason.
    pub fn is_missing(&self) -> bool {
        *self == Self::Unknown(Reason::Fails)
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        self.find_unknown(&|_| true).is_none()
    }

    pub fn check_known(&self) -> Result<(), Reason> {
        self.find_unknown(&|_| true).cloned().map_or(Ok(()), Err)
    }

    pub fn check_not_unknown(&self) -> Result<(), Reason> {
        match self {
            Self::Unknown(why) => Err(why.clone()),
            _ => Ok(()),
        }
    }

    /// The reason of the first unknown part for which `is_wanted` holds.
    pub fn find_unknown(&self, is_wanted: &dyn Fn(&Reason) -> bool) -> Option<&Reason> {
        match self {
            Self::Unknown(why) => is_wanted(why).then_some(why),
            Self::List(items) => items.iter().find_map(|item| item.find_unknown(is_wanted)),
            Self::Object(entries) => {
                let mut values = entries.values();
                values.find_map(|value| value.find_unknown(is_wanted))
            }
            _ => None,
        }
    }

    /// Roughly how many bytes of memory the value takes.
    pub fn size(&self) -> usize {
        let contents = match self {
            Self::Null | Self::Bool(_) | Self::Unknown(_) => 0,
            Self::Number(text) | Self::String(text) => text.len(),
            Self::List(items) | Self::Set(items) => items.iter().map(Self::size).sum(),
            Self::Object(entries) => entries
                .iter()
                .map(|(key, value)| key.len() + value.size())
                .sum(),
        };
        size_of::<Self>() + contents
    }
}

/// The first of each group of equal items, which must be known.
pub fn distinct(items: Vec<Value>) -> Result<Vec<Value>, Reason> {
    if items.len() > OBJECT_KEYS {
        return Err(Reason::TooLarge);
    }

    let mut kept = Vec::new();
    for item in items {
        item.check_known()?;
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    Ok(kept)
}

/// The inverse of [`Value::text`]: a string, or a value that is unknown for the given reason.
impl From<Result<String, Reason>> for Value {
    fn from(text: Result<String, Reason>) -> Self {
        text.map_or_else(Self::Unknown, Self::String)
    }
}
