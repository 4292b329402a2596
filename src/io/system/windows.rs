//! File locks on Windows. `unix.rs` has the same functions and says what each is for; those about
//! owners and modes have nothing to do here.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::path::Path;
use std::process::Command;

pub const PLUGINS_USE_SOCKET_FILES: bool = false;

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

/// The standard library offers no file identity here, so size and time stand in for it.
pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    let named = fs::metadata(path)?;
    Ok(open.len() == named.len() && open.modified()? == named.modified()?)
}

pub fn has_other_names(_: &Metadata) -> bool {
    false
}

/// A new file inherits its folder's access list.
pub fn copy_owner(_: &File, _: &Metadata) {}

pub fn copy_access(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}

pub fn give_ordinary_access(_: &File) {}

pub fn is_executable(_: &Metadata) -> Option<bool> {
    None
}

pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub fn link_to_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(folder, link)
}

pub fn use_own_process_group(_: &mut Command) {}

pub fn kill_process_group(leader: u32) {
    let arguments = ["/T", "/F", "/PID", &leader.to_string()];
    let _ = Command::new("taskkill").args(arguments).output();
}

pub fn allow_more_open_files() -> u64 {
    u64::MAX
}

pub fn sync_folder(_: &Path) {}

/// A Windows console must be told to understand colour codes.
pub fn enable_colour() -> bool {
    colored::control::set_virtual_terminal(true).is_ok()
}
