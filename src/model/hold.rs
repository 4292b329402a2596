//! Why a repair is known but is not made.
//!
//! Holding a repair with a reason is always better than making one that might be wrong.

use super::location::Location;

#[derive(Clone)]
pub struct Hold {
    pub kind: HoldKind,
    /// A clause that follows "because", and that says what to do where something can be done.
    pub reason: String,
    /// The pin or file that causes it.
    pub place: Option<Location>,
}

/// What lifts a hold, which decides what the end of the report advises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HoldKind {
    /// A root is pinned to a release that would not accept the result. `--move-pins` lifts it.
    Pin,
    /// A root uses an older version of a provider than the result needs. `--upgrade` with a version lifts it.
    ProviderVersion,
    /// The folder is Terraform 0.11 code, which `0.12upgrade` must convert first.
    Terraform011,
    /// A remote state has no lock. `plan` and `fix` fail unless `--lock=false` is given.
    NoLock,
    /// With `--verify`, the real binary did not confirm the result. `plan` and `fix` exit with 1.
    Unverified,
    Other,
}

impl Hold {
    pub fn new(kind: HoldKind, reason: impl Into<String>) -> Self {
        Self {
            kind,
            reason: reason.into(),
            place: None,
        }
    }

    /// A hold that neither `--move-pins` nor `0.12upgrade` lifts.
    pub fn because(reason: impl Into<String>) -> Self {
        Self::new(HoldKind::Other, reason)
    }

    pub fn at(self, place: impl Into<Location>) -> Self {
        Self {
            place: Some(place.into()),
            ..self
        }
    }
}
