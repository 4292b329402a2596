//! The `gcs` backend: states in a Google Cloud Storage bucket, each with a lock object beside it.
//!
//! Only the finding of credentials needs Google's library, and so the `gcs` feature.

mod backend;
mod bucket;
mod object;
mod settings;
#[cfg_attr(not(feature = "gcs"), path = "no_sign_in.rs")]
mod sign_in;

pub use self::backend::GcsBackend;
pub use self::settings::{NAME, SCHEME};
