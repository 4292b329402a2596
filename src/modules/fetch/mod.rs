//! Fetches remote modules from registries, git repositories, web servers and buckets, into the module cache.
//!
//! The scanned code chooses what is fetched, and it may be a stranger's pull request. So `guard.rs`
//! judges every address before it is used, every transfer is bounded in size and time, and nothing
//! is unpacked onto the disk. An error is a clause for the report, and never holds a credential.

mod archive;
mod bucket;
mod download;
mod git;
mod git_command;
mod guard;
mod keep;
mod packages;
mod registry;
mod store;
mod versions;

pub use self::bucket::Buckets;
pub use self::guard::{ModuleHosts, Writer};
pub use self::packages::{FetchOptions, Fetched, Packages};
pub use self::versions::{Freshness, NewerVersion, NewerVersions, may_name_a_version};
