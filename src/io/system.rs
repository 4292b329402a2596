//! All that differs between Unix and Windows.

use std::env;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::value::release::Tool;

/// Where a tool looks for its own files, each list in order of preference.
pub struct Homes {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    pub mirrors: Vec<PathBuf>,
}

pub fn homes(tool: Tool) -> Homes {
    let home = if cfg!(windows) {
        dirs::config_dir()
    } else {
        env::home_dir()
    }
    .unwrap_or_default();
    let [terraform_file, tofu_file, folder] = if cfg!(windows) {
        ["terraform.rc", "tofu.rc", "terraform.d"]
    } else {
        [".terraformrc", ".tofurc", ".terraform.d"]
    }
    .map(|name| home.join(name));
    let mut homes = Homes {
        files: vec![terraform_file],
        mirrors: vec![folder.join("plugins")],
        folders: vec![folder],
    };
    if cfg!(windows) {
        homes
            .mirrors
            .push(home.join(r"HashiCorp\Terraform\plugins"));
    } else if cfg!(target_os = "macos") {
        homes.mirrors.extend(
            [&home, Path::new("/")]
                .map(|top| top.join("Library/Application Support/io.terraform/plugins")),
        );
    } else {
        let shared = env::var_os("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
        homes.mirrors.extend(
            dirs::data_dir()
                .into_iter()
                .chain(env::split_paths(&shared))
                .map(|data| data.join("terraform/plugins")),
        );
    }
    if tool == Tool::Tofu {
        let [config, data] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"]
            .map(|name| env::var_os(name).map(|top| Path::new(&top).join("opentofu")));
        homes.files.insert(0, tofu_file);
        homes
            .files
            .extend(config.iter().map(|config| config.join("tofurc")));
        homes.folders.extend(config);
        homes.mirrors.extend(data.map(|data| data.join("plugins")));
    }
    homes
}

/// Whether the terminal understands colour codes, which a Windows console must be told to.
pub fn enable_colour() -> bool {
    #[cfg(windows)]
    return colored::control::set_virtual_terminal(true).is_ok();
    #[cfg(not(windows))]
    true
}

pub use self::imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt, fchown};

    use rustix::fs::{FlockOperation, fcntl_lock};
    use rustix::io::Errno;
    use rustix::process::{Flock, FlockType, fcntl_getlk};

    use super::*;

    /// Takes the lock that Terraform takes, and says whether it was free. Terraform ignores `flock`,
    /// which `File::lock` uses. Closing any other handle to the file releases this lock.
    pub fn try_lock(file: &File) -> io::Result<bool> {
        match fcntl_lock(file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
            other => other.map(|()| true).map_err(io::Error::from),
        }
    }

    /// Whether another process holds the lock. It is not taken, so a scan never gets in Terraform's way.
    pub fn is_locked(file: &File) -> bool {
        fcntl_getlk(file, &Flock::from(FlockType::WriteLock)).is_ok_and(|holder| holder.is_some())
    }

    /// Whether `path` still leads to the open file.
    pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
        let (open, named) = (file.metadata()?, fs::metadata(path)?);
        Ok((open.dev(), open.ino()) == (named.dev(), named.ino()))
    }

    /// Spoils a file that was just replaced, unless it has another name. A Terraform that is waiting
    /// for the lock has it open already, and would otherwise apply into a file that no longer exists.
    pub fn retire(file: &File) -> io::Result<()> {
        if file.metadata()?.nlink() == 0 {
            file.write_all_at(b"replaced", 0)
        } else {
            Ok(())
        }
    }

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    /// Gives `file` the owner and group in `like`, or as much of that as this user may give.
    pub fn copy_owner(file: &File, like: &Metadata) {
        let _ = fchown(file, Some(like.uid()), Some(like.gid()))
            .or_else(|_| fchown(file, None, Some(like.gid())));
    }

    /// The mode of a new lock or configuration file.
    pub fn ordinary_permissions() -> Option<Permissions> {
        Some(Permissions::from_mode(0o644))
    }

    pub fn is_executable(metadata: &Metadata) -> Option<bool> {
        Some(metadata.mode() & 0o100 != 0)
    }

    /// Lets everyone who may read the file run it.
    pub fn make_executable(path: &Path) -> io::Result<()> {
        let mode = fs::metadata(path)?.mode();
        fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
    }

    pub fn create_private_folders(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
    }

    /// Makes renames in a folder durable. Some network file systems cannot, which is no failure.
    pub fn sync_folder(path: &Path) {
        let _ = File::open(path).and_then(|folder| folder.sync_all());
    }
}

#[cfg(not(unix))]
mod imp {
    use std::fs::{self, Permissions, TryLockError};

    use super::*;

    /// `LockFileEx`, as in Terraform.
    pub fn try_lock(file: &File) -> io::Result<bool> {
        match file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_locked(file: &File) -> bool {
        matches!(
            file.try_lock_shared().map(|()| file.unlock()),
            Err(TryLockError::WouldBlock)
        )
    }

    /// The standard library offers no file identity here, so size and time stand in for it.
    pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
        let (open, named) = (file.metadata()?, fs::metadata(path)?);
        Ok(open.len() == named.len() && open.modified()? == named.modified()?)
    }

    /// Terraform opens a state so that it cannot be replaced meanwhile, so no one is left with the old file.
    pub fn retire(_: &File) -> io::Result<()> {
        Ok(())
    }

    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    /// A new file inherits its folder's access list.
    pub fn copy_owner(_: &File, _: &Metadata) {}

    pub fn ordinary_permissions() -> Option<Permissions> {
        None
    }

    pub fn is_executable(_: &Metadata) -> Option<bool> {
        None
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn create_private_folders(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    pub fn sync_folder(_: &Path) {}
}
