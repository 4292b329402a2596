//! The one walk through expressions. It tells an [`Observer`] of each reference and call, and where it stands.
//!
//! They come in the order of the file, each reference before those in its own indexes. The variable of
//! a loop or of a `dynamic` block is no reference.

mod json_templates;
mod observer;
mod walker;

pub use self::observer::{FoundReference, Observer, Place, Usage};
pub use self::walker::{iterator_of, walk_body, walk_template, walk_value};
