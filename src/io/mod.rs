//! The edges of the program: files, git, the terminal and the operating system.

pub mod files;
pub mod git;
pub mod progress;
pub mod system;
