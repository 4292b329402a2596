//! Bytes that are on the disk but do not have their name yet.
//!
//! Where the system allows it, they lie in a file with no name, which vanishes however the process
//! ends. A temporary file that does need a name lies in a folder that git ignores.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{interrupts, system};

/// As a folder's `.gitignore`, this hides the whole folder from git, with that file itself.
pub const IGNORE_EVERYTHING: &str = "*\n";

const STAGING_PREFIX: &str = ".terraform-doctor-";
const STAGING_SUFFIX: &str = ".tmp";
const STAGED_FILE: &str = "staged";

/// A file that only its owner can read. It is deleted unless it is given a name.
pub struct Staged {
    file: File,
    /// None while the file has no name at all.
    folder: Option<TemporaryFolder>,
}

impl Staged {
    /// Writes the bytes to the file system that holds `path`.
    pub fn beside(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        Self::inside(folder_of(path), bytes)
    }

    pub fn inside(folder: &Path, bytes: &[u8]) -> io::Result<Self> {
        let mut staged = match system::create_unnamed(folder) {
            Some(file) => Self { file, folder: None },
            None => Self::named_inside(folder)?,
        };
        staged.file.write_all(bytes)?;
        Ok(staged)
    }

    fn named_inside(parent: &Path) -> io::Result<Self> {
        interrupts::uninterrupted(|| {
            let folder = TemporaryFolder::inside(parent)?;
            Ok(Self {
                file: system::create_private_file(&folder.file())?,
                folder: Some(folder),
            })
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Waits until the bytes are on the disk. It must come before the file gets its name.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    /// Takes a name that is free. After `AlreadyExists`, another can be tried.
    pub fn create_at(&self, path: &Path) -> io::Result<()> {
        match &self.folder {
            None => system::give_name(&self.file, path)?,
            Some(folder) => {
                let mut temporary = TempPath::try_from_path(folder.file())?;
                temporary.disable_cleanup(true);
                temporary.persist_noclobber(path)?;
            }
        }
        system::sync_folder(folder_of(path));
        Ok(())
    }

    /// Takes the place of the file at `path` in one step.
    pub fn replace(&self, path: &Path) -> io::Result<()> {
        self.replace_by(path, system::rename_over)
    }

    /// The same, but it does not wait for a program that keeps the file from being replaced, since that
    /// may be writing to it.
    pub fn replace_at_once(&self, path: &Path) -> io::Result<()> {
        self.replace_by(path, |new, old| fs::rename(new, old))
    }

    fn replace_by(
        &self,
        path: &Path,
        rename: fn(&Path, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        interrupts::uninterrupted(|| match &self.folder {
            Some(folder) => rename(&folder.file(), path),
            // Only a rename replaces a file, and only a file with a name can be renamed.
            None => {
                let folder = TemporaryFolder::inside(folder_of(path))?;
                system::give_name(&self.file, &folder.file())?;
                rename(&folder.file(), path)
            }
        })?;
        system::sync_folder(folder_of(path));
        Ok(())
    }
}

/// The place of one temporary file. It is deleted when this is dropped, or by a forced exit.
struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    fn inside(parent: &Path) -> io::Result<Self> {
        let created = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .suffix(STAGING_SUFFIX)
            .disable_cleanup(true)
            .make_in(parent, system::create_staging_folder)?;
        let folder = Self(created.path().to_owned());
        interrupts::delete_on_exit(&folder.0);

        fs::write(folder.0.join(".gitignore"), IGNORE_EVERYTHING)?;
        Ok(folder)
    }

    fn file(&self) -> PathBuf {
        self.0.join(STAGED_FILE)
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        remove_staging_folder(&self.0);
        interrupts::forget_folder(&self.0);
    }
}

/// Whether it is the name of a folder for one temporary file, which a kill can leave behind.
pub fn is_staging_folder(name: &str) -> bool {
    name.starts_with(STAGING_PREFIX) && name.ends_with(STAGING_SUFFIX)
}

/// A folder that holds anything but our two files stays.
pub fn remove_staging_folder(folder: &Path) {
    if folder.is_symlink() {
        return;
    }

    // The file goes first, so that it is never there without the `.gitignore`.
    let _ = fs::remove_file(folder.join(STAGED_FILE));
    let _ = fs::remove_file(folder.join(".gitignore"));
    let _ = fs::remove_dir(folder);
}

pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As on a system that has no unnamed files.
    fn named(path: &Path, text: &str) -> Staged {
        let mut staged = Staged::named_inside(folder_of(path)).unwrap();
        staged.file.write_all(text.as_bytes()).unwrap();
        staged
    }

    #[test]
    fn a_named_file_is_hidden_from_git_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let staged = named(&folder.path().join("a"), "secret");

        let rules = staged.folder.as_ref().unwrap().0.join(".gitignore");
        assert_eq!(fs::read_to_string(rules).unwrap(), "*\n");

        drop(staged);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_name_that_is_taken_is_overwritten_only_on_purpose() {
        let folder = tempfile::tempdir().unwrap();
        let taken = folder.path().join("taken");
        let free = folder.path().join("free");
        fs::write(&taken, "old").unwrap();

        for staged in [
            named(&taken, "new"),
            Staged::beside(&taken, b"new").unwrap(),
        ] {
            let refused = staged.create_at(&taken).unwrap_err();
            assert_eq!(refused.kind(), io::ErrorKind::AlreadyExists);

            staged.create_at(&free).unwrap();
            assert_eq!(fs::read_to_string(&free).unwrap(), "new");
            fs::remove_file(&free).unwrap();
        }

        named(&taken, "newer").replace(&taken).unwrap();
        assert_eq!(fs::read_to_string(&taken).unwrap(), "newer");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
