//! Finds the folder of a called module.

pub mod manifest;
