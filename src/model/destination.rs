//! What is known about an address that a repair would give to a provider.
//!
//! A source that was not asked, or did not answer, never shows that a version is absent.

use std::collections::BTreeSet;

use semver::Version;

use super::evidence::Hashes;
use crate::value::addr::Provider;

/// A change of address that the user asked for, with `--map` or by selecting a rule by its id.
/// Both addresses are as the root's release sees them.
pub struct Move {
    pub from: Provider,
    pub to: Provider,
    /// Where the new address came from, in words that follow "from".
    pub basis: String,
    /// The hashes of the locked version at the new address. There are none unless they cover every
    /// platform that is to be locked.
    pub hashes: Hashes,
}

/// The versions that mirrors and the registry have at one address.
#[derive(Clone, Default)]
pub struct OfferedVersions {
    pub versions: BTreeSet<Version>,
    pub registry: RegistryAnswer,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum RegistryAnswer {
    #[default]
    NotAsked,
    /// It, or a mirror beside it, was asked and gave no usable answer.
    Failed,
    /// It answered with status 404.
    NotFound,
    /// It listed its versions.
    Listed,
}

impl OfferedVersions {
    /// Whether a version that is not among them certainly cannot be installed.
    pub fn is_complete(&self) -> bool {
        matches!(
            self.registry,
            RegistryAnswer::NotFound | RegistryAnswer::Listed
        )
    }
}
