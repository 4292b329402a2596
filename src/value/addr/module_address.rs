//! What a call asks to have fetched: a package at some version, and a folder in it.
//!
//! Equal addresses are fetched once in a run, however many roots call them.

use std::fmt;

use super::git_source::GitSource;
use super::hosted_source::HostedSource;
use super::registry_module::RegistryModule;
use crate::value::constraint::VersionChoice;
use crate::value::release::Tool;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ModuleAddress {
    pub package: PackageAddress,
    pub subfolder: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum PackageAddress {
    Registry {
        module: RegistryModule,
        version: VersionChoice,
        /// The tools have their own CLI configurations, and read a registry's answers differently.
        tool: Tool,
    },
    Git(GitSource),
    Hosted(HostedSource),
}

/// It holds no credential.
impl fmt::Display for PackageAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry {
                module,
                version: VersionChoice::Exactly(version),
                ..
            } => write!(f, "{module}@{version}"),
            Self::Registry { module, .. } => module.fmt(f),
            Self::Git(source) => source.fmt(f),
            Self::Hosted(source) => source.fmt(f),
        }
    }
}
