//! Puts a plan into words and diffs, without showing a secret.
//!
//! A state's diff shows addresses only. A configuration's has no context lines, and masks every
//! literal that the change leaves alone.

mod conversion;
mod description;
mod plan;
mod state;
mod text;

pub use self::description::{Description, Hunk};
pub use self::plan::describe;
