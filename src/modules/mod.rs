//! Finds the folder that holds a called module.
//!
//! Each way of finding one is a `ModuleResolver` in a file of its own, and `table.rs` says which is
//! asked for which kind of source. Nothing here writes into a root.

mod fetch;
mod fetched;
mod installed;
mod local;
mod manifest;
mod resolver;
mod source;
mod table;

pub use self::fetch::{
    Buckets, FetchOptions, Freshness, ModuleHosts, NewerVersion, NewerVersions, Packages, Writer,
};
pub use self::fetched::Fetch;
pub use self::manifest::{Manifest, holds_installed_modules};
pub use self::resolver::{ModuleDir, ModuleRequest, NotResolved};
pub use self::source::{ModuleSource, address_of};
pub use self::table::resolve;
