//! Reading files under a limit, and replacing them so that a crash leaves the whole old file or
//! the whole new one.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::NamedTempFile;

use crate::io::system;
use crate::value::limits::{TEXT_BYTES, too_large};
use crate::value::path::FilePath;
use crate::value::path::slashed;

pub const CHANGED: &str = "it changed after it was read, so nothing was written; run fix again";

/// An I/O error in words that suggest the next step.
pub fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("no such file or folder; check the path"),
        ErrorKind::PermissionDenied => {
            anyhow!("permission denied; check the owner and mode of the file and its folder")
        }
        ErrorKind::ReadOnlyFilesystem => anyhow!("the file system is read-only"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            anyhow!("the disk is full; a repair needs room for two more copies")
        }
        _ => error.into(),
    }
}

/// The metadata of a regular file within `limit`. Opening a FIFO or a device could hang.
pub fn inspect(path: &Path, what: &str, limit: u64) -> Result<Metadata> {
    let metadata = fs::metadata(path).map_err(explain)?;
    ensure!(
        metadata.is_file(),
        "it is not a regular file; to read from a pipe, give `-` and redirect stdin"
    );
    ensure!(metadata.len() <= limit, too_large(what, limit));
    Ok(metadata)
}

/// Reads to the end, expecting `size` bytes. The spare room costs nothing until a rewrite grows into it.
pub fn read_all(reader: impl Read, size: u64, what: &str, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(usize::try_from(size + size / 4)? + 1)
        .map_err(|_| anyhow!("there is not enough memory to read it"))?;
    let read = reader.take(limit + 1).read_to_end(&mut bytes);
    read.map_err(explain)?;
    ensure!(bytes.len() as u64 <= limit, too_large(what, limit));
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    let size = inspect(path, "a text file", TEXT_BYTES)?.len();
    read_all(
        File::open(path).map_err(explain)?,
        size,
        "a text file",
        TEXT_BYTES,
    )
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Bytes in a hidden file beside their destination. Only its owner can read it, and it is deleted
/// unless it is put in place.
pub struct Staged(NamedTempFile);

impl Staged {
    pub fn beside(path: &Path, bytes: &[u8]) -> Result<Self> {
        let create = || {
            let mut file = tempfile::Builder::new()
                .prefix(".terraform-doctor-")
                .suffix(".tmp")
                .tempfile_in(folder_of(path))?;
            file.as_file_mut().write_all(bytes)?;
            Ok(Self(file))
        };
        create()
            .map_err(explain)
            .context("nothing was changed, because its folder could not be written to")
    }

    pub fn sync(&self) -> Result<()> {
        self.0.as_file().sync_all().map_err(explain)
    }

    /// Becomes `PATH.<unix seconds>.backup`, with a later number if that exists. Returns the ending.
    pub fn keep_as_backup(self, path: &Path, owner: Option<&Metadata>) -> Result<String> {
        owner.inspect(|owner| system::copy_owner(self.0.as_file(), owner));
        let (mut file, mut seconds) = (self.0, jiff::Timestamp::now().as_second());
        loop {
            let ending = format!(".{seconds}.backup");
            match file.persist_noclobber(with_ending(path, &ending)) {
                Ok(_) => break system::sync_folder(folder_of(path)),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {
                    (file, seconds) = (taken.file, seconds + 1)
                }
                Err(failed) => {
                    return Err(explain(failed.error).context("the backup could not be written"));
                }
            }
        }
        Ok(format!(".{seconds}.backup"))
    }

    /// Takes the place of `path`. The mode is widened only afterwards, so that a crash leaves no
    /// stray copy that others can read.
    pub fn put_at(
        self,
        path: &Path,
        owner: Option<&Metadata>,
        permissions: Option<Permissions>,
    ) -> Result<()> {
        owner.inspect(|owner| system::copy_owner(self.0.as_file(), owner));
        // The standard rename, unlike tempfile's, can replace a file that is open on Windows.
        let (file, temporary) = self.0.keep().map_err(|failed| explain(failed.error))?;
        fs::rename(&temporary, path)
            .map_err(explain)
            .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
        // A file system without modes refuses this, and loses nothing by it.
        let _ = permissions.map(|permissions| file.set_permissions(permissions));
        system::sync_folder(folder_of(path));
        Ok(())
    }
}

pub fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(ending);
    name.into()
}

/// The name in reports of a file beside `path`. It lies beside the target if `path` is a link.
pub fn shown_with_ending(path: &FilePath, ending: &str) -> String {
    let is_direct = !Path::new(path.shown()).is_symlink();
    format!(
        "{}{ending}",
        if is_direct {
            path.shown().to_owned()
        } else {
            slashed(path.real())
        }
    )
}

/// Writes a new file that only its owner can read, in place of any that is there.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    // Renaming over /dev/stdout or a FIFO would replace it.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(explain);
    }
    let path = dunce::canonicalize(path).unwrap_or(path.to_owned());
    let staged = Staged::beside(&path, bytes)?;
    staged.sync()?;
    staged.put_at(&path, None, None)
}

/// Replaces a lock or configuration file that still holds `before`, or creates one if `before` is
/// None. Returns the backup's name.
pub fn replace_text(
    path: &FilePath,
    before: Option<&[u8]>,
    after: &[u8],
    back_up: bool,
) -> Result<Option<String>> {
    let real = path.real();
    let metadata = fs::symlink_metadata(real).ok();
    match (before, &metadata) {
        (Some(before), Some(metadata)) if metadata.is_file() && read_text(real)? == before => {
            ensure!(
                !metadata.permissions().readonly(),
                "it is read-only; make it writable and run fix again"
            );
        }
        (None, None) => {}
        _ => bail!(CHANGED),
    }
    let new = Staged::beside(real, after)?;
    new.sync()?;
    let mut backup = None;
    if let Some(before) = before.filter(|_| back_up) {
        let staged = Staged::beside(real, before)?;
        staged.sync()?;
        backup = Some(shown_with_ending(
            path,
            &staged.keep_as_backup(real, metadata.as_ref())?,
        ));
    }
    new.put_at(
        real,
        metadata.as_ref(),
        metadata
            .as_ref()
            .map(Metadata::permissions)
            .or(system::ordinary_permissions()),
    )?;
    Ok(backup)
}
