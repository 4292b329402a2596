//! `.terraform.lock.hcl`: parsing it into entries and problems, and changing it by byte-range
//! edits.
//!
//! Nothing here touches the disk. A file is never formatted afresh, so what a change does not
//! concern stays as it was.

pub mod change;
mod conflict;
mod edits;
mod file;
mod parse;
mod reader;
mod render;

pub use self::file::{LockEntry, LockFile, LockProblem};
pub use self::parse::{parse, resembles};
pub use self::render::block;
