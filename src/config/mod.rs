//! Reads what the files of a configuration say, as far as the rules need to know it.
//!
//! Nothing here touches the disk or the network. The loader hands in the text of a file and gets
//! back facts, each with the span at which it was written. The syntax tree of a configuration file
//! is dropped as soon as the file has been read, because a scan may cover many thousands of them.
//!
//! [`file`] and [`module`] hold what every scan needs, such as providers and module calls. A rule
//! that asks about other blocks, or about references, queries the module's [`index`].

pub mod backend;
pub mod backend_pointer;
mod block_address;
pub mod blocks;
mod computed_calls;
pub mod declarations;
pub mod declare;
pub mod edit;
pub mod features;
pub mod file;
pub mod index;
pub mod mentions;
pub mod module;
pub mod named_paths;
pub mod names;
pub mod outline;
pub mod pins;
pub mod pipeline;
pub mod reads;
pub mod refactoring;
pub mod renames;
pub mod shape;
pub mod template_provider;
pub mod terragrunt;
pub mod unreadable;
pub mod untraced;
pub mod variable_file;
mod walk;
