//! What the real binary said about a private copy of a root.
//!
//! Nothing here may hold a value from the configuration or a state, except [`Refusal::detail`], which
//! is filled in only if the user asked for it.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::location::Location;
use super::schema::StoredMisfit;
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::release::Release;

/// How far the binary takes a root. Each includes the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    /// Run init and validate, and compare the state with the providers' schemas
    Validate,
    /// Also run plan, without refreshing
    Plan,
}

pub struct Verification {
    /// The release of the binary.
    pub binary: Release,
    /// Whether the copy had repairs that are not on the disk.
    pub is_rehearsal: bool,
    /// How far the root came in every environment and with every state. None if anything was refused.
    pub passed: Option<Depth>,
    pub refusals: Vec<Refusal>,
    /// What the providers that `init` installed cannot read, with the path of each state.
    pub misfits: Vec<(FilePath, StoredMisfit)>,
    /// The first thing that kept a run from its end.
    pub obstacle: Option<Obstacle>,
    pub planned: Vec<PlannedAction>,
}

/// An error of the binary that is the fault of the root.
#[derive(Clone)]
pub struct Refusal {
    pub stage: Stage,
    /// The error's first line, without anything that could be a value.
    pub summary: String,
    pub detail: Option<String>,
    /// The place in the user's files.
    pub location: Location,
    /// The lines there that the error is about.
    pub lines: Option<RangeInclusive<usize>>,
    /// Where it is in a module that `init` installed, if `location` is the call of that.
    pub in_module: Option<String>,
    /// The workspace in which it came up first, unless that is `default`.
    pub workspace: Option<String>,
    /// The provider that it is about, if it names one and no place.
    pub provider: Option<Provider>,
    /// The state with which it came up, unless the configuration alone causes it.
    pub state: Option<FilePath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Init,
    Validate,
    Plan,
}

/// Something that keeps the binary from a verdict, and that says nothing about the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// A clause that follows "because".
    pub cause: String,
    pub next_step: &'static str,
    /// The binary's own words.
    pub detail: Option<String>,
}

/// What a plan would do to one object.
pub struct PlannedAction {
    pub action: Action,
    pub address: String,
    /// None for a root that has no state yet.
    pub state: Option<FilePath>,
}

/// From the worst to the most harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Destroy,
    Replace,
    Change,
    Create,
}

impl Verification {
    /// The first action of its plans by which an object would be lost.
    pub fn first_loss(&self) -> Option<&PlannedAction> {
        let mut planned = self.planned.iter();
        planned.find(|planned| planned.action <= Action::Replace)
    }
}

impl Stage {
    /// The command that fails.
    pub fn command(self) -> &'static str {
        match self {
            Self::Init => "init",
            Self::Validate => "validate",
            Self::Plan => "plan",
        }
    }
}

impl Obstacle {
    pub fn new(cause: impl Into<String>, next_step: &'static str) -> Self {
        Self {
            cause: cause.into(),
            next_step,
            detail: None,
        }
    }
}

impl Action {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Destroy => "destroy",
            Self::Replace => "replace",
            Self::Change => "change",
            Self::Create => "create",
        }
    }
}
