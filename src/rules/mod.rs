//! The rules: each is data and a pure function over the model, in a file named after its id.
//! `explain`, the rule reference and SARIF help are all made from this table.

pub mod advice;
pub mod ignore;
mod run;

mod cloudinit_double_encoding;
mod config_unreadable;
mod constraint_conflict;
mod constraint_invalid;
mod lock_entry_missing;
mod lock_entry_unused;
mod lock_file_missing;
mod lock_hash_mismatch;
mod lock_invalid;
mod lock_merge_conflict;
mod lock_platform_missing;
mod lock_platform_unavailable;
mod lock_platform_unknown;
mod lock_version_mismatch;
mod lock_weak_hashes;
mod lock_wrong_registry;
mod module_not_read;
mod pin_module_capped;
mod pin_root_unbounded;
mod plugin_layout;
mod plugin_not_executable;
mod plugin_not_installed;
mod provider_archived;
mod provider_duplicate_type;
mod provider_source_missing;
mod removed_backend;
mod removed_provisioner;
mod removed_syntax;
mod required_version;
mod s3_digest_mismatch;
mod state_damaged;
mod state_encoding;
mod state_encrypted;
mod state_invalid_provider;
mod state_legacy_provider;
mod state_locked;
mod state_not_read;
mod state_old_format;
mod state_only_provider;
mod state_provider_config_missing;
mod state_provider_mismatch;
mod state_too_new;
mod version_drift;

pub use self::run::run;
use crate::config::module::Module;
use crate::model::Model;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Policy;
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
    check: Check,
}

/// What a rule looks at. A cause that several roots share is merged into one finding.
enum Check {
    State(fn(&Cx, &StateFile) -> Vec<Finding>),
    Lock(fn(&Cx, &Lock) -> Vec<Finding>),
    Root(fn(&Cx, &Root) -> Vec<Finding>),
    Module(fn(&Cx, &Module, &Release) -> Vec<Finding>),
    /// Looks at each root, and then makes one finding of all that it found.
    Once(fn(&Cx, &Root) -> Vec<Finding>, fn(&Cx, Vec<Finding>) -> Finding),
}

pub struct Cx<'a> {
    pub model: &'a Model,
    pub policy: &'a Policy,
}

impl Cx<'_> {
    /// A state with no root is OpenTofu's if any of its addresses is.
    pub fn release_of(&self, file: &StateFile) -> Release {
        self.model.root(file.root).map_or_else(
            || {
                let mut fields = file.fields();
                let is_tofus = fields
                    .any(|(_, field)| field.reference().and_then(|found| found.host()) == Some(Tool::Tofu.registry()));
                self.policy.release(if is_tofus { Tool::Tofu } else { Tool::Terraform })
            },
            |root| root.release.clone(),
        )
    }
}

pub const RULES: &[Rule] = &[
    state_legacy_provider::RULE,
    state_invalid_provider::RULE,
    state_provider_mismatch::RULE,
    state_provider_config_missing::RULE,
    state_only_provider::RULE,
    state_old_format::RULE,
    state_encoding::RULE,
    state_damaged::RULE,
    state_encrypted::RULE,
    state_too_new::RULE,
    state_locked::RULE,
    state_not_read::RULE,
    module_not_read::RULE,
    s3_digest_mismatch::RULE,
    lock_invalid::RULE,
    lock_merge_conflict::RULE,
    lock_weak_hashes::RULE,
    lock_platform_missing::RULE,
    lock_platform_unknown::RULE,
    lock_platform_unavailable::RULE,
    lock_hash_mismatch::RULE,
    lock_version_mismatch::RULE,
    lock_entry_missing::RULE,
    lock_entry_unused::RULE,
    lock_file_missing::RULE,
    lock_wrong_registry::RULE,
    constraint_invalid::RULE,
    constraint_conflict::RULE,
    required_version::RULE,
    version_drift::RULE,
    provider_source_missing::RULE,
    provider_duplicate_type::RULE,
    provider_archived::RULE,
    pin_root_unbounded::RULE,
    pin_module_capped::RULE,
    removed_provisioner::RULE,
    removed_syntax::RULE,
    removed_backend::RULE,
    cloudinit_double_encoding::RULE,
    plugin_not_executable::RULE,
    plugin_layout::RULE,
    plugin_not_installed::RULE,
    config_unreadable::RULE,
];

pub fn named(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id.0 == id)
}
