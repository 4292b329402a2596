//! Chooses the roots whose pins move.
//!
//! Roots that share a module or a version file form a group, which moves together or not at all. A
//! root whose pins all allow the target has nothing to move, and is in no group.

use std::collections::{BTreeMap, HashSet};

use super::edits::{self, PinEdit};
use crate::known::backends::READ_IN_PLACE;
use crate::load::Session;
use crate::model::Model;
use crate::model::finding::Location;
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::repair::decisions::Decisions;
use crate::repair::holds::{old_code, why_not_writable};
use crate::repair::users::Users;
use crate::value::groups;
use crate::value::path::FilePath;
use crate::value::release::Tool;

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
        if let Some(span) = root.unclear_pin() {
            let place = Location::unquoted(span);
            return Some(format!(
                "a pin at {place} cannot be read, and has to be changed by hand"
            ));
        }

        if let Some(unit) = self.pinned_units.iter().find(|unit| unit.may_follow(root)) {
            return Some(format!(
                "the Terragrunt unit {} may run this code through its git source, and is pinned to another release; change that pin in the same commit",
                unit.dir
            ));
        }

        let reason = if !root.in_scope {
            "a root is moved only if its folder is among the inputs"
        } else if let Some(reason) = old_code::why_not_moved(self.model, root) {
            reason
        } else if root.tool == Tool::Tofu && root.release.tool == Tool::Terraform {
            "no root is moved from OpenTofu to Terraform"
        } else if names_another_binary(root) {
            "Terragrunt's `terraform_binary` has to be changed by hand"
        } else if let Some(why) = self.model.unread_state(root) {
            return Some(format!(
                "not every state was seen: {why}{}",
                self.flag_to_read(root)
            ));
        } else if !root.tree.is_complete() {
            "not every module and file was read"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }
}

fn may_be_pinned_elsewhere(root: &Root) -> bool {
    root.unclear_pin().is_some() || !edits::pins_in_the_way(root).is_empty()
}

/// Whether Terragrunt is told to run something other than the target's command from `PATH`.
fn names_another_binary(root: &Root) -> bool {
    let binary = root.unit.as_ref().and_then(|unit| unit.binary.as_ref());
    binary.is_some_and(|name| name.as_deref() != Ok(root.release.tool.command()))
}
