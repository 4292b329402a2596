//! Writes sources and constraints into a module's `required_providers`.
//!
//! The result is a set of edits that leaves the rest of each file as it is, and no two of which
//! overlap. New lines follow the file's line endings and indentation.

mod amend;
mod declaration;
mod place;
#[cfg(test)]
mod tests;

pub use self::declaration::Declaration;
pub use self::place::{SourceEdits, edits, file_for, is_possible};
