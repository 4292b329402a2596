//! Holds the rewrite of a removed function where it would change the next plan.
//!
//! From 0.15 on, `try(map("a", "b"), {})` is `{}`, because the call fails. A root that was applied
//! that way would get another value from a call that works.

use crate::model::Model;
use crate::model::fix::{Fix, Revival};
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::value::release::V0_15;

pub fn hold(model: &Model, fix: &Fix, roots: &[&Root]) -> Option<Hold> {
    let revival = fix.revives?;

    for root in roots {
        if let Some(file) = model.states_of(root).find(|file| file.is_from(&V0_15)) {
            let reason = "the call already failed at the last apply, and one that works could change the plan";
            return Some(Hold::because(reason).at(&file.path));
        }

        if revival == Revival::Caught && !was_applied_before_0_15(model, root) {
            let reason = "no state shows that the call worked at the last apply, and if it did not, the plan would change";
            return Some(Hold::because(reason));
        }
    }
    None
}

fn was_applied_before_0_15(model: &Model, root: &Root) -> bool {
    !root.states.is_empty()
        && model.unread_state(root).is_none()
        && model.states_of(root).all(is_older_than_0_15)
}

fn is_older_than_0_15(file: &StateFile) -> bool {
    file.writer().is_some_and(|writer| *writer < V0_15)
}
