//! Rules about configuration: constraints, provider sources, and what a release has removed.
//!
//! Each public module is one rule. The others hold what several rules share, or one rule's fixes.

mod advice;
mod assume_role;
pub mod backend_changed;
pub mod backend_checksums;
pub mod backend_invalid;
pub mod backend_locking;
mod backend_uses;
mod block_argument;
pub mod cloudinit_double_encoding;
pub mod config_unreadable;
pub mod constraint_conflict;
pub mod constraint_invalid;
pub mod duplicate_declaration;
mod feature_uses;
mod imports;
mod lock_edits;
pub mod module_call_invalid;
pub mod module_not_read;
mod passed_providers;
pub mod pin_module_capped;
pub mod pin_root_unbounded;
pub mod pipeline_command;
pub mod provider_archived;
pub mod provider_duplicate_type;
pub mod provider_source_missing;
pub mod provider_too_old;
mod provider_version;
pub mod refactoring_invalid;
pub mod reference_undeclared;
pub mod removed_backend;
pub mod removed_block_destroys;
pub mod removed_provisioner;
pub mod removed_syntax;
pub mod rename_without_moved;
pub mod required_version;
mod s3_values;
pub mod sensitive_exposed;
mod sensitivity;
mod template_edits;
mod template_migration;
mod tofu_files;
pub mod unsupported_feature;
pub mod version_drift;
mod wording;
