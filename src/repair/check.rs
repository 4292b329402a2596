//! Judges the result of a plan root by root, before anyone sees it.
//!
//! A rule takes part even if it was not selected, or if its finding is excluded or has an ignore comment.
//! One that is turned off holds no repair, but a root still does not move with its error. What is found becomes a decision, and the planner then starts again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use semver::Version;

use super::decisions::{Decisions, Moved};
use super::move_pins::pins_in_the_way;
use super::plan::Plan;
use super::removed::{RemovedUse, removed_uses};
use super::tool_move;
use super::users::Users;
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::hold::Hold;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::tree::ModuleNode;
use crate::rules;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::release::{Tool, V0_13, V0_15};
use crate::value::source::Encoding;

/// The models before and after a plan.
pub struct Trial<'a> {
    pub policy: &'a Policy,
    pub plan: &'a Plan,
    pub before: &'a Model,
    pub after: &'a Model,
    pub moved: &'a Moved,
}

/// One root on one side of the plan.
struct Side<'a> {
    model: &'a Model,
    root: &'a Root,
    errors: &'a [Finding],
}

impl Trial<'_> {
    /// Adds a decision for each root that the plan would harm.
    pub fn check(&self, decisions: &mut Decisions) {
        let reached = Users::new(self.after).roots(self.plan.changes.keys());
        let dirs = reached.iter().map(|root| &root.dir).collect();
        let errors_before = rules::errors_by_root(self.before, self.policy, &dirs);
        let errors_after = rules::errors_by_root(self.after, self.policy, &dirs);
        let roots_before: HashMap<&FilePath, &Root> = self
            .before
            .roots
            .iter()
            .map(|root| (&root.dir, root))
            .collect();

        for root in reached {
            if let Some(root_before) = roots_before.get(&root.dir) {
                let before = Side::new(self.before, root_before, &errors_before);
                let after = Side::new(self.after, root, &errors_after);
                self.check_root(&before, &after, decisions);
            }
        }
    }

    fn check_root(&self, before: &Side, after: &Side, decisions: &mut Decisions) {
        let dir = after.root.dir.clone();
        let is_upgraded = self.moved.upgraded.contains(&dir);
        let harm = added_error(self.policy, before, after)
            .or_else(|| added_destroys(before, after))
            .or_else(|| changed_version(self.policy, before.root, after.root, is_upgraded))
            .or_else(|| moved_without_state(before.root, after.root));

        // The next draft judges what is left without the upgrade.
        let upgrade_fails =
            || remaining_error(before, after).or(harm.as_ref().map(|hold| hold.reason.clone()));
        if is_upgraded && let Some(reason) = upgrade_fails() {
            decisions.not_upgraded.entry(dir).or_insert(reason);
            return;
        }

        let is_moved = self.moved.to_target.contains(&dir);
        let changes_tool = before.root.tool != after.root.release.tool
            && (is_moved || tool_move::has_begun(before.root, after.root));

        if is_moved || changes_tool {
            let reason = why_not_ready(before, after)
                .or_else(|| tool_move::why_lock_is_behind(after.root).filter(|_| changes_tool))
                .or(harm.map(|hold| hold.reason));
            let Some(reason) = reason else {
                return;
            };

            if changes_tool {
                decisions.keeps_tool.insert(dir.clone(), reason.clone());
            }
            if is_moved {
                decisions.unmoved.insert(dir, reason);
            }
        } else if let Some(removed) = self.removed_before_needed_release(after) {
            decisions.capped.insert(dir, removed);
        } else if let Some(hold) = harm {
            decisions.held.insert(dir, hold);
        }
    }

    /// Something that the root still uses, and that is gone in the oldest release that accepts the
    /// plan's result. What 0.12 removed does not count: beside newer syntax, it never ran.
    fn removed_before_needed_release(&self, after: &Side) -> Option<RemovedUse> {
        let needed = self.plan.needed_by(after.model, after.root)?;

        removed_uses(after.root)
            .into_iter()
            .filter(|removed| !removed.is_guarded && (&V0_13..=needed).contains(&removed.version()))
            .min_by(|a, b| a.version().cmp(b.version()))
    }
}

/// Adds a decision for each root that uses one of `files`, which a fix would have spoilt.
pub fn hold_unparsable(
    model: &Model,
    files: &BTreeSet<FilePath>,
    moved: &Moved,
    decisions: &mut Decisions,
) {
    const REASON: &str =
        "one of the root's repairs gives a file that would not parse; make that one by hand";
    if files.is_empty() {
        return;
    }

    let users = Users::new(model);
    for file in files {
        for dir in users.roots([file]).iter().map(|root| root.dir.clone()) {
            if !decisions.take_back(moved, &dir, REASON) {
                decisions.held.insert(dir, Hold::because(REASON).at(file));
            }
        }
    }
}

impl<'a> Side<'a> {
    fn new(model: &'a Model, root: &'a Root, errors: &'a HashMap<FilePath, Vec<Finding>>) -> Self {
        let errors = errors.get(&root.dir).map(Vec::as_slice);
        Self {
            model,
            root,
            errors: errors.unwrap_or_default(),
        }
    }

    /// Whether no release can load the root. Its other errors then only show after a repair.
    fn cannot_be_loaded(&self) -> bool {
        let has_invalid_lock = self.root.lock.as_ref().is_some_and(|lock| !lock.is_valid());
        let has_invalid_state = self.model.states_of(self.root).any(|file| {
            file.snapshot.document.encoding != Encoding::Utf8
                || file.snapshot.document.mended.is_some()
                || file.fields().any(|(_, field)| field.reference().is_none())
        });
        has_invalid_lock || has_invalid_state
    }

    /// Whether `error` is about the backend that the last `init` recorded.
    fn is_in_cache(&self, error: &Finding) -> bool {
        let cached = self.root.cached_backend.as_ref();
        cached.is_some_and(|cached| cached.span.source.path == error.location.path)
    }

    /// Whether `error` had its cause before the plan, and something else kept it from showing.
    fn hides(&self, after: &Side, error: &Finding) -> bool {
        self.cannot_be_loaded()
            || self.did_not_reach(after, error)
            || (error.topic.is_some() && self.saw_less_than(after))
            || self.legacy_address_hides(after, error)
            || self.already_lacks_block(error)
    }

    /// Whether the plan makes a part of the configuration readable, and so shows what that lacks.
    fn saw_less_than(&self, after: &Side) -> bool {
        let unseen = |root: &Root| root.tree.gaps.len() + root.tree.unreadable_files().count();
        unseen(self.root) > unseen(after.root)
            || self.root.tree.nodes.len() < after.root.tree.nodes.len()
    }

    /// Whether it lies in a file that could not be read, or in a module that no call led to.
    fn did_not_reach(&self, after: &Side, error: &Finding) -> bool {
        let path = &error.origin().path;
        let tree = &self.root.tree;
        let is_new = |node: &ModuleNode| {
            tree.nodes
                .iter()
                .all(|old| old.module.dir != node.module.dir)
        };

        tree.unreadable_files()
            .any(|file| file.span.source.path == *path)
            || after.root.tree.nodes_with(path).any(is_new)
    }

    /// `init` stops at a legacy address before it looks at the lock file, or installs a provider that only
    /// the state needs. The releases that accept such an address read no lock file.
    fn legacy_address_hides(&self, after: &Side, error: &Finding) -> bool {
        let path = &error.location.path;
        let mut fields = self
            .model
            .states_in_use(self.root)
            .flat_map(StateFile::fields);
        let is_in_lock = after.root.lock.iter().any(|lock| lock.source.path == *path);

        (is_in_lock || *path == self.root.dir)
            && fields.any(|(_, field)| {
                field
                    .reference()
                    .and_then(ProviderRef::legacy_name)
                    .is_some()
            })
    }

    /// Whether `error` is about a state that already names a provider block which is not there.
    /// Every release minds that, but the rules only see it once the address is a modern one.
    fn already_lacks_block(&self, error: &Finding) -> bool {
        let files = self.model.states_of(self.root);
        files
            .filter(|file| file.path == error.location.path)
            .flat_map(StateFile::fields)
            .filter_map(|(_, field)| field.reference())
            .any(|reference| self.lacks_legacy_block(reference))
    }

    fn lacks_legacy_block(&self, reference: &ProviderRef) -> bool {
        let Some(name) = reference.legacy_name() else {
            return false;
        };
        // The root's default configuration of a provider needs no block.
        if reference.module.0.is_empty() && reference.alias.is_none() {
            return false;
        }

        let module = self.root.module_at(&reference.module);
        let local = module.and_then(|module| module.providers.get(name));
        let mut blocks = local.into_iter().flat_map(|local| &local.blocks);
        !blocks.any(|block| block.alias == reference.alias)
    }
}

fn added_error(policy: &Policy, before: &Side, after: &Side) -> Option<Hold> {
    fn key(error: &Finding) -> impl Eq + Hash {
        (error.rule, &error.provider, &error.topic)
    }
    let earlier: HashSet<_> = before.errors.iter().map(key).collect();

    let added = after.errors.iter().find(|error| {
        !earlier.contains(&key(error))
            && !policy.rules_off.contains(&error.rule)
            && !before.hides(after, error)
    })?;

    let reason = format!(
        "the repairs would give a root a new error ({}: {})",
        added.rule, added.message
    );
    Some(Hold::because(reason).at(&after.root.dir))
}

fn added_destroys(before: &Side, after: &Side) -> Option<Hold> {
    let is_worse = after.model.destroys(after.root) > before.model.destroys(before.root);
    let reason = "after the repairs, a plan would destroy objects that it keeps today";
    (is_worse && !before.cannot_be_loaded() && !before.saw_less_than(after))
        .then(|| Hold::because(reason).at(&after.root.dir))
}

/// A hold if `init` could choose another version of a provider that the root keeps, unless the
/// user asked for that.
fn changed_version(
    policy: &Policy,
    before: &Root,
    after: &Root,
    is_upgraded: bool,
) -> Option<Hold> {
    let is_asked_for = |provider| is_upgraded && policy.upgrades.version_of(provider).is_some();
    let mut kept = before
        .needs
        .keys()
        .filter(|provider| after.needs.contains_key(provider) && !is_asked_for(provider));
    let changed = kept.find(|provider| {
        loses_constraint(before, after, provider)
            || (loses_lock(before, after, provider) && !policy.upgrades.names(provider))
    })?;

    let reason = format!("after the repairs, `init` could choose another version of {changed}");
    Some(Hold::because(reason).at(&after.dir))
}

/// A hold if a root outside the inputs would lose a provider, while its state and lock file keep it.
fn moved_without_state(before: &Root, after: &Root) -> Option<Hold> {
    if after.in_scope {
        return None;
    }

    let mut providers = before.needs.keys();
    let moved = providers.find(|provider| !after.needs.contains_key(provider))?;
    let reason = format!(
        "a root outside the inputs would no longer use {moved}, and its state cannot move with it; add that root"
    );
    Some(Hold::because(reason).at(&after.dir))
}

fn loses_constraint(before: &Root, after: &Root, provider: &Provider) -> bool {
    let new = after.constraint(provider);
    Constraint::all(Dialect::Provider, [&before.constraint(provider), &new]) != new
}

/// A locked version that the constraints do not allow is one that `init` refuses, so it may change.
fn loses_lock(before: &Root, after: &Root, provider: &Provider) -> bool {
    let Some(old) = locked_version(before, provider) else {
        return false;
    };
    before.constraint(provider).allows(old) && locked_version(after, provider) != Some(old)
}

/// The same provider on the other tool's registry counts, since its entry may be moved from there.
fn locked_version<'a>(root: &'a Root, provider: &Provider) -> Option<&'a Version> {
    let lock = root.lock.as_ref().filter(|lock| lock.is_valid())?;
    let entry = lock
        .entry(provider)
        .or_else(|| lock.entry(&provider.on_registry_of(Tool::Terraform)))?;
    Some(&entry.version)
}

fn remaining_error(before: &Side, after: &Side) -> Option<String> {
    // What the plan takes out of a backend block stays in `.terraform` until `init -reconfigure`.
    let cache_was_sound = !before.errors.iter().any(|error| before.is_in_cache(error));
    let mut errors = after.errors.iter();
    let error = errors.find(|error| !(cache_was_sound && after.is_in_cache(error)))?;
    Some(format!(
        "an error would remain ({}) in {}",
        error.rule, error.location.path
    ))
}

/// Why a root whose pins were moved would not work on the target.
fn why_not_ready(before: &Side, after: &Side) -> Option<String> {
    if let Some(reason) = remaining_error(before, after) {
        return Some(reason);
    }

    if let Some(pin) = pins_in_the_way(after.root).first() {
        let place = Location::unquoted(pin.span);
        return Some(format!("the pin at {place} has to be changed by hand"));
    }

    // A call that fails inside `try` is no error, but gives another value than it did.
    let mut states = after.model.states_of(after.root);
    if states.any(|file| file.is_from(&V0_15)) {
        return None;
    }
    let removed = removed_uses(after.root);
    let guarded = removed.iter().find(|removed| removed.is_guarded)?;
    Some(format!(
        "a call of a removed function would remain at {}",
        Location::unquoted(&guarded.span)
    ))
}
