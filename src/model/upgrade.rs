//! What `--upgrade` asks for, and where that takes one entry of a lock file.

use crate::lockfile::LockEntry;
use crate::lockfile::change::NewEntry;
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::Constraint;
use crate::value::release::{Release, Tool};

/// The lock entries whose version may change.
pub enum Upgrades {
    None,
    /// Those that break a constraint.
    Refused,
    /// Those of these providers, whether or not they break one.
    Named(Vec<ProviderSource>),
}

impl Upgrades {
    pub fn names(&self, provider: &Provider) -> bool {
        matches!(self, Self::Named(sources) if sources.iter().any(|source| source.names(provider)))
    }

    /// Whether an entry is to move, given all the constraints on its provider.
    pub fn include(&self, entry: &LockEntry, constraint: &Constraint, release: &Release) -> bool {
        match self {
            Self::None => false,
            Self::Refused => !init_accepts(entry, constraint, release),
            Self::Named(_) => self.names(&entry.provider),
        }
    }
}

/// The entry that takes the place of an old one, or why there is none, as a clause that follows "because".
pub type Upgrade = Result<NewEntry, String>;

pub fn init_accepts(entry: &LockEntry, constraint: &Constraint, release: &Release) -> bool {
    if constraint.is_empty() || constraint.allows(&entry.version) {
        return true;
    }

    // Before Terraform 1.9, a constraint that names a prerelease overrode all the others.
    !release.is_from(Tool::Terraform, 1, 9) && constraint.allows_before_1_9(&entry.version)
}
