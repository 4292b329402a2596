//! Rules that need a provider's schema, or are about the version that `--upgrade` names.
//!
//! Each public module is one rule. The others hold the words and the repairs of `provider-schema`.

mod indirect_reads;
mod migrate;
pub mod provider_schema;
pub mod provider_upgrade;
mod repairs;
mod reshape;
pub mod schema_not_read;
pub mod state_schema;
mod wording;
