//! The name of one thing that a release may or may not accept.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::form::Form;
use super::situation::Situation;

/// A `body` is the way from the top of a file to a block, such as `config.resource.lifecycle`. It
/// starts with `config` in a configuration file and with `test` in a test file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature<'a> {
    Block {
        body: &'a str,
        name: &'a str,
    },
    Argument {
        body: &'a str,
        name: &'a str,
    },
    Function(&'a str),
    /// A value that Terraform itself provides, such as `path.module`.
    NamedValue(&'a str),
    /// A resource type of the built-in provider.
    ResourceType(&'a str),
    /// A name that an input variable may have.
    VariableName(&'a str),
    Experiment(&'a str),
    Provisioner(&'a str),
    Backend(&'a str),
    BackendArgument {
        backend: &'a str,
        name: &'a str,
    },
    /// A subcommand, such as `0.13upgrade`.
    Command(&'a str),
    /// An option of a subcommand, without its dash. A global option has an empty `command`.
    CommandOption {
        command: &'a str,
        name: &'a str,
    },
    /// A folder as the last argument of this subcommand.
    CommandFolder(&'a str),
    Form(Form),
    Situation(Situation),
}

impl<'a> Feature<'a> {
    /// The feature that one name in a row of the table stands for.
    pub(super) fn from_row(kind: &str, place: &'a str, name: &'a str) -> Option<Self> {
        Some(match kind {
            "block" => Self::Block { body: place, name },
            "argument" => Self::Argument { body: place, name },
            "function" => Self::Function(name),
            "value" => Self::NamedValue(name),
            "resource-type" => Self::ResourceType(name),
            "variable-name" => Self::VariableName(name),
            "experiment" => Self::Experiment(name),
            "provisioner" => Self::Provisioner(name),
            "backend" => Self::Backend(name),
            "backend-argument" => Self::BackendArgument {
                backend: place,
                name,
            },
            "command" => Self::Command(name),
            "option" => Self::CommandOption {
                command: place,
                name,
            },
            "folder-argument" => Self::CommandFolder(name),
            "form" => Self::Form(variant_named(name)?),
            "situation" => Self::Situation(variant_named(name)?),
            _ => return None,
        })
    }
}

impl From<Situation> for Feature<'_> {
    fn from(situation: Situation) -> Self {
        Self::Situation(situation)
    }
}

fn variant_named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).ok()
}
