//! The requests to S3 and DynamoDB, through the official SDK.
//!
//! The SDK is asynchronous and the rest of the program is not, so each request blocks its own
//! thread. The runtime starts with the first request, so a local run never pays for it.

mod client;
mod credentials;
mod error;
mod identity;
mod items;
mod locks;
mod network;
mod object;
mod overwrite;
mod read;
mod roles;
mod route;
mod session;
mod versions;
mod write;

pub use self::locks::is_denied;
pub use self::session::Sdk;
