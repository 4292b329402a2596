//! Gets a provider's schema: from the cache, or else by asking its program over the plugin protocol.
//!
//! This is the only place that starts a provider. No other call than those for schemas is made.

mod compact;
mod messages;
mod plugin;
mod store;

pub use self::store::{SchemaResult, SchemaStore, Stamp};
