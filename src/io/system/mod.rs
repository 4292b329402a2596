//! All that differs between Unix and Windows. No other module tests for the operating system's API.

mod homes;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use self::homes::homes;
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;
