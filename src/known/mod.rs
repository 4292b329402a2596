//! Facts about providers and releases that are built into the program.
//!
//! They are tables, so that using them needs no network and a new release needs only new rows.

pub mod backends;
pub mod features;
pub mod identifiers;
pub mod migrations;
pub mod object_ids;
pub mod protocols;
pub mod providers;
pub mod sensitive;
pub mod successors;
