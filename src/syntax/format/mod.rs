//! Lays out edited HCL as `terraform fmt` would.
//!
//! Only the spaces between tokens ever change. Line endings, comments and the literal text of
//! strings and heredocs stay as they are.

mod keep;
mod layout;
mod spacing;

pub use self::keep::{applies_to, keep_formatted};
