//! The version of a provider that a root uses, the one that `--upgrade` asks for, and their schemas.

use std::sync::Arc;

use semver::Version;

use super::provider_schema::ProviderSchema;
use crate::value::wanted::WantedVersion;

pub struct VersionsInRoot {
    /// The locked version, or else the one that `init` would choose.
    pub present: Checked,
    /// Set if `--upgrade` names a version of the provider.
    pub upgrade: Option<Upgrading>,
}

pub struct Upgrading {
    pub request: WantedVersion,
    /// None if the root is there already, or beyond.
    pub to: Option<Checked>,
}

pub struct Checked {
    /// None if it is not known.
    pub version: Option<Version>,
    pub schema: Result<Arc<ProviderSchema>, Lack>,
}

/// Why a schema cannot be had.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    NotAskedFor,
    /// A clause that follows "because", and that says what to do where something can be done.
    Because(String),
}

impl Lack {
    pub fn reason(&self) -> &str {
        match self {
            Self::NotAskedFor => "no schemas were read; add --schemas",
            Self::Because(reason) => reason,
        }
    }
}

impl VersionsInRoot {
    /// Where `--upgrade` would take the root, if it has yet to move.
    pub fn wanted(&self) -> Option<&Checked> {
        self.upgrade.as_ref()?.to.as_ref()
    }

    pub fn wanted_schema(&self) -> Option<&Arc<ProviderSchema>> {
        self.wanted()?.schema.as_ref().ok()
    }

    pub fn present_schema(&self) -> Option<&Arc<ProviderSchema>> {
        self.present.schema.as_ref().ok()
    }

    /// The one that the root is judged against.
    pub fn schema(&self) -> Option<&Arc<ProviderSchema>> {
        self.wanted_schema().or(self.present_schema())
    }

    /// Why the root could not be judged as was asked, if it could not.
    pub fn lack(&self) -> Option<&str> {
        match &self.wanted().unwrap_or(&self.present).schema {
            Err(Lack::Because(reason)) => Some(reason),
            Err(Lack::NotAskedFor) | Ok(_) => None,
        }
    }
}
