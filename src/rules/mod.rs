//! The rules: each is data and a pure function over the model, in a file named after its id.
//! `explain`, the rule reference and SARIF help are all made from this table.

mod command;
mod config;
pub mod ignore;
mod lock;
mod plugin;
mod run;
pub mod state;
mod summary;
mod upgrade;

pub use self::run::run;
use crate::config::module::Module;
use crate::model::Model;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::{Need, Policy};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::value::release::{Release, Tool};

pub struct Rule {
    pub id: RuleId,
    /// The usual one. A finding's own depends on the target and on what is known.
    pub severity: Severity,
    /// When `fix` repairs it.
    pub fix: &'static str,
    pub summary: &'static str,
    /// Markdown paragraphs, each on one line.
    pub explanation: &'static str,
    /// What the loader must gather for it, beyond what every run reads.
    pub needs: &'static [Need],
    check: Check,
}

/// What a rule looks at. A cause that several roots share is merged into one finding.
enum Check {
    State(fn(&Context, &StateFile) -> Vec<Finding>),
    Lock(fn(&Context, &Lock) -> Vec<Finding>),
    Root(fn(&Context, &Root) -> Vec<Finding>),
    Module(fn(&Context, &Module, &Release) -> Vec<Finding>),
    /// Looks at each root, and then makes one finding of all that it found.
    Once(
        fn(&Context, &Root) -> Vec<Finding>,
        fn(&Context, Vec<Finding>) -> Finding,
    ),
}

pub struct Context<'a> {
    pub model: &'a Model,
    pub policy: &'a Policy,
}

impl Context<'_> {
    /// A state with no root is OpenTofu's if any of its addresses is.
    pub fn release_of(&self, file: &StateFile) -> Release {
        self.model.root(file.root).map_or_else(
            || {
                let mut fields = file.fields();
                let is_tofus = fields.any(|(_, field)| {
                    field.reference().and_then(|found| found.host()) == Some(Tool::Tofu.registry())
                });
                self.policy.release(if is_tofus {
                    Tool::Tofu
                } else {
                    Tool::Terraform
                })
            },
            |root| root.release.clone(),
        )
    }
}

pub const RULES: &[Rule] = &[
    state::state_legacy_provider::RULE,
    state::state_invalid_provider::RULE,
    state::state_provider_mismatch::RULE,
    state::state_provider_config_missing::RULE,
    state::state_only_provider::RULE,
    state::state_old_format::RULE,
    state::state_encoding::RULE,
    state::state_damaged::RULE,
    state::state_encrypted::RULE,
    state::state_too_new::RULE,
    state::state_locked::RULE,
    state::state_not_read::RULE,
    config::module_not_read::RULE,
    state::s3_digest_mismatch::RULE,
    lock::lock_invalid::RULE,
    lock::lock_merge_conflict::RULE,
    lock::lock_weak_hashes::RULE,
    lock::lock_platform_missing::RULE,
    lock::lock_platform_unknown::RULE,
    lock::lock_platform_unavailable::RULE,
    lock::lock_hash_mismatch::RULE,
    lock::lock_version_mismatch::RULE,
    lock::lock_entry_missing::RULE,
    lock::lock_entry_unused::RULE,
    lock::lock_file_missing::RULE,
    lock::lock_wrong_registry::RULE,
    config::constraint_invalid::RULE,
    config::constraint_conflict::RULE,
    config::required_version::RULE,
    config::version_drift::RULE,
    config::provider_source_missing::RULE,
    config::provider_duplicate_type::RULE,
    config::provider_archived::RULE,
    config::pin_root_unbounded::RULE,
    config::pin_module_capped::RULE,
    config::removed_provisioner::RULE,
    config::removed_syntax::RULE,
    config::removed_backend::RULE,
    config::cloudinit_double_encoding::RULE,
    plugin::plugin_not_executable::RULE,
    plugin::plugin_layout::RULE,
    plugin::plugin_not_installed::RULE,
    config::config_unreadable::RULE,
];

pub fn named(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id.0 == id)
}
