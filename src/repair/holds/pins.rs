//! Holds a fix whose result a root's pins could not run.

use crate::model::Model;
use crate::model::finding::Location;
use crate::model::fix::Fix;
use crate::model::hold::{Hold, HoldKind};
use crate::model::pins::PinKind;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::value::release::Tool;

pub fn hold(fix: &Fix, root: &Root) -> Option<Hold> {
    let pin = root.pin_below(&fix.since)?;

    let needed = match pin.kind {
        PinKind::VersionFile(Tool::Tofu) => format!("OpenTofu {} or later", fix.since.tofu()),
        _ => oldest_release(&fix.since),
    };
    let is_other_tool = fix.since.of(Tool::Terraform).is_none()
        && !matches!(pin.kind, PinKind::VersionFile(Tool::Tofu));
    let pinned_to = if is_other_tool {
        "Terraform"
    } else {
        "older releases"
    };

    let reason = format!("the result needs {needed}, but a root is pinned to {pinned_to}");
    Some(Hold::new(HoldKind::Pin, reason).at(Location::unquoted(&pin.span)))
}

/// Such as `Terraform 0.13.0 or later`.
pub fn oldest_release(since: &Since) -> String {
    match since.of(Tool::Terraform) {
        Some(version) => format!("Terraform {version} or later"),
        None => Tool::Tofu.to_string(),
    }
}

/// A pin that cannot be read may be below anything, unless a state or another pin shows that the root
/// is already on a release that is new enough.
pub fn hold_if_unclear(model: &Model, fix: &Fix, root: &Root) -> Option<Hold> {
    let unclear = root.unclear_pin()?;
    if fix.since == Since::ALWAYS || model.shows_release(root, fix.since.terraform_or_tofu()) {
        return None;
    }

    let reason = format!(
        "the result needs {}, and a root may have a pin that cannot be read; write that out, or add a `required_version`",
        oldest_release(&fix.since)
    );
    Some(Hold::because(reason).at(Location::unquoted(unclear)))
}
