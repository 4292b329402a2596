//! Finds out which versions of a provider exist, what the hashes of their packages are, and their schemas.
//!
//! The answers come from filesystem mirrors, network mirrors, registries and the hash cache, and
//! [`ProviderLookup`] is the way in. Every question is asked once in a run, and no connection is
//! opened unless the user asked for one. This module only gathers what each source shows;
//! `model::coverage` decides what to trust.

mod cache_names;
mod collect;
mod fetcher;
mod folder_hashes;
mod folder_index;
mod lookup;
mod network_mirror;
mod options;
mod package;
mod query;
mod registry;
mod schema_lookup;
mod schemas;
mod unpacked;

pub use self::lookup::ProviderLookup;
pub use self::options::{LookupOptions, Mirror};
pub use self::query::{HashQuery, RootFolders};
pub use self::schema_lookup::Asker;
pub use self::schemas::SchemaResult;
