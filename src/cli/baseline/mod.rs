//! Baselines, which record the findings that a team has accepted for now.
//!
//! An entry holds no line number and no wording, so it outlasts moved lines and new releases.

mod file;
mod key;
mod matching;
mod run;
mod unused;

pub use self::run::BaselineRun;
