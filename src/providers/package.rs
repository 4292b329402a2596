//! Computes the hashes of a provider package, which is either a zip or a folder.
//!
//! Everything is read as a stream. A package may come from anywhere, so
//! its size, its depth and the number of its files are limited.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use zip::ZipArchive;

use crate::model::evidence::Package;
use crate::value::hash::PackageHash;
use crate::value::limits::{FOLDER_DEPTH, PACKAGE_FILES, UNPACKED_BYTES, ZIP_BYTES, too_large};

const BUFFER_BYTES: usize = 128 * 1024;

/// Counts the bytes that are read from one package, and fails once there are too many.
pub struct Allowance {
    /// What is being read, for the error message.
    what: &'static str,
    limit: u64,
    used: u64,
}

impl Allowance {
    pub fn for_zip() -> Self {
        Self {
            what: "a provider zip",
            limit: ZIP_BYTES,
            used: 0,
        }
    }

    fn for_unpacked_files() -> Self {
        Self {
            what: "an unpacked provider",
            limit: UNPACKED_BYTES,
            used: 0,
        }
    }

    /// Fails if a total of `size` bytes is too much. It refuses early what declares its size.
    pub fn check(&self, size: u128) -> Result<()> {
        ensure!(size <= self.limit.into(), too_large(self.what, self.limit));
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.used += bytes as u64;
        self.check(self.used.into())
    }
}

/// Copies `reader` to `writer` and returns the SHA-256 of the bytes, which count against `limit`.
pub fn copy_and_hash(
    mut reader: impl Read,
    mut writer: impl Write,
    limit: &mut Allowance,
) -> Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];

    loop {
        let length = reader.read(&mut buffer)?;
        if length == 0 {
            return Ok(hasher.finalize().into());
        }

        limit.count(length)?;
        hasher.update(&buffer[..length]);
        writer.write_all(&buffer[..length])?;
    }
}

pub fn hash_zip_file(path: &Path) -> Result<Package> {
    let (file, zh) = open_zip(path)?;
    hash_zip(file, zh)
}

/// A zip, with the hash of the zip itself.
pub fn open_zip(path: &Path) -> Result<(File, PackageHash)> {
    ensure!(path.is_file(), "it is not a regular file");
    let file = File::open(path)?;
    let mut limit = Allowance::for_zip();
    limit.check(file.metadata()?.len().into())?;

    let sha256 = copy_and_hash(&file, io::sink(), &mut limit)?;
    Ok((file, PackageHash::zh(sha256)))
}

/// Hashes the files in a zip. `zh` is the hash of the zip itself.
pub fn hash_zip(zip: impl Read + Seek, zh: PackageHash) -> Result<Package> {
    read_zip(zip, zh, |_| Ok(io::sink()))
}

/// The same, and each file is copied to what `create` gives for its path.
pub fn read_zip<W: Write>(
    zip: impl Read + Seek,
    zh: PackageHash,
    mut create: impl FnMut(&Path) -> io::Result<W>,
) -> Result<Package> {
    let mut archive = ZipArchive::new(BufReader::with_capacity(BUFFER_BYTES, zip))?;
    ensure!(
        archive.len() <= PACKAGE_FILES,
        "it holds more than {PACKAGE_FILES} files"
    );

    let mut limit = Allowance::for_unpacked_files();
    if let Some(size) = archive.decompressed_size() {
        limit.check(size)?;
    }

    let mut raw_entries = Vec::new();
    let mut extracted_files = BTreeMap::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name_raw().to_vec();
        let path = extracted_path(&name)?;
        let is_folder = name.ends_with(b"/");

        let sha256 = match entry.enclosed_name().filter(|_| !is_folder) {
            Some(inside) => copy_and_hash(entry, create(&inside)?, &mut limit)?,
            None => copy_and_hash(entry, io::sink(), &mut limit)?,
        };
        if !is_folder {
            extracted_files.insert(path, sha256);
        }
        raw_entries.push((name, sha256));
    }

    let h1 = PackageHash::h1(extracted_files.into_iter().collect());
    let raw_h1 = PackageHash::h1(raw_entries);
    Ok(Package {
        raw_h1: (raw_h1 != h1).then_some(raw_h1),
        h1,
        zh: Some(zh),
    })
}

/// The path that a zip's entry has once it is extracted, which has no empty or `.` parts.
fn extracted_path(entry_name: &[u8]) -> Result<Vec<u8>> {
    let parts: Vec<&[u8]> = entry_name
        .split(|byte| *byte == b'/')
        .filter(|part| !part.is_empty() && *part != b".")
        .collect();

    let has_parent_part = parts.iter().any(|part| *part == b"..");
    ensure!(
        !has_parent_part && !entry_name.contains(&b'\n'),
        "it holds a file name that Terraform refuses"
    );
    Ok(parts.join(&b'/'))
}

/// Hashes an unpacked package.
pub fn hash_folder(path: &Path) -> Result<Package> {
    let mut walk = PackageWalk {
        names: Vec::new(),
        files: Vec::new(),
        limit: Allowance::for_unpacked_files(),
    };
    walk.add_folder(path)?;

    Ok(Package {
        h1: PackageHash::h1(walk.files),
        raw_h1: None,
        zh: None,
    })
}

/// A walk through the files of an unpacked package.
struct PackageWalk {
    /// The names that lead from the top of the package to the entry that is being read.
    names: Vec<Vec<u8>>,
    /// The path and SHA-256 of each file so far, as [`PackageHash::h1`] takes them.
    files: Vec<(Vec<u8>, [u8; 32])>,
    limit: Allowance,
}

impl PackageWalk {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            ensure!(
                self.files.len() < PACKAGE_FILES && self.names.len() < FOLDER_DEPTH,
                "it holds more than {PACKAGE_FILES} files or is too deep"
            );

            self.names.push(entry.file_name().into_encoded_bytes());
            if entry.file_type()?.is_dir() {
                self.add_folder(&entry.path())?;
            } else {
                self.add_file(&entry.path())?;
            }
            self.names.pop();
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        ensure!(
            path.is_file(),
            "it holds something that is neither a file nor a folder"
        );

        let sha256 = copy_and_hash(File::open(path)?, io::sink(), &mut self.limit)?;
        self.files.push((self.names.join(&b'/'), sha256));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    const FILES: [(&str, &str); 4] = [
        ("terraform-provider-null", "hello\n"),
        ("docs/a.md", "a\n"),
        ("docs.txt", ""),
        ("LICENSE", "MIT\n"),
    ];
    /// The hash that real Terraform computed for `FILES`.
    const H1: &str = "h1:TJ7Q9fEmKz6vS6/PGLraXPHxxjz1j2K3rqrZejrtWYM=";

    /// Hashes a zip that has `FILES`, and an entry of its own for each of `folders`.
    fn hash_zip_with(folders: &[&str]) -> Package {
        let mut writer = ZipWriter::new(io::Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default();
        for folder in folders {
            writer.add_directory(*folder, options).unwrap();
        }
        for (name, text) in FILES {
            writer.start_file(name, options).unwrap();
            writer.write_all(text.as_bytes()).unwrap();
        }

        hash_zip(writer.finish().unwrap(), PackageHash::zh([0; 32])).unwrap()
    }

    #[test]
    fn a_folder_gives_terraforms_h1() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("docs")).unwrap();
        for (name, text) in FILES {
            fs::write(folder.path().join(name), text).unwrap();
        }

        assert_eq!(hash_folder(folder.path()).unwrap().h1.to_string(), H1);
    }

    #[test]
    fn a_zip_gives_terraforms_h1() {
        let package = hash_zip_with(&[]);

        assert_eq!(package.h1.to_string(), H1);
        assert_eq!(package.raw_h1, None);
    }

    #[test]
    fn a_folder_entry_gives_a_zip_a_second_h1() {
        let package = hash_zip_with(&["docs/"]);

        assert_eq!(package.h1.to_string(), H1);
        assert!(package.raw_h1.is_some());
    }

    #[test]
    fn an_endless_stream_is_refused() {
        let mut limit = Allowance {
            limit: 1000,
            ..Allowance::for_zip()
        };

        let error = copy_and_hash(io::repeat(0), io::sink(), &mut limit).unwrap_err();

        assert!(error.to_string().contains("limit"));
    }
}
