//! Rules about the dependency lock file, `.terraform.lock.hcl`.
//!
//! No rule here looks anything up. The loader has compared each entry with the sources of its
//! provider already, and `model::coverage` has decided which hashes may be added.

mod advice;
pub mod lock_entry_missing;
pub mod lock_entry_unused;
pub mod lock_file_misnamed;
pub mod lock_file_missing;
pub mod lock_hash_mismatch;
pub mod lock_invalid;
pub mod lock_merge_conflict;
pub mod lock_platform_missing;
pub mod lock_platform_unavailable;
pub mod lock_platform_unknown;
pub mod lock_version_mismatch;
pub mod lock_version_outdated;
pub mod lock_weak_hashes;
pub mod lock_wrong_registry;
