//! What `--upgrade` asks for, and where that takes one entry of a lock file.

use crate::lockfile::LockEntry;
use crate::lockfile::change::NewEntry;
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::Constraint;
use crate::value::release::{Release, Tool};
use crate::value::wanted::WantedVersion;

/// The lock entries whose version may change.
pub struct Upgrades {
    /// Whether those that break a constraint do.
    pub of_refused: bool,
    /// The entries of these providers do, whether or not they break one.
    pub named: Vec<ProviderSource>,
    /// These providers are judged at another version, to which their constraints may move too.
    pub versions: Vec<WantedVersion>,
}

impl Upgrades {
    pub fn version_of(&self, provider: &Provider) -> Option<&WantedVersion> {
        self.versions.iter().find(|wanted| wanted.names(provider))
    }

    /// Whether no entry is to move to the newest version that is allowed.
    pub fn is_empty(&self) -> bool {
        !self.of_refused && self.named.is_empty()
    }

    pub fn names(&self, provider: &Provider) -> bool {
        self.named.iter().any(|source| source.names(provider))
    }

    /// Whether an entry is to move, given all the constraints on its provider.
    pub fn include(&self, entry: &LockEntry, constraint: &Constraint, release: &Release) -> bool {
        self.names(&entry.provider)
            || (self.of_refused && !init_accepts(entry, constraint, release))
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
