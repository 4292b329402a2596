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
#[cfg(windows)]
mod windows_access;

pub use self::homes::homes;
#[cfg(unix)]
pub use self::linux::is_open_elsewhere;
pub use self::linux::{create_unnamed, give_name};
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::{windows::*, windows_access::*};
