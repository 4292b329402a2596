//! The index of a module: its top-level blocks by address, and the references between them.
//!
//! A rule gets it from `Module::index`. A new question about a configuration should become a query
//! of this index, not a new field of `ConfigFile`.
//!
//! A file is indexed when the first query reaches it, by parsing its text again. A scan therefore
//! pays nothing for the files that no rule asks about, and keeps no syntax tree. In return, a rule
//! that runs on every module must make a cheap test before it queries. It can look for a resource
//! type in `Module::resources`, or narrow the index with [`ModuleIndex::of_files_mentioning`].

mod block;
mod collect;
mod flow;
mod query;
mod reference;

pub use self::block::{IndexedArgument, IndexedBlock};
pub use self::flow::{Flow, FlowReference};
pub use self::query::{FileIndex, ModuleIndex};
pub use self::reference::Reference;
pub use super::block_address::BlockAddress;
pub use super::walk::Usage;
