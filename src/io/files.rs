//! Reads files under a size limit, and puts I/O errors into words that suggest a next step.
//!
//! Only regular files are opened, and no read takes more memory than its limit.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use crate::value::limits::{STATE_BYTES, TEXT_BYTES, too_large};

/// The most bytes that a kind of file may have.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    /// The kind, as it is called in the message that refuses a larger file.
    what: &'static str,
    pub bytes: u64,
}

impl SizeLimit {
    pub const STATE: Self = Self {
        what: "a state",
        bytes: STATE_BYTES,
    };
    pub const TEXT: Self = Self {
        what: "a text file",
        bytes: TEXT_BYTES,
    };

    pub fn check(self, size: u64) -> Result<()> {
        ensure!(size <= self.bytes, too_large(self.what, self.bytes));
        Ok(())
    }
}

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

/// The metadata of a regular file within `limit`. Call it before opening a file, because opening a
/// FIFO or a device could hang.
pub fn inspect(path: &Path, limit: SizeLimit) -> Result<Metadata> {
    let metadata = fs::metadata(path).map_err(explain)?;
    ensure!(
        metadata.is_file(),
        "it is not a regular file; to read from a pipe, give `-` and redirect stdin"
    );
    limit.check(metadata.len())?;
    Ok(metadata)
}

/// Reads to the end of something that is expected to have `expected_size` bytes.
pub fn read_all(reader: impl Read, expected_size: u64, limit: SizeLimit) -> Result<Vec<u8>> {
    // A state is rewritten within its buffer and grows a little. Without spare room that would
    // copy it. The room costs no memory until it is written to.
    let capacity = usize::try_from(expected_size + expected_size / 4)? + 1;
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(capacity)
        .map_err(|_| anyhow!("there is not enough memory to read it"))?;

    reader
        .take(limit.bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(explain)?;
    limit.check(bytes.len() as u64)?;
    Ok(bytes)
}

/// The bytes of a configuration, lock, settings or pipeline file.
pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    let size = inspect(path, SizeLimit::TEXT)?.len();
    let file = File::open(path).map_err(explain)?;
    read_all(file, size, SizeLimit::TEXT)
}

/// `path` with text added to its last part.
pub fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(ending);
    name.into()
}
