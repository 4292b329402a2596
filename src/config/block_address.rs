//! The addresses of the top-level blocks of a module.
//!
//! A block and a reference to it lead to equal addresses: both `variable "a"` and `var.a` give
//! `BlockAddress::Variable("a")`.

use std::fmt;

use crate::value::addr::{Mode, ResourceAddr};

/// The types of top-level block that have an address, each with its number of labels.
/// `locals` is not among them, because each of its arguments has an address of its own.
pub const BLOCK_TYPES: [(&str, usize); 13] = [
    ("resource", 2),
    ("data", 2),
    ("ephemeral", 2),
    ("action", 2),
    ("variable", 1),
    ("output", 1),
    ("module", 1),
    ("provider", 1),
    ("check", 1),
    ("terraform", 0),
    ("moved", 0),
    ("removed", 0),
    ("import", 0),
];

/// A top-level block, or a local value, within its module.
///
/// Several blocks may share an address: all `moved` blocks do, and so does a block in an override
/// file with the block that it overrides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BlockAddress {
    /// A `resource`, `data`, `ephemeral` or `action` block.
    Resource(ResourceAddr),
    /// One argument of a `locals` block.
    Local(String),
    Variable(String),
    Output(String),
    /// A `module` block.
    Module(String),
    /// The `provider` blocks of one local name, whatever their aliases.
    Provider(String),
    Check(String),
    Terraform,
    Moved,
    Removed,
    Import,
    /// Anything else at the top level of a file, such as a block with the wrong number of labels.
    /// References are made from it, but it is not listed among the blocks.
    Other,
}

impl BlockAddress {
    /// The address of a block with this type and these labels.
    pub fn of_block(block_type: &str, labels: &[&str]) -> Self {
        match (block_type, labels) {
            ("resource", [kind, name]) => Self::resource(Mode::Managed, kind, name),
            ("data", [kind, name]) => Self::resource(Mode::Data, kind, name),
            ("ephemeral", [kind, name]) => Self::resource(Mode::Ephemeral, kind, name),
            ("action", [kind, name]) => Self::resource(Mode::Action, kind, name),
            ("variable", [name]) => Self::Variable(name.to_string()),
            ("output", [name]) => Self::Output(name.to_string()),
            ("module", [name]) => Self::Module(name.to_string()),
            ("provider", [name]) => Self::Provider(name.to_string()),
            ("check", [name]) => Self::Check(name.to_string()),
            ("terraform", []) => Self::Terraform,
            ("moved", []) => Self::Moved,
            ("removed", []) => Self::Removed,
            ("import", []) => Self::Import,
            _ => Self::Other,
        }
    }

    /// The address with which the names of a reference start, unless they name no block.
    pub fn of_reference(names: &[&str]) -> Option<Self> {
        match names {
            [
                "count" | "each" | "self" | "path" | "terraform" | "tofu",
                ..,
            ] => None,
            ["local", name, ..] => Some(Self::Local(name.to_string())),
            ["var", name, ..] => Some(Self::Variable(name.to_string())),
            ["module", name, ..] => Some(Self::Module(name.to_string())),
            ["data", kind, name, ..] => Some(Self::resource(Mode::Data, kind, name)),
            ["ephemeral", kind, name, ..] => Some(Self::resource(Mode::Ephemeral, kind, name)),
            ["action", kind, name, ..] => Some(Self::resource(Mode::Action, kind, name)),
            ["data" | "ephemeral" | "action" | "resource", ..] => None,
            [kind, name, ..] => Some(Self::resource(Mode::Managed, kind, name)),
            _ => None,
        }
    }

    /// How many names a reference takes to spell this address: three in `data.a.b`, two in `var.a`.
    pub fn names_in_reference(&self) -> usize {
        match self {
            Self::Resource(resource) if resource.mode != Mode::Managed => 3,
            _ => 2,
        }
    }

    pub fn as_resource(&self) -> Option<&ResourceAddr> {
        match self {
            Self::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    pub fn resource(mode: Mode, kind: &str, name: &str) -> Self {
        Self::Resource(ResourceAddr::new(mode, kind, name))
    }
}

/// As a reference spells it, such as `var.region`.
impl fmt::Display for BlockAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(resource) => resource.fmt(f),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Output(name) => write!(f, "output.{name}"),
            Self::Module(name) => write!(f, "module.{name}"),
            Self::Provider(name) => write!(f, "provider.{name}"),
            Self::Check(name) => write!(f, "check.{name}"),
            Self::Terraform => f.write_str("terraform"),
            Self::Moved => f.write_str("moved"),
            Self::Removed => f.write_str("removed"),
            Self::Import => f.write_str("import"),
            Self::Other => Ok(()),
        }
    }
}

/// How many labels a top-level block of this type has, if the index knows the type.
pub fn label_count(block_type: &str) -> Option<usize> {
    BLOCK_TYPES
        .iter()
        .find(|(known, _)| *known == block_type)
        .map(|(_, labels)| *labels)
}
