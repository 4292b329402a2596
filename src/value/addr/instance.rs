//! The addresses of instances, which have the keys that `count` and `for_each` give.

use std::fmt::{self, Write};

use icu_normalizer::ComposingNormalizerBorrowed;

use super::resource::{ModulePath, ResourceAddr};
use crate::value::words::is_unprintable;

/// The order is the one in which Terraform lists instances.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKey {
    #[default]
    None,
    Index(i64),
    Name(Box<str>),
}

impl InstanceKey {
    /// Terraform keeps every string in Unicode's form NFC.
    pub fn name(text: &str) -> Self {
        if text.is_ascii() {
            return Self::Name(text.into());
        }
        Self::Name(
            ComposingNormalizerBorrowed::new_nfc()
                .normalize(text)
                .into(),
        )
    }

    pub fn is_none(&self) -> bool {
        *self == Self::None
    }

    pub fn as_name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::None | Self::Index(_) => None,
        }
    }
}

/// With its brackets, as Terraform shows it and reads it back.
impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::None => return Ok(()),
            Self::Index(index) => return write!(f, "[{index}]"),
            Self::Name(name) => name,
        };

        f.write_str("[\"")?;
        for (at, c) in name.char_indices() {
            match c {
                '\n' | '\r' | '\t' | '"' | '\\' => write!(f, "{}", c.escape_default())?,
                '$' | '%' if name[at + 1..].starts_with('{') => write!(f, "{c}{c}")?,
                _ if !is_unprintable(c) && (c == ' ' || !c.is_whitespace()) => f.write_char(c)?,
                '\0'..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => write!(f, "\\U{:08x}", u32::from(c))?,
            }
        }
        f.write_str("\"]")
    }
}

/// One instance of a `module` block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallInstance {
    pub name: Box<str>,
    pub key: InstanceKey,
}

/// The instances of the calls that lead to an instance of a module. It is empty for the root module.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleInstance(pub Vec<CallInstance>);

impl ModuleInstance {
    pub fn path(&self) -> ModulePath {
        ModulePath(self.0.iter().map(|call| call.name.to_string()).collect())
    }

    pub fn child(&self, name: &str, key: InstanceKey) -> Self {
        let name = name.into();
        self.joined(&[CallInstance { name, key }])
    }

    pub fn joined(&self, calls: &[CallInstance]) -> Self {
        Self([&self.0, calls].concat())
    }

    /// The instance that the first `length` calls lead to.
    pub fn truncated(&self, length: usize) -> Self {
        Self(self.0[..length].to_vec())
    }
}

impl fmt::Display for ModuleInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, call) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            write!(f, "{dot}module.{}{}", call.name, call.key)?;
        }
        Ok(())
    }
}

/// One instance of a resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceAddr {
    pub module: ModuleInstance,
    pub resource: ResourceAddr,
    pub key: InstanceKey,
}

impl fmt::Display for InstanceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.module.0.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}{}", self.module, self.resource, self.key)
    }
}
