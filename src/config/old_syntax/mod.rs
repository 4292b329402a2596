//! Finds the places where a file uses a feature that some release deprecated or removed.
//!
//! Every use is listed, whatever the target. `known::removals` says which release changed what, and
//! the rules put the two together.

mod calls;
mod destroy;
mod feature_use;
mod find;
mod generation;
mod rewrite;

pub use self::feature_use::FeatureUse;
pub use self::find::{accepts_map, find};
pub use self::generation::has_0_12_syntax;
