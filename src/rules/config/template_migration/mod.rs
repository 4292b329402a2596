//! Works out the fix that takes roots off the archived template provider.
//!
//! It goes in three steps. `members` decides which blocks are rewritten, and `leaving` which roots
//! then need the provider no longer. `steps` turns that into one fix for each group of roots that
//! share a file, since a state or a lock file that is left behind can stop `init -lockfile=readonly`.

mod exposure;
mod leaving;
mod members;
mod outcome;
mod steps;

pub use self::members::RULE_ID;
pub use self::outcome::{RootOutcome, work_out};
