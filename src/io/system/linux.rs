//! Unnamed files, open files and POSIX access control lists. `not_linux.rs` has the same functions.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{
    AtFlags, CWD, Mode, OFlags, XattrFlags, fgetxattr, fremovexattr, fsetxattr, linkat, open,
};
use rustix::io::Errno;

/// The extended attribute that holds a file's access control list.
const ACL: &str = "system.posix_acl_access";
/// No extended attribute is longer.
const LONGEST_ATTRIBUTE: usize = 64 << 10;

/// A private file in `folder` that has no name yet. It is None if the file system has no such
/// files, or if `/proc` is missing, without which it could never get a name.
pub fn create_unnamed(folder: &Path) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(open(folder, flags, Mode::RUSR | Mode::WUSR).ok()?);
    path_in_proc(&file).exists().then_some(file)
}

/// Gives an unnamed file a name that is free.
pub fn give_name(file: &File, path: &Path) -> io::Result<()> {
    let unnamed = path_in_proc(file);
    Ok(linkat(CWD, unnamed, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn path_in_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Whether another process has the file at this real path open, of those that this user may inspect.
pub fn is_open_elsewhere(path: &Path) -> bool {
    let (Ok(own), Ok(processes)) = (fs::read_link("/proc/self"), fs::read_dir("/proc")) else {
        return false;
    };

    processes
        .flatten()
        .filter(|entry| entry.file_name() != own && is_process(entry))
        .filter_map(|process| fs::read_dir(process.path().join("fd")).ok())
        .flatten()
        .flatten()
        .any(|handle| fs::read_link(handle.path()).is_ok_and(|target| target == path))
}

fn is_process(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().iter().all(u8::is_ascii_digit)
}

/// None if the mode says it all.
pub fn acl(file: &File) -> io::Result<Option<Vec<u8>>> {
    let mut list = vec![0; LONGEST_ATTRIBUTE];
    match fgetxattr(file, ACL, &mut list[..]) {
        Ok(length) => Ok(Some(list[..length].to_vec())),
        Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// None removes the list that a new file inherits from its folder.
pub fn set_acl(file: &File, list: Option<&[u8]>) -> io::Result<()> {
    match list {
        Some(list) => fsetxattr(file, ACL, list, XattrFlags::empty())?,
        None if acl(file)?.is_some() => fremovexattr(file, ACL)?,
        None => {}
    }
    Ok(())
}
