//! Finds the folders whose verdict a change can affect, without parsing those that it cannot.
//!
//! A folder is affected directly by its own files, and by the files that it names or inherits. It is
//! also affected through every affected folder that it may call. Where there is a doubt, it is.

mod direct;
mod graph;
mod uses;

pub use self::graph::Affected;
