//! Says what keeps the pins of one root from moving, whatever the roots beside it do.

use super::edits;
use crate::model::Model;
use crate::model::finding::Location;
use crate::model::pins::Obstacle;
use crate::model::root::Root;
use crate::repair::holds::old_code;
use crate::value::release::Tool;

pub fn may_be_pinned_elsewhere(root: &Root) -> bool {
    root.unclear_pin().is_some() || !edits::pins_in_the_way(root).is_empty()
}

/// Why it cannot be shown that the root would work on the target. None if it has no pin to move.
pub fn obstacle(model: &Model, root: &Root) -> Option<Obstacle> {
    if !may_be_pinned_elsewhere(root) {
        None
    } else if let Some(reason) = why_by_hand(model, root) {
        Some(Obstacle::ByHand(reason))
    } else if !root.tree.is_complete() {
        Some(Obstacle::UnreadCode)
    } else {
        model.unread_state(root).map(Obstacle::UnreadState)
    }
}

/// Whether no root among the inputs could move.
pub fn would_all_stay(model: &Model) -> bool {
    let mut pinned = model
        .roots
        .iter()
        .filter(|root| root.in_scope && may_be_pinned_elsewhere(root));
    pinned.all(|root| obstacle(model, root).is_some())
}

fn why_by_hand(model: &Model, root: &Root) -> Option<String> {
    if let Some(span) = root.unclear_pin() {
        let place = Location::unquoted(span);
        return Some(format!(
            "a pin at {place} cannot be read, and has to be changed by hand"
        ));
    }

    let reason = if let Some(reason) = old_code::why_not_moved(model, root) {
        reason
    } else if root.tool == Tool::Tofu && root.release.tool == Tool::Terraform {
        "no root is moved from OpenTofu to Terraform"
    } else if names_another_binary(root) {
        "Terragrunt's `terraform_binary` has to be changed by hand"
    } else {
        return None;
    };
    Some(reason.to_owned())
}

/// Whether Terragrunt is told to run something other than the target's command from `PATH`.
fn names_another_binary(root: &Root) -> bool {
    let binary = root.unit.as_ref().and_then(|unit| unit.binary.as_ref());
    binary.is_some_and(|name| name.as_deref() != Ok(root.release.tool.command()))
}
