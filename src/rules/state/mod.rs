//! Rules about states: their provider addresses, their format and the place where they are stored.
//!
//! Each file whose name is a rule's id is that rule. The others hold what several rules share.

pub mod advice;
pub mod commands;
mod conversion;
mod flat_entries;
mod grouping;
mod legacy_entries;
mod losses;
mod moved_blocks;
mod new_address;
mod output_types;
pub mod provider_move;
pub mod remote_state_broken;
pub mod s3_digest_mismatch;
pub mod sources;
pub mod state_damaged;
pub mod state_destroy_prevented;
pub mod state_encoding;
pub mod state_encrypted;
pub mod state_flat_attributes;
pub mod state_invalid_provider;
pub mod state_legacy_provider;
pub mod state_locked;
pub mod state_missing;
pub mod state_not_read;
pub mod state_object_shared;
pub mod state_old_format;
pub mod state_only_provider;
pub mod state_orphan;
pub mod state_provider_config_missing;
pub mod state_provider_mismatch;
pub mod state_shared;
pub mod state_too_new;
pub mod state_unpushed;
pub mod state_would_destroy;
pub mod unbounded;
