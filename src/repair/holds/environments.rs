//! Holds a change to code that unseen environments may share.
//!
//! Nothing is known of their states, or of the release that runs them. So the code changes only as far as
//! the root's own files show to be safe in every environment.

use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::root::{OTHER_STATES, Root};
use crate::model::since::Since;

pub fn hold(fix: &Fix, root: &Root, is_forced: bool) -> Option<Hold> {
    if !root.may_have_other_states || !fix.steps.iter().any(Step::edits_text) {
        return None;
    }

    let mut steps = fix.steps.iter();
    let rests_on_states =
        fix.revives.is_some() || steps.any(|step| matches!(step, Step::State { .. }));
    let suits_every_release = is_forced
        || fix.since == Since::ALWAYS
        || root.files_show_release(fix.since.terraform_or_tofu());
    if suits_every_release && !rests_on_states {
        return None;
    }

    let place = root.unread_environments.first().unwrap_or(&root.dir);
    let reason = format!("the code may be shared with states that were not seen: {OTHER_STATES}");
    Some(Hold::because(reason).at(place))
}
