//! Rules about states: their provider addresses, their format and the place where they are stored.
//!
//! `advice`, `commands`, `grouping`, `new_address`, `provider_move`, `sources` and `unbounded` hold
//! what several rules share. Each other file is one rule.

mod advice;
pub mod commands;
mod grouping;
mod new_address;
mod orphans;
pub mod provider_move;
pub mod s3_digest_mismatch;
pub mod sources;
pub mod state_damaged;
pub mod state_encoding;
pub mod state_encrypted;
pub mod state_invalid_provider;
pub mod state_legacy_provider;
pub mod state_locked;
pub mod state_not_read;
pub mod state_old_format;
pub mod state_only_provider;
pub mod state_provider_config_missing;
pub mod state_provider_mismatch;
pub mod state_too_new;
pub mod unbounded;
