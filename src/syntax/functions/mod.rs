//! Terraform's pure functions, as far as settings, counts and names commonly use them.
//!
//! An unknown argument gives an unknown result with the same reason, so that a report can name what
//! stood in the way. A result that can be far larger than its arguments is measured before it is made.

mod call;
mod collections;
mod encoding;
mod numbers;
mod table;
mod text;

pub use self::collections::merge_deep;
pub use self::encoding::to_json;
pub use self::table::call;
