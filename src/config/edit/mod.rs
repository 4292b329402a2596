//! Changes to configuration that rules share. Each keeps the comments, and gives edits or a reason.

mod blocks;
mod lists;
mod members;
mod parsed_file;

pub use self::blocks::{Takes, block_to_object, blocks_to_value};
pub use self::lists::list_to_blocks;
pub use self::members::{remove, rename};
pub use self::parsed_file::{IS_JSON, ParsedFile, Refusal};
