//! The S3 backend: states in a bucket, with their locks and digests in DynamoDB or beside them.
//!
//! Only `sdk/` uses the network. The rest works out places and prints commands, and so also works
//! in a build without the `s3` feature.

mod access;
mod arguments;
mod aws_cli;
mod backend;
mod journal;
mod location;
#[cfg_attr(not(feature = "s3"), path = "no_sdk.rs")]
mod sdk;
mod upload;

pub use self::aws_cli::put_digest_command;
pub use self::backend::{S3Backend, S3Flags};
pub use self::location::{NAME, S3Location, SCHEME, parse_url};
