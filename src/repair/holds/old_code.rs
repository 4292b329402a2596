//! Recognises code that only Terraform 0.11 can run, and holds every edit to it or to its state.
//!
//! `0.12upgrade` must convert such code, and it refuses a folder that has any newer syntax. Code
//! that has both old and newer syntax runs on no release, so nothing is lost by repairing it.

use crate::config::features;
use crate::config::module::Module;
use crate::config::unreadable::Cause;
use crate::known::features::{Feature, Form};
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::fix::Step;
use crate::model::hold::{Hold, HoldKind};
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::state::state_old_format;
use crate::value::memo::Memo;
use crate::value::path::FilePath;

/// What 0.11 accepted and 0.12 does not.
const ONLY_0_11: [Feature; 4] = [
    Feature::Form(Form::RemoteStateAttribute),
    Feature::Form(Form::BlockForArgument),
    Feature::Form(Form::EmptyCall),
    Feature::Form(Form::IgnoreChangesMixed),
];

const REASON: &str = "only Terraform 0.11 can run this code, and `0.12upgrade` refuses a folder that has any newer syntax";

const CONVERSION: &str =
    "only Terraform 0.11 can run this root, and it cannot read a converted state";
const CONVERSION_IF_UNCLEAR: &str = "Terraform 0.11 may still run this root, and it cannot read a converted state; once it no \
    longer does, set `required_version = \">= 0.13\"` or give --select state-old-format";

const MIGRATION_IF_UNCLEAR: &str = "Terraform 0.11 may still run a root, and could not parse the result; once it no longer \
    does, set `required_version = \">= 0.12\"`";

pub struct OldCode<'a> {
    model: &'a Model,
    /// By the module's folder. The answer costs a parse of its files.
    has_newer_syntax: Memo<FilePath, bool>,
}

impl<'a> OldCode<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            has_newer_syntax: Memo::default(),
        }
    }

    /// `roots` are those that the finding's fix would reach.
    pub fn hold(&self, policy: &Policy, finding: &Finding, roots: &[&Root]) -> Option<Hold> {
        let fix = finding.fix.as_ref()?;
        if fix.converts_state() {
            let mut roots = roots.iter();
            return roots.find_map(|root| self.hold_for_conversion(policy, root));
        }

        if fix.migration.is_some() {
            return roots.iter().find_map(|root| self.hold_for_migration(root));
        }

        let edited: Vec<&FilePath> = fix
            .steps
            .iter()
            .filter(|step| step.edits_text())
            .map(Step::path)
            .collect();
        if edited.is_empty() {
            return None;
        }

        let mut sign = roots.iter().find_map(|root| pin_to_0_11(root));
        if sign.is_none() && !policy.is_chosen(finding.rule) {
            sign = roots.iter().find_map(|root| {
                self.sign_in_root(root)
                    .or_else(|| self.sign_in_edited_module(root, &edited))
            });
        }
        Some(Hold::new(HoldKind::Terraform011, REASON).at(sign?))
    }

    fn hold_for_conversion(&self, policy: &Policy, root: &Root) -> Option<Hold> {
        if let Some(sign) = certain_sign(root) {
            return Some(Hold::new(HoldKind::Terraform011, CONVERSION).at(sign));
        }

        let is_past_0_11 = policy.is_chosen(state_old_format::RULE.id) || self.is_past_0_11(root);
        (!is_past_0_11).then(|| Hold::new(HoldKind::Terraform011, CONVERSION_IF_UNCLEAR))
    }

    /// A migration runs only if its rule is selected, so that does not show that 0.11 is gone.
    fn hold_for_migration(&self, root: &Root) -> Option<Hold> {
        if let Some(sign) = certain_sign(root) {
            return Some(Hold::new(HoldKind::Terraform011, REASON).at(sign));
        }

        let mut states = self.model.states_of(root).filter_map(StateFile::state);
        let is_past_0_11 = states.any(|state| !state.has_old_format()) || self.is_past_0_11(root);
        (!is_past_0_11).then(|| Hold::because(MIGRATION_IF_UNCLEAR).at(&root.dir))
    }

    /// Whether a pin, or syntax that it cannot parse, keeps 0.11 from running the root.
    fn is_past_0_11(&self, root: &Root) -> bool {
        let mut nodes = root.tree.nodes.iter();
        has_floor_above_0_11(root) || nodes.any(|node| self.is_newer(&node.module))
    }

    pub fn needs_0_11(&self, root: &Root) -> bool {
        pin_to_0_11(root).is_some() || self.sign_in_root(root).is_some()
    }

    /// What shows that 0.11 runs the root, and with it each of its modules.
    fn sign_in_root(&self, root: &Root) -> Option<Location> {
        let modules = root.tree.nodes.iter().map(|node| node.module.as_ref());
        let sign = modules
            .clone()
            .find_map(syntax_of_0_11)
            .or_else(|| self.state_of_0_11(root))?;

        let is_mixed = modules.into_iter().any(|module| self.is_newer(module));
        (!is_mixed).then_some(sign)
    }

    /// `0.12upgrade` works folder by folder, so a module may still wait for it when its callers do not.
    fn sign_in_edited_module(&self, root: &Root, edited: &[&FilePath]) -> Option<Location> {
        let modules = root.tree.nodes.iter().map(|node| node.module.as_ref());
        modules
            .filter(|module| edited.iter().any(|path| module.contains(path)))
            .find_map(|module| syntax_of_0_11(module).filter(|_| !self.is_newer(module)))
    }

    fn state_of_0_11(&self, root: &Root) -> Option<Location> {
        if has_floor_above_0_11(root) {
            return None;
        }

        let mut files = self.model.states_of(root);
        let file = files.find(|file| file.state().is_some_and(|state| state.has_old_format()))?;
        Some(Location::from(&file.path))
    }

    fn is_newer(&self, module: &Module) -> bool {
        self.has_newer_syntax.get(module.dir.clone(), || {
            module.files.iter().any(|file| {
                !file.requirement_blocks.is_empty() || features::has_0_12_syntax(&file.source)
            })
        })
    }
}

/// A pin or syntax with which no later release runs the root.
fn certain_sign(root: &Root) -> Option<Location> {
    let mut nodes = root.tree.nodes.iter();
    pin_to_0_11(root).or_else(|| nodes.find_map(|node| syntax_of_0_11(&node.module)))
}

/// `0.12upgrade` writes such a pin, even where it has no syntax to change.
fn has_floor_above_0_11(root: &Root) -> bool {
    let pins = root.all_pins();
    let mut floors = pins.iter().filter_map(|pin| pin.allowed.lowest());
    floors.any(|floor| floor >= *Since::HCL_2.terraform_or_tofu())
}

fn pin_to_0_11(root: &Root) -> Option<Location> {
    Some(Location::unquoted(root.pin_below(&Since::HCL_2)?.span))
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
