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

/// Only `lsof` can tell here. macOS always has it.
#[cfg(unix)]
pub fn is_open_elsewhere(path: &Path) -> bool {
    let listed = std::process::Command::new("lsof")
        .args(["-t", "--"])
        .arg(path)
        .output();

    let own = std::process::id().to_string();
    listed.is_ok_and(|listed| {
        let ids = String::from_utf8_lossy(&listed.stdout);
        ids.lines().any(|id| id != own)
    })
}

#[cfg(unix)]
pub fn acl(_: &File) -> io::Result<Option<Vec<u8>>> {
    Ok(None)
}

#[cfg(unix)]
pub fn set_acl(_: &File, _: Option<&[u8]>) -> io::Result<()> {
    Ok(())
}
