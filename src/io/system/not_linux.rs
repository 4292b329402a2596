//! Takes the place of `linux.rs` on systems that have neither unnamed files nor POSIX access control
//! lists in extended attributes.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

pub fn create_unnamed(_: &Path) -> Option<File> {
    None
}

pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// There is no way to tell here.
pub fn may_be_open_elsewhere(_: &Path) -> bool {
    true
}

#[cfg(unix)]
pub fn acl(_: &File) -> io::Result<Option<Vec<u8>>> {
    Ok(None)
}

#[cfg(unix)]
pub fn set_acl(_: &File, _: Option<&[u8]>) -> io::Result<()> {
    Ok(())
}
