//! What a rule is, and what it is given to look at.

use super::example::Example;
use super::summary::Part;
use crate::config::module::Module;
use crate::model::Model;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::{Need, Policy};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::verification::Verification;
use crate::value::release::{Release, Tool};

pub struct Rule {
    /// It is released, so it must never change.
    pub id: RuleId,
    /// The usual one. A finding's own depends on the target and on what is known.
    pub severity: Severity,
    /// When `fix` repairs it, in a few words for the rule reference.
    pub fix: &'static str,
    pub summary: &'static str,
    /// Markdown paragraphs, each on one line.
    pub explanation: &'static str,
    pub tags: &'static [Tag],
    /// What the loader must gather for it, beyond what every run reads.
    pub needs: &'static [Need],
    pub example: Example,
    pub(super) check: Check,
}

impl Rule {
    /// Whether it reports what the real binary said, and so has something to say only under `--verify`.
    pub fn needs_binary(&self) -> bool {
        matches!(self.check, Check::Verification(_))
    }

    /// Whether it has more to say once the real binary has run.
    pub fn reports_verification(&self) -> bool {
        matches!(self.check, Check::Verification(_) | Check::StoredObjects(_))
    }
}

/// A rule's function, by what it is called for. Findings that several roots share are merged
/// afterwards, so a check need not care about that.
pub(super) enum Check {
    State(fn(&Context, &StateFile) -> Vec<Finding>),
    /// The same, and called again once the real binary has installed the root's providers.
    StoredObjects(fn(&Context, &StateFile) -> Vec<Finding>),
    /// Compares all the states once, and returns the check of one.
    PreparedForStates(for<'a> fn(&'a Context<'a>) -> StateCheck<'a>),
    /// Also called for a root that has no lock file yet.
    Lock(fn(&Context, &Lock) -> Vec<Finding>),
    Root(fn(&Context, &Root) -> Vec<Finding>),
    /// Works out once what the findings of several roots have in common, and returns the check of one.
    Prepared(for<'a> fn(&'a Context<'a>) -> RootCheck<'a>),
    /// Called for each module of each root, with that root's release.
    Module(fn(&Context, &Module, &Release) -> Vec<Finding>),
    /// Called for each root on which the real binary ran, whether or not it is among the inputs.
    Verification(fn(&Context, &Root, &Verification) -> Vec<Finding>),
    /// The first function looks at each root, and the second makes one finding of all that it found.
    Summary(
        fn(&Context, &Root) -> Vec<Finding>,
        fn(&Context, Vec<Part>) -> Finding,
    ),
}

pub(super) type RootCheck<'a> = Box<dyn Fn(&Root) -> Vec<Finding> + Sync + 'a>;

pub(super) type StateCheck<'a> = Box<dyn Fn(&StateFile) -> Vec<Finding> + Sync + 'a>;

/// All that a rule may know.
pub struct Context<'a> {
    pub model: &'a Model,
    pub policy: &'a Policy,
}

impl Context<'_> {
    /// The release that a state is judged against. One with no root is OpenTofu's if any of its
    /// addresses is.
    pub fn release_of(&self, file: &StateFile) -> Release {
        if let Some(root) = self.model.root(file.root) {
            return root.release.clone();
        }

        let mut hosts = file
            .fields()
            .filter_map(|(_, field)| field.reference()?.host());
        let is_opentofu = hosts.any(|host| host == Tool::Tofu.registry());
        self.policy.release(if is_opentofu {
            Tool::Tofu
        } else {
            Tool::Terraform
        })
    }
}
