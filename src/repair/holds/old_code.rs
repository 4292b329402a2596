//! Holds what Terraform 0.11 could not read, until something shows that a later release runs the root.
//!
//! `0.12upgrade` must convert 0.11 code, and it refuses a folder that has any newer syntax. So an edit
//! would leave such a folder with no release at all.

use crate::config::module::Module;
use crate::config::unreadable::Cause;
use crate::known::features::{Feature, Form};
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, Step};
use crate::model::hold::{Hold, HoldKind};
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::state::state_old_format;
use crate::value::release::V0_12;

/// What 0.11 accepted and 0.12 does not.
const ONLY_0_11: [Feature; 5] = [
    Feature::Form(Form::RemoteStateAttribute),
    Feature::Form(Form::BlockForArgument),
    Feature::Form(Form::CountedWithoutIndex),
    Feature::Form(Form::EmptyCall),
    Feature::Form(Form::IgnoreChangesMixed),
];

const REASON: &str = "only Terraform 0.11 can run this code, and `0.12upgrade` refuses a folder that has any newer syntax";

const CONVERSION: &str =
    "only Terraform 0.11 can run this root, and it cannot read a converted state";

const CONVERSION_IF_UNCLEAR: &str = "Terraform 0.11 may still run this root, and it cannot read a converted state; once it no \
    longer does, set `required_version = \">= 0.13\"` or give --select state-old-format";

const NO_EVIDENCE: &str = "nothing shows that Terraform 0.12 or later runs this code, and 0.11 could not read the \
    result; if one does, set `required_version = \">= 0.12\"`";

pub fn hold(model: &Model, policy: &Policy, finding: &Finding, root: &Root) -> Option<Hold> {
    let fix = finding.fix.as_ref()?;
    if fix.converts_state() {
        return hold_for_conversion(model, policy, root);
    }
    if fix.migration.is_none() && !fix.steps.iter().any(Step::edits_text) {
        return None;
    }

    // A migration runs only if its rule is selected, so that does not show that 0.11 is gone.
    let can_be_forced = fix.migration.is_none();
    let is_forced = can_be_forced && policy.is_chosen(finding.rule);
    let sign = pin_to_0_11(root).or_else(|| sign_in_code(model, root, fix).filter(|_| !is_forced));
    if let Some(sign) = sign {
        return Some(Hold::new(HoldKind::Terraform011, REASON).at(sign));
    }

    if is_forced || fix.since == Since::ALWAYS || model.shows_release(root, &V0_12) {
        return None;
    }
    let mut reason = NO_EVIDENCE.to_owned();
    if can_be_forced {
        reason += &format!(" or give --select {}", finding.rule);
    }
    Some(Hold::because(reason).at(&root.dir))
}

/// Why the pins of a root may not move, as a clause that follows "because".
pub fn why_not_moved(model: &Model, root: &Root) -> Option<&'static str> {
    if pin_to_0_11(root).is_some() || sign_without_evidence(model, root).is_some() {
        return Some("`0.12upgrade` must first convert code that Terraform 0.11 runs");
    }
    (!model.shows_release(root, &V0_12)).then_some(NO_EVIDENCE)
}

fn hold_for_conversion(model: &Model, policy: &Policy, root: &Root) -> Option<Hold> {
    if let Some(sign) = pin_to_0_11(root).or_else(|| modules_of(root).find_map(syntax_of_0_11)) {
        return Some(Hold::new(HoldKind::Terraform011, CONVERSION).at(sign));
    }

    let may_go = policy.is_chosen(state_old_format::RULE.id) || model.shows_release(root, &V0_12);
    (!may_go).then(|| Hold::new(HoldKind::Terraform011, CONVERSION_IF_UNCLEAR))
}

/// `0.12upgrade` works folder by folder, so a module may still wait for it when its callers do not. One
/// that has both old and newer syntax runs on no release, and nothing is lost by repairing it.
fn sign_in_code(model: &Model, root: &Root, fix: &Fix) -> Option<Location> {
    let edited = fix
        .steps
        .iter()
        .flat_map(|step| root.tree.nodes_with(step.path()));

    sign_without_evidence(model, root).or_else(|| {
        edited
            .map(|node| node.module.as_ref())
            .filter(|module| !module.has_0_12_syntax())
            .find_map(syntax_of_0_11)
    })
}

/// Syntax or a state of 0.11, in a root that shows no later release.
fn sign_without_evidence(model: &Model, root: &Root) -> Option<Location> {
    if model.shows_release(root, &V0_12) {
        return None;
    }

    modules_of(root).find_map(syntax_of_0_11).or_else(|| {
        let mut files = model.states_of(root);
        let file = files.find(|file| file.state().is_some_and(|state| state.has_old_format()))?;
        Some(Location::from(&file.path))
    })
}

fn modules_of(root: &Root) -> impl Iterator<Item = &Module> {
    root.tree.nodes.iter().map(|node| node.module.as_ref())
}

fn pin_to_0_11(root: &Root) -> Option<Location> {
    Some(Location::unquoted(&root.pin_below(&Since::HCL_2)?.span))
}

fn syntax_of_0_11(module: &Module) -> Option<Location> {
    let unparsed = module
        .files
        .iter()
        .filter_map(|file| file.unreadable.as_ref())
        .find(|unreadable| unreadable.cause == Cause::Syntax011);
    if let Some(unreadable) = unparsed {
        return Some(Location::unquoted(&unreadable.span));
    }

    let mut uses = module.features().map(|found| found.feature_use);
    let found = uses.find(|found| ONLY_0_11.contains(&found.feature))?;
    Some(Location::unquoted(&found.span))
}
