//! Facts about providers and releases that are built into the program.

pub mod providers;
pub mod removals;
