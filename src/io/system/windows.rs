//! File locks, links and processes on Windows. `unix.rs` has the same functions and says what each is
//! for. Those about who may read a file are in `windows_access.rs`.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use reqwest::blocking::ClientBuilder;
use winapi_util::Handle;
use winapi_util::file::information;

const SHARING_VIOLATION: i32 = 32;
const RENAME_ATTEMPTS: usize = 20;
const RENAME_PAUSE: Duration = Duration::from_millis(50);

pub const HAS_LARGE_FIRST_STACK: bool = false;

pub const PLUGINS_USE_SOCKET_FILES: bool = false;

pub const REPLACES_OPEN_FILES: bool = false;

/// A file can be opened without sharing only if nobody has it open. That includes this process.
pub fn is_open_elsewhere(path: &Path) -> bool {
    let alone = File::options().read(true).share_mode(0).open(path);
    alone.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

/// `LockFileEx`, as in Terraform.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub fn is_locked(file: &File) -> bool {
    match file.try_lock_shared() {
        Ok(()) => {
            let _ = file.unlock();
            false
        }
        Err(error) => matches!(error, TryLockError::WouldBlock),
    }
}

pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let [open, named] = [
        information(file)?,
        information(Handle::from_path_any(path)?)?,
    ]
    .map(|found| (found.volume_serial_number(), found.file_index()));
    Ok(open == named)
}

/// Windows does not replace a file that is open. A virus scanner or an indexer soon lets go of it.
pub fn rename_over(new: &Path, old: &Path) -> io::Result<()> {
    for _ in 0..RENAME_ATTEMPTS {
        match fs::rename(new, old) {
            Err(error) if is_in_use(&error) => thread::sleep(RENAME_PAUSE),
            other => return other,
        }
    }
    Err(io::Error::other(
        "it was not replaced, because another program has it open or you may not delete it; close that and run it again",
    ))
}

fn is_in_use(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
}

pub fn has_other_names(path: &Path) -> bool {
    let found = Handle::from_path_any(path).and_then(information);
    found.is_ok_and(|found| found.number_of_links() > 1)
}

pub fn is_executable(_: &Metadata) -> Option<bool> {
    None
}

pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn link_to_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(folder, link)
}

pub fn use_own_process_group(_: &mut Command) {}

pub fn kill_process_group(leader: u32) {
    let arguments = ["/T", "/F", "/PID", &leader.to_string()];
    let _ = Command::new("taskkill").args(arguments).output();
}

pub fn through_socket_file(_: ClientBuilder, _: &Path) -> Option<ClientBuilder> {
    None
}

pub fn allow_more_open_files() -> u64 {
    u64::MAX
}

pub fn sync_folder(_: &Path) {}

/// A Windows console must be told to understand colour codes.
pub fn enable_colour() -> bool {
    colored::control::set_virtual_terminal(true).is_ok()
}
