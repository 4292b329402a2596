//! How far a root has come in a move to another release, or to another version of a provider.
//!
//! A scan calls a root ready if it could move. Only what the root is pinned to shows that it has.

use semver::Version;
use serde::Serialize;

use super::finding::{Finding, Severity};
use super::hold::HoldKind;
use super::pins::Obstacle;
use super::policy::{Policy, RemoteKinds};
use super::root::Root;
use super::upgrade_verdict::Takes;
use super::verdict::{RootVerdict, Status};
use super::whole::Model;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    Done,
    Ready,
    Repairable,
    Blocked,
    NotChecked,
}

impl Progress {
    pub const ALL: [Self; 5] = [
        Self::Done,
        Self::Ready,
        Self::Repairable,
        Self::Blocked,
        Self::NotChecked,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Ready => "ready",
            Self::Repairable => "repairable",
            Self::Blocked => "blocked",
            Self::NotChecked => "not checked",
        }
    }

    pub fn of_upgrade(takes: Takes) -> Self {
        match takes {
            Takes::Nothing => Self::Done,
            Takes::Pin => Self::Ready,
            Takes::Fix => Self::Repairable,
            Takes::Module | Takes::Person | Takes::AlreadyBroken => Self::Blocked,
            Takes::NotChecked => Self::NotChecked,
        }
    }

    /// On the way to its release. Where no state was asked for, it is about the configuration alone.
    pub fn of_root(
        model: &Model,
        policy: &Policy,
        root: &Root,
        verdict: &RootVerdict,
        findings: &[&Finding],
        obstacle: Option<&Obstacle>,
    ) -> Self {
        let series = |version: &Version| (version.major, version.minor);
        let (now, target) = (oldest_release(model, root), series(&root.release.version));
        let now = now.as_ref().map(series);

        let mut errors = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        let needs_0_12 = verdict
            .stops
            .iter()
            .any(|stop| series(&stop.version) <= (0, 12));
        let needs_person = needs_0_12 || !errors.all(|error| goes_with_pins(error));
        let is_state_left_out =
            matches!(policy.remote, RemoteKinds::None) && verdict.state.is_unread_state();
        let status = if is_state_left_out {
            verdict.configuration.status
        } else {
            verdict.status
        };

        match (status, obstacle) {
            _ if now > Some(target) => Self::Done,
            (Status::Blocked, _) if needs_person => Self::Blocked,
            (Status::NotChecked | Status::Ready, _) if now == Some(target) => Self::Done,
            (Status::NotChecked, _) | (_, Some(Obstacle::UnreadCode)) => Self::NotChecked,
            (_, Some(Obstacle::ByHand(_))) => Self::Blocked,
            (_, Some(Obstacle::UnreadState(_))) if !is_state_left_out => Self::NotChecked,
            (Status::Blocked, _) => Self::Repairable,
            (Status::Ready, _) => Self::Ready,
        }
    }
}

/// The oldest release of the target's tool that is known to run the root. None if the other tool does, or nothing shows one.
fn oldest_release(model: &Model, root: &Root) -> Option<Version> {
    let tool = root.release.tool;
    let has_own_file = root.pins.iter().any(|pin| pin.tool == tool);
    let in_force = root
        .pins
        .iter()
        .filter(|pin| pin.tool == tool || !has_own_file);
    let pins: Vec<_> = in_force.chain(model.job_pins(root)).collect();

    if !pins.is_empty() {
        return pins
            .iter()
            .map(|pin| (pin.tool == tool).then(|| pin.lowest()))
            .min()?;
    }
    let written = model
        .planned_states(root)
        .map(|file| file.writer().cloned())
        .min()
        .flatten();
    root.required_versions()
        .lowest()
        .max(written)
        .filter(|_| root.tool == tool)
}

/// Whether `fix --move-pins` clears it.
fn goes_with_pins(error: &Finding) -> bool {
    match &error.hold {
        Some(hold) => hold.kind == HoldKind::Pin,
        None => error.fix.is_some() || error.is_own_pin(),
    }
}
