//! Chooses the roots whose pins move.
//!
//! Roots that share a module or a version file form a group, which moves together or not at all. A
//! root whose pins all allow the target has nothing to move, and is in no group.

use std::collections::{BTreeMap, HashSet};

use super::edits::{self, PinEdit};
use super::fitness::{may_be_pinned_elsewhere, obstacle};
use crate::known::backends::READ_IN_PLACE;
use crate::load::Session;
use crate::model::Model;
use crate::model::fix::Fix;
use crate::model::pins::Obstacle;
use crate::model::root::Root;
use crate::repair::decisions::Decisions;
use crate::repair::holds::why_not_writable;
use crate::repair::users::Users;
use crate::value::groups;
use crate::value::path::FilePath;

/// A group of roots, and the edits that move their pins.
#[derive(Default)]
pub struct PinMove {
    pub roots: Vec<FilePath>,
    pub edits: Vec<PinEdit>,
    /// Each moves the entries of one lock file.
    pub locks: Vec<Fix>,
}

/// The groups that move. The reason why each other root does not is added to `decisions`.
pub fn choose(session: &Session, model: &Model, decisions: &mut Decisions) -> Vec<PinMove> {
    if !session.policy.move_pins {
        return Vec::new();
    }

    let chooser = Chooser {
        session,
        model,
        users: Users::new(model),
        pinned_units: model
            .roots
            .iter()
            .filter(|root| root.may_run_other_modules() && may_be_pinned_elsewhere(root))
            .collect(),
    };
    let pinned: Vec<&Root> = model
        .roots
        .iter()
        .filter(|root| may_be_pinned_elsewhere(root))
        .collect();
    let mut moves = Vec::new();
    for group in groups::tied(&pinned, Root::paths_used) {
        if group.iter().any(|root| model.is_asked_about(root)) {
            moves.extend(chooser.move_group(&group, &mut decisions.unmoved));
        }
    }
    moves
}

struct Chooser<'a> {
    session: &'a Session<'a>,
    model: &'a Model,
    users: Users<'a>,
    /// The units that are kept from the target, and may run modules which are not in their tree.
    pinned_units: Vec<&'a Root>,
}

impl Chooser<'_> {
    fn move_group(
        &self,
        group: &[&Root],
        unmoved: &mut BTreeMap<FilePath, String>,
    ) -> Option<PinMove> {
        let mut edits = Vec::new();
        let mut writable = HashSet::new();
        for root in group {
            match self.edits_for(root, &mut writable) {
                Ok(own) => edits.extend(own),
                Err(reason) => {
                    unmoved.insert(root.dir.clone(), reason);
                }
            }
        }

        if let Some(stuck) = group.iter().find(|root| unmoved.contains_key(&root.dir)) {
            let reason = format!(
                "a module or version file is shared with {}, which cannot move",
                stuck.dir
            );
            for root in group {
                unmoved.entry(root.dir.clone()).or_insert(reason.clone());
            }
            return None;
        }

        Some(PinMove {
            roots: group.iter().map(|root| root.dir.clone()).collect(),
            edits: edits::without_repeats(edits),
            locks: Vec::new(),
        })
    }

    /// The error is a clause that follows "because".
    fn edits_for(
        &self,
        root: &Root,
        writable: &mut HashSet<FilePath>,
    ) -> Result<Vec<PinEdit>, String> {
        if let Some(reason) = self.why_unfit(root) {
            return Err(reason);
        }

        let edits = edits::for_root(root)?;
        for path in edits.iter().map(|edit| &edit.source.path) {
            if !writable.contains(path)
                && let Some(reason) = why_not_writable(self.session, &self.users, path)
            {
                return Err(format!("{path} holds a pin and {reason}"));
            }
            writable.insert(path.clone());
        }
        Ok(edits)
    }

    fn flag_to_read(&self, root: &Root) -> &'static str {
        let mut kinds = root.backends().map(|backend| backend.kind.as_str());
        if kinds
            .any(|kind| READ_IN_PLACE.contains(&kind) && !self.session.policy.remote.includes(kind))
        {
            "; add --remote"
        } else {
            ""
        }
    }

    /// Why it cannot be shown that the root would work on the target.
    fn why_unfit(&self, root: &Root) -> Option<String> {
        let follower = self.pinned_units.iter().find(|unit| unit.may_follow(root));
        if let Some(unit) = follower.filter(|_| root.unclear_pin().is_none()) {
            return Some(format!(
                "the Terragrunt unit {} may run this code through its git source, and is pinned to another release; change that pin in the same commit",
                unit.dir
            ));
        }
        if !root.in_scope {
            return Some("a root is moved only if its folder is among the inputs".to_owned());
        }

        Some(match obstacle(self.model, root)? {
            Obstacle::ByHand(reason) => reason,
            Obstacle::UnreadCode => "not every module and file was read".to_owned(),
            Obstacle::UnreadState(why) => {
                format!("not every state was seen: {why}{}", self.flag_to_read(root))
            }
        })
    }
}
