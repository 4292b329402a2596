//! What a schema refuses in a module, or warns of.

use std::collections::BTreeSet;
use std::fmt;

use super::types::TypeId;
use crate::value::addr::{Mode, ResourceAddr};
use crate::value::source::Span;
use crate::value::words::join;

/// How one module fits one schema.
#[derive(Default)]
pub struct Conformance {
    pub misfits: Vec<Misfit>,
    /// The resources of which a reference hands on a whole object, so that anything may be read later.
    pub handed_on: BTreeSet<ResourceAddr>,
    /// The attributes that are used as a whole, and are no plain values.
    pub whole_parts: Vec<WholePart>,
    /// Where it reads an attribute whose owner is known.
    pub known_reads: Vec<Span>,
}

pub struct WholePart {
    /// As in `helm_release.metadata`.
    pub cause: String,
    pub span: Span,
    pub is_object: bool,
    /// Whether it is just the value of an output.
    pub is_output: bool,
}

pub struct Misfit {
    pub subject: Subject,
    /// The names that lead from the subject to what does not fit. It is empty for the type itself.
    pub path: Vec<Box<str>>,
    /// The object in which the last of them was looked for.
    pub parent: Option<TypeId>,
    pub kind: MisfitKind,
    pub span: Span,
    pub certainty: Certainty,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Resource(ResourceAddr),
    /// A `provider` block.
    Configuration {
        local_name: String,
        alias: Option<String>,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum MisfitKind {
    UnknownType,
    UnknownArgument,
    UnknownBlock,
    BlockForArgument,
    ArgumentForBlock,
    MissingArgument,
    TooFewBlocks(u32),
    TooManyBlocks(u32),
    Computed,
    /// With words that follow the argument's name.
    WrongValue(String),
    UnknownAttribute {
        is_ignored_change: bool,
    },
    /// A reference takes a step that the value does not allow, which is what the noun says.
    WrongStep {
        noun: &'static str,
        is_first_of_object: bool,
    },
    /// The schema only calls it deprecated, but the provider is known to refuse any value.
    Retired,
    /// With the provider's advice, which may be empty.
    Deprecated(Box<str>),
}

/// From the least to the most sure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Nothing fails, since `try` or `can` takes the error.
    Caught,
    /// Nothing fails, since Terraform reads only the names that it knows from a block that an override file changes.
    Ignored,
    /// The environment may supply a provider's argument.
    UnlessSupplied,
    /// `validate` may pass. A plan fails if it gets there, as when a block has an instance.
    IfReached,
    Sure,
}

impl Misfit {
    pub fn is_deprecation(&self) -> bool {
        matches!(self.kind, MisfitKind::Deprecated(_))
    }

    /// The last of its names.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", |name| name)
    }

    /// The same for every place with this cause, as in `aws_eip.vpc`.
    pub fn cause(&self) -> String {
        let names = self.path.iter().map(|name| name.to_string());
        join([self.subject.type_name()].into_iter().chain(names), ".")
    }
}

impl Subject {
    /// As in `aws_eip`, `data.aws_ami` or `provider`.
    pub fn type_name(&self) -> String {
        match self {
            Self::Resource(ResourceAddr {
                mode: Mode::Data,
                kind,
                ..
            }) => format!("data.{kind}"),
            Self::Resource(ResourceAddr {
                mode: Mode::Ephemeral,
                kind,
                ..
            }) => format!("ephemeral.{kind}"),
            Self::Resource(resource) => resource.kind.to_string(),
            Self::Configuration { .. } => "provider".to_owned(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(resource) => resource.fmt(f),
            Self::Configuration {
                local_name,
                alias: None,
            } => write!(f, "provider.{local_name}"),
            Self::Configuration {
                local_name,
                alias: Some(alias),
            } => write!(f, "provider.{local_name}.{alias}"),
        }
    }
}
