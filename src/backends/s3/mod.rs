//! The S3 backend.

pub mod aws_cli;
pub mod journal;
pub mod location;
#[cfg_attr(not(feature = "s3"), path = "no_sdk.rs")]
mod sdk;
pub mod upload;

pub use self::sdk::{S3, was_interrupted};
