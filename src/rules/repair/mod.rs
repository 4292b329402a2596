//! Rules about what an earlier run of `fix` has left.

pub mod repair_unfinished;
