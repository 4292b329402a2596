//! A temporary folder that only this user can enter. It is deleted when it is dropped, and by Ctrl-C.

use std::io;
use std::path::{Path, PathBuf};

use super::interrupts::{self, before_any_exit};
use super::system;

/// The path of a socket may have 103 bytes on macOS, of which a provider takes up to 17.
const LONGEST_SOCKET_FOLDER: usize = 86;

pub struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    pub fn new() -> io::Result<Self> {
        interrupts::catch_signals();

        before_any_exit(|| {
            // The name is short, because providers put sockets below it.
            let created = tempfile::Builder::new()
                .prefix("tfdoctor-")
                .disable_cleanup(true)
                .make(system::create_private_folder)?;
            let path = dunce::canonicalize(created.path())?;
            interrupts::delete_on_exit(&path);
            Ok(Self(path))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether it can be the `TMPDIR` of a provider, which makes its socket there.
    pub fn has_room_for_sockets(&self) -> bool {
        self.0.as_os_str().len() <= LONGEST_SOCKET_FOLDER
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        before_any_exit(|| interrupts::remove_folder(&self.0));
        interrupts::forget_folder(&self.0);
    }
}
