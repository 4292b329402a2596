//! The `remote` backend and the `cloud` block: workspaces in HCP Terraform or Terraform Enterprise.
//!
//! A write adds a version of the state, and the earlier ones stay. No workspace is ever created.

mod api;
mod backend;
mod object;
mod settings;
mod state_version;

pub use self::backend::HcpBackend;
pub use self::settings::NAMES;
