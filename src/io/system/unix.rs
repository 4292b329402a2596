//! File locks, owners, modes and processes on Linux and macOS. `windows.rs` has the same functions.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use reqwest::blocking::ClientBuilder;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, Resource, Signal, fcntl_getlk, getrlimit, setrlimit};

use super::linux::{acl, set_acl};

/// The most open files that macOS grants, although it reports no limit.
const OPEN_FILES_ON_MACOS: u64 = 10_240;

/// Whether the first thread has the usual stack of 8 MiB.
pub const HAS_LARGE_FIRST_STACK: bool = true;

/// Whether Terraform talks to its providers through socket files, and not through a TCP port.
pub const PLUGINS_USE_SOCKET_FILES: bool = true;

/// Whether a file can be replaced while we have it open, and so under its lock.
pub const REPLACES_OPEN_FILES: bool = true;

/// Takes the lock that Terraform takes, and says whether it was free. Terraform ignores `flock`,
/// which `File::lock` uses. Closing any other handle to the file releases this lock.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match fcntl_lock(file, FlockOperation::NonBlockingLockExclusive) {
        Ok(()) => Ok(true),
        Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Whether another process holds the lock. It is not taken, so a scan never gets in Terraform's way.
pub fn is_locked(file: &File) -> bool {
    fcntl_getlk(file, &Flock::from(FlockType::WriteLock)).is_ok_and(|holder| holder.is_some())
}

/// Whether `path` still leads to the open file.
pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    let named = fs::metadata(path)?;
    Ok((open.dev(), open.ino()) == (named.dev(), named.ino()))
}

/// Puts the file `new` in the place of `old`, in one step.
pub fn rename_over(new: &Path, old: &Path) -> io::Result<()> {
    fs::rename(new, old)
}

/// Whether the file has more than one hard link. It is not opened, so a lock on it stays.
pub fn has_other_names(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.nlink() > 1)
}

/// Gives `file` the owner and group in `like`, or as much of that as this user may give.
pub fn copy_owner(file: &File, like: &Metadata) {
    if fchown(file, Some(like.uid()), Some(like.gid())).is_err() {
        let _ = fchown(file, None, Some(like.gid()));
    }
}

/// Gives `file` the owner, group, mode and access control list of the file that it is to replace.
/// The owner alone may stay this user, who can write to that file anyway.
pub fn copy_access(file: &File, like: &File) -> io::Result<()> {
    let metadata = like.metadata()?;
    let list = acl(like)?;
    copy_owner(file, &metadata);

    let group_matters = list.is_some() || (metadata.mode() >> 3) & 0o7 != metadata.mode() & 0o7;
    if group_matters && file.metadata()?.gid() != metadata.gid() {
        return Err(io::Error::other(
            "you are not in its group; run fix as a member, or change the file's group",
        ));
    }

    // A file system without modes refuses this, and loses nothing by it.
    let _ = file.set_permissions(metadata.permissions());
    set_acl(file, list.as_deref())
}

/// Gives `file` the mode of a new lock or configuration file.
pub fn give_ordinary_access(file: &File) {
    let _ = file.set_permissions(Permissions::from_mode(0o644));
}

/// Whether its owner may run the file. It is None on a system that has no such bit.
pub fn is_executable(metadata: &Metadata) -> Option<bool> {
    Some(metadata.mode() & 0o100 != 0)
}

/// Lets everyone who may read the file run it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    let execute_where_readable = (mode & 0o444) >> 2;
    fs::set_permissions(path, Permissions::from_mode(mode | execute_where_readable))
}

/// Creates a folder, and any missing ones above it, that only this user can enter.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
}

/// Creates one new folder that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).create(path)
}

/// Lets only its owner enter a folder that is already there.
pub fn make_folder_private(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.mode() & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// Creates the folder for a file that is about to be renamed into the folder above.
pub fn create_staging_folder(path: &Path) -> io::Result<()> {
    create_private_folder(path)
}

/// Creates a new file that only this user can read.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

/// Makes `link` a symbolic link to a folder.
pub fn link_to_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(folder, link)
}

/// Makes a program the leader of a new process group, which then has the program's id.
pub fn use_own_process_group(command: &mut Command) {
    command.process_group(0);
}

/// Ends such a program and all that it has started.
pub fn kill_process_group(leader: u32) {
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
    }
}

/// Makes a client send every request through a socket file.
pub fn through_socket_file(client: ClientBuilder, socket: &Path) -> Option<ClientBuilder> {
    Some(client.unix_socket(socket))
}

/// Raises the limit on open files as far as this user may, and returns it.
pub fn allow_more_open_files() -> u64 {
    let mut limit = getrlimit(Resource::Nofile);
    let most = limit.maximum.unwrap_or(OPEN_FILES_ON_MACOS);
    limit.current = limit.current.map(|current| current.max(most));
    let _ = setrlimit(Resource::Nofile, limit);
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Makes renames in a folder durable. Some network file systems cannot, which is no failure.
pub fn sync_folder(path: &Path) {
    if let Ok(folder) = File::open(path) {
        let _ = folder.sync_all();
    }
}

/// Whether the terminal understands colour codes.
pub fn enable_colour() -> bool {
    true
}
