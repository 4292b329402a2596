//! Rules about configuration: constraints, provider sources, and what a release has removed.
//!
//! `advice` holds what several of them share, and `assume_role` makes one of the fixes of
//! `removed_backend`. Every other file is one rule.

mod advice;
mod assume_role;
mod block_argument;
pub mod cloudinit_double_encoding;
pub mod config_unreadable;
pub mod constraint_conflict;
pub mod constraint_invalid;
pub mod module_not_read;
pub mod pin_module_capped;
pub mod pin_root_unbounded;
pub mod provider_archived;
pub mod provider_duplicate_type;
pub mod provider_source_missing;
mod provider_version;
pub mod removed_backend;
pub mod removed_provisioner;
pub mod removed_syntax;
pub mod required_version;
pub mod version_drift;
