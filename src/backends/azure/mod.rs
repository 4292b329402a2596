//! The `azurerm` backend: states as blobs in a storage account, each locked by a lease on itself.
//!
//! No library signs in to Azure in all the ways that Terraform does, so `entra.rs` has those requests.

mod account;
mod az_cli;
mod backend;
mod blob;
mod certificate;
mod cloud;
mod container;
mod entra;
mod identity;
mod settings;
mod shared_key;
mod versions;

pub use self::backend::AzureBackend;
pub use self::settings::{NAME, SCHEME};
