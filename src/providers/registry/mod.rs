//! A client for Terraform's provider registry protocol.
//!
//! A registry publishes a signed SHA256SUMS file for each release. No package is accepted unless
//! that file has its checksum, and neither is cached until it has been verified.

mod client;
mod documents;
mod request;
mod signature;

pub use self::client::RegistryClient;
pub use self::request::RegistryRequest;
