//! The versions to which a root holds a provider, and whether another address has one of them.
//!
//! An address that starts at a later version than the pin would stop `init`. Where neither the
//! built-in table nor a source says what an address has, the answer is that it is not known.

use std::fmt;

use semver::Version;

use super::root::Root;
use crate::known;
use crate::value::addr::Provider;
use crate::value::constraint::{Constraint, Dialect};

pub enum PinnedVersion {
    Locked(Version),
    /// It is empty if any version will do.
    Allowed(Constraint),
}

pub enum Availability {
    Available,
    Unknown,
    /// Why the address cannot serve, as a clause that follows "because".
    Lacking(String),
}

impl PinnedVersion {
    /// What `to` must have in order to take the place of `from` in a root.
    pub fn of(root: &Root, from: &Provider, to: &Provider) -> Self {
        if root.needs.contains_key(from)
            && let Some(entry) = root.lock_entry(from)
        {
            return Self::Locked(entry.version.clone());
        }

        let constraints = [root.constraint(from), root.constraint(to)];
        Self::Allowed(Constraint::all(Dialect::Provider, &constraints))
    }

    /// What `init` may install of a provider that a root needs.
    pub fn in_root(root: &Root, provider: &Provider) -> Self {
        match root
            .lock_entry(provider)
            .filter(|_| !root.release.is_0_13())
        {
            Some(entry) => Self::Locked(entry.version.clone()),
            None => Self::Allowed(root.constraint(provider)),
        }
    }

    /// Whether a later version could be refused.
    pub fn has_upper_bound(&self) -> bool {
        match self {
            Self::Locked(_) => true,
            Self::Allowed(constraint) => constraint.is_capped(),
        }
    }

    /// Whether the pin can be met at the address `to`. A mirror's word outranks the table's.
    pub fn availability_at(&self, root: &Root, to: &Provider) -> Availability {
        let offered = root.offered.get(to).cloned().unwrap_or_default();
        if offered.versions.iter().any(|version| self.allows(version)) {
            return Availability::Available;
        }

        let address = to.short();
        if let Some(first) = known::providers::first_version(to)
            && !self.allows_any_from(first)
        {
            return Availability::Lacking(format!(
                "{address} starts at version {first}, and this root needs {self}; upgrade the \
                 provider first"
            ));
        }
        if offered.is_complete() {
            return Availability::Lacking(format!(
                "{} does not have {self} of {address}",
                to.host()
            ));
        }
        Availability::Unknown
    }

    fn allows(&self, version: &Version) -> bool {
        match self {
            Self::Locked(locked) => locked == version,
            Self::Allowed(constraint) => constraint.allows(version),
        }
    }

    pub fn allows_any_from(&self, first: &Version) -> bool {
        match self {
            Self::Locked(locked) => locked >= first,
            Self::Allowed(constraint) => constraint.lowest_from(first).is_some(),
        }
    }
}

impl fmt::Display for PinnedVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Locked(version) => write!(f, "version {version}"),
            Self::Allowed(constraint) if constraint.is_empty() => f.write_str("any version"),
            Self::Allowed(constraint) => write!(f, "a version in \"{constraint}\""),
        }
    }
}
