//! The exit status. Its numbers are released, so they must not change.

use std::process::ExitCode;

/// From the best to the worst, so that `max` combines two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean = 0,
    /// There are findings, or changes that were not written.
    Findings = 1,
    /// The job could not be done, or not all of it.
    Failed = 2,
}

impl Exit {
    /// Ends the process here. Returning would first free the model piece by piece, which for a large
    /// repository takes an eighth as long as the scan.
    pub fn now(self) -> ! {
        std::process::exit(self as i32)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
