//! Tells, without opening or changing anything, whether a file could be replaced.

use std::path::Path;

/// A file is replaced by renaming a new one over it, so its folder must be writable too. A file
/// that does not exist needs only that.
pub fn is_replaceable(path: &Path) -> bool {
    is_writable(path) && path.parent().is_none_or(is_writable)
}

/// Something with no write bit is read-only even for root, since someone meant it to be.
#[cfg(unix)]
fn is_writable(path: &Path) -> bool {
    use rustix::fs::{Access, access};

    let Ok(metadata) = path.metadata() else {
        return true;
    };
    !metadata.permissions().readonly() && access(path, Access::WRITE_OK).is_ok()
}

/// On a folder, Windows uses the read-only attribute for something else.
#[cfg(not(unix))]
fn is_writable(path: &Path) -> bool {
    !path
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().readonly())
}
