//! Reads `migrations.tsv`, which says what takes the place of something that a provider removed.
//!
//! A row has the provider, the type with the path of the argument, the change, what that needs, the oldest
//! version on which a plan finds the result neutral, and the first that refuses the argument while its schema still has it.
//! A malformed row is a panic, which every test would hit.

use std::sync::LazyLock;

use semver::Version;

use crate::value::addr::Provider;

static TABLE: LazyLock<Vec<Migration>> = LazyLock::new(|| {
    let rows = include_str!("migrations.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    rows.map(|row| {
        Migration::parse(row)
            .unwrap_or_else(|| panic!("a row of migrations.tsv is malformed: {row}"))
    })
    .collect()
});

pub struct Migration {
    provider: &'static str,
    cause: &'static str,
    pub change: Change,
    /// None for a change that is made by hand.
    pub neutral_from: Option<Version>,
    pub refused_from: Option<Version>,
}

pub enum Change {
    Rename(&'static str),
    /// The value becomes the one element of a list with this name.
    IntoList(&'static str),
    /// `true` becomes this string in an argument with this name.
    TrueBecomes {
        name: &'static str,
        value: &'static str,
    },
    /// The `name` of a resource of this type becomes its `arn`.
    NameToArn {
        name: &'static str,
        resource_type: &'static str,
    },
    ListToBlocks {
        name: &'static str,
        keys: Vec<&'static str>,
    },
    Remove,
    /// The next step. No plan has shown an edit to be neutral, or one has shown that it is not.
    ByHand(&'static str),
}

/// `cause` is a type with the path of an argument, as in `aws_eip.vpc`.
pub fn of(provider: &Provider, cause: &str) -> Option<&'static Migration> {
    TABLE
        .iter()
        .find(|row| row.cause == cause && row.provider == provider.short())
}

impl Migration {
    fn parse(row: &'static str) -> Option<Self> {
        let [provider, cause, change, detail, version, refused_from] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };

        let change = match (change, detail.split_once('=')) {
            ("rename", _) => Change::Rename(detail),
            ("into-list", _) => Change::IntoList(detail),
            ("true-becomes", Some((name, value))) => Change::TrueBecomes { name, value },
            ("name-to-arn", Some((name, resource_type))) => Change::NameToArn {
                name,
                resource_type,
            },
            ("list-to-blocks", Some((name, keys))) => Change::ListToBlocks {
                name,
                keys: keys.split(',').collect(),
            },
            ("remove", _) => Change::Remove,
            ("by-hand", _) => Change::ByHand(detail),
            _ => return None,
        };
        let neutral_from = match change {
            Change::ByHand(_) => None,
            _ => Some(version.parse().ok()?),
        };
        Some(Self {
            provider,
            cause,
            change,
            neutral_from,
            refused_from: refused_from.parse().ok(),
        })
    }
}

impl Change {
    /// The argument or block that takes the old one's place.
    pub fn new_name(&self) -> Option<&'static str> {
        match *self {
            Self::Rename(name)
            | Self::IntoList(name)
            | Self::TrueBecomes { name, .. }
            | Self::NameToArn { name, .. }
            | Self::ListToBlocks { name, .. } => Some(name),
            Self::Remove | Self::ByHand(_) => None,
        }
    }

    pub fn advice(&self) -> String {
        match self {
            Self::Rename(name) => format!("call it `{name}`"),
            Self::IntoList(name) => format!("put it into the list `{name}`"),
            Self::TrueBecomes { name, value } => {
                format!("write `{name} = \"{value}\"` where it was true")
            }
            Self::NameToArn { name, .. } => format!("give the ARN in `{name}`"),
            Self::ListToBlocks { name, .. } => format!("write a `{name}` block for each element"),
            Self::Remove => "delete it, since the service no longer has this feature".to_owned(),
            Self::ByHand(advice) => (*advice).to_owned(),
        }
    }
}
