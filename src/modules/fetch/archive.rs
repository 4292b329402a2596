//! Reads the archives in which modules are handed out, without unpacking them.
//!
//! Terraform does not make links from an archive, so what is neither a file nor a folder is opaque.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Seek};

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use tar::EntryType;
use zip::ZipArchive;

use super::keep::{self, FileTree, Listing};
use crate::value::limits::{MODULE_PACKED_BYTES, MODULE_UNPACKED_BYTES};
use crate::value::package::{self, Contents, Entry};

/// The most memory that an xz archive may ask for. The strongest preset needs 65 MiB.
const XZ_KIBIBYTES: u32 = 128 * 1024;

#[derive(Clone, Copy)]
pub enum Format {
    Zip,
    Tar(Compression),
}

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Bzip2,
    Xz,
}

/// The endings, and the values of `?archive=`, that Terraform knows.
const FORMATS: [(&str, Format); 8] = [
    ("zip", Format::Zip),
    ("tar.gz", Format::Tar(Compression::Gzip)),
    ("tgz", Format::Tar(Compression::Gzip)),
    ("tar.bz2", Format::Tar(Compression::Bzip2)),
    ("tar.tbz2", Format::Tar(Compression::Bzip2)),
    ("tbz2", Format::Tar(Compression::Bzip2)),
    ("tar.xz", Format::Tar(Compression::Xz)),
    ("txz", Format::Tar(Compression::Xz)),
];

impl Format {
    /// The format of a file with this name.
    pub fn by_ending(name: &str) -> Option<Self> {
        let mut formats = FORMATS.iter();
        let (_, format) = formats.find(|(ending, _)| name.ends_with(&format!(".{ending}")))?;
        Some(*format)
    }

    /// The format of a file that starts with these bytes.
    pub fn by_start(start: &[u8]) -> Option<Self> {
        Some(match start {
            [b'P', b'K', ..] => Self::Zip,
            [0x1f, 0x8b, ..] => Self::Tar(Compression::Gzip),
            [b'B', b'Z', ..] => Self::Tar(Compression::Bzip2),
            [0xfd, b'7', ..] => Self::Tar(Compression::Xz),
            _ => return None,
        })
    }
}

pub fn contents_of(file: &File, format: Format) -> Result<Contents, String> {
    match format {
        Format::Zip => {
            let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
            keep::contents_of(&mut Zip(archive))
        }
        Format::Tar(compression) => keep::contents_of(&mut Tar { file, compression }),
    }
}

fn damaged(error: impl Display) -> String {
    format!("its archive cannot be read: {error}")
}

/// Reads an entry, which must have the size that its archive has stated.
fn read_entry(entry: impl Read, size: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut bounded = entry.take(size.saturating_add(1));
    bounded.read_to_end(&mut bytes).map_err(damaged)?;

    if bytes.len() as u64 != size {
        return Err(damaged("a file has not its stated size"));
    }
    Ok(bytes)
}

/// The path of an entry, if it is one of `paths`.
fn wanted_path(name: &[u8], paths: &BTreeSet<String>) -> Option<String> {
    package::clean(&String::from_utf8_lossy(name)).filter(|path| paths.contains(path))
}

struct Zip<'a>(ZipArchive<BufReader<&'a File>>);

impl FileTree for Zip<'_> {
    fn list(&mut self, listing: &mut Listing) -> Result<(), String> {
        for index in 0..self.0.len() {
            let entry = self.0.by_index_raw(index).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw());

            if entry.is_dir() {
                listing.add(&name, Entry::Folder { left_out: 0 })?;
            } else if entry.is_symlink() {
                listing.add(&name, Entry::Opaque)?;
            } else {
                listing.add_file(&name, entry.size())?;
            }
        }
        Ok(())
    }

    fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String> {
        let mut files = BTreeMap::new();
        for index in 0..self.0.len() {
            let entry = self.0.by_index(index).map_err(damaged)?;
            if let Some(path) = wanted_path(entry.name_raw(), paths) {
                let size = entry.size();
                files.insert(path, read_entry(entry, size)?);
            }
        }
        Ok(files)
    }
}

struct Tar<'a> {
    file: &'a File,
    compression: Compression,
}

impl Tar<'_> {
    /// A tar has no index, so each use reads it from its start.
    fn open(&mut self) -> Result<tar::Archive<impl Read>, String> {
        self.file.rewind().map_err(damaged)?;
        let packed = BufReader::new(self.file);

        let unpacked: Box<dyn Read> = match self.compression {
            Compression::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Compression::Bzip2 => Box::new(MultiBzDecoder::new(packed)),
            Compression::Xz => Box::new(XzReader::new_mem_limit(packed, true, XZ_KIBIBYTES)),
        };

        // The listing counts the files. This bounds the headers and long names between them.
        let bounded = unpacked.take(MODULE_UNPACKED_BYTES + MODULE_PACKED_BYTES);
        Ok(tar::Archive::new(bounded))
    }
}

impl FileTree for Tar<'_> {
    fn list(&mut self, listing: &mut Listing) -> Result<(), String> {
        for entry in self.open()?.entries().map_err(not_a_tar)? {
            let entry = entry.map_err(not_a_tar)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();

            match entry.header().entry_type() {
                EntryType::Regular => listing.add_file(&name, entry.size())?,
                EntryType::Directory => listing.add(&name, Entry::Folder { left_out: 0 })?,
                // `git archive` keeps the commit in one.
                EntryType::XGlobalHeader => {}
                _ => listing.add(&name, Entry::Opaque)?,
            }
        }
        Ok(())
    }

    fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String> {
        let mut files = BTreeMap::new();
        for entry in self.open()?.entries().map_err(not_a_tar)? {
            let entry = entry.map_err(not_a_tar)?;
            if entry.header().entry_type().is_file()
                && let Some(path) = wanted_path(&entry.path_bytes(), paths)
            {
                let size = entry.size();
                files.insert(path, read_entry(entry, size)?);
            }
        }
        Ok(files)
    }
}

/// The tar reader's own messages quote the bytes that it found.
fn not_a_tar(_: std::io::Error) -> String {
    damaged("it is cut short, too large or of another format")
}
