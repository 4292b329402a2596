//! `--verify`: runs the real binary on a private copy of each root, and records what it says.
//!
//! The binary never works in the repository, and its backend is always a local one inside the copy.
//! Nothing that it prints leaves this folder unless it has passed through `summary.rs`, or the user
//! asked for details. The rules turn the results into findings.

mod binary;
mod blame;
mod cases;
mod causes;
mod diagnostics;
mod file_copy;
mod init;
mod installed_modules;
mod mentions;
mod options;
mod places;
mod plan;
mod provider_blocks;
mod providers;
mod root_run;
mod runner;
mod scratch;
mod summary;
mod unit;
mod variables;
mod verifier;
mod working_copy;

pub use self::binary::Binary;
pub use self::options::VerifyOptions;
pub use self::verifier::Verifier;
