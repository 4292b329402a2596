//! All that differs between Unix and Windows. No other module tests for the operating system's API.

mod homes;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
#[path = "not_linux.rs"]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use self::homes::homes;
pub use self::linux::{create_unnamed, give_name, may_be_open_elsewhere};
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;
