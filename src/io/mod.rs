//! The edges of the program: files, git, HTTP, signals and the operating system.
//!
//! Nothing here knows about rules or backends. Errors name a cause and a next step, and leave it to
//! the caller to add the path.

pub mod access;
pub mod atomic;
pub mod backup;
pub mod backup_folder;
pub mod cache;
pub mod disk;
pub mod files;
pub mod git;
pub mod git_changes;
pub mod git_history;
pub mod http;
pub mod interrupts;
pub mod links;
pub mod naming;
pub mod pool;
pub mod process;
pub mod progress;
pub mod staged;
pub mod system;
pub mod temporary;
pub mod timeouts;
