//! The table of all rules. `explain`, the rule reference and SARIF help are made from it, in this order.

use super::rule::Rule;
use super::{config, lock, plugin, state};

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
