//! The `http` backend, with which GitLab keeps states.
//!
//! It has no workspaces and no conditional write, so nothing but its lock keeps a write safe. The
//! protocol has no way to see a lock without asking for it.

mod backend;
mod gitlab;
mod object;
mod settings;

pub use self::backend::HttpBackend;

/// The label of the `backend` block.
pub const NAME: &str = "http";
