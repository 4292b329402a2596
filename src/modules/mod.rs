//! Finds the folder that holds a called module.
//!
//! Each way of finding one is a `ModuleResolver` in a file of its own, and `table.rs` says which is
//! asked for which kind of source. Nothing here writes into a root.

mod installed;
mod local;
mod manifest;
mod resolver;
mod source;
mod table;

pub use self::manifest::{Manifest, holds_installed_modules};
pub use self::resolver::{ModuleDir, ModuleRequest, NotResolved};
pub use self::source::ModuleSource;
pub use self::table::resolve;
