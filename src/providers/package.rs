//! Hashes a provider package, packed or not, as a stream. Nothing is extracted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use sha2::{Digest, Sha256};

use crate::model::evidence::Package;
use crate::value::hash::PackageHash;
use crate::value::limits::{
    self, FOLDER_DEPTH, PACKAGE_FILES, UNPACKED_BYTES, ZIP_BYTES, too_large,
};

/// Copies `reader` to `writer` and returns its SHA-256, spending from `allowance`.
pub fn copy_hashed(
    mut reader: impl Read,
    mut writer: impl Write,
    allowance: &mut u64,
    what: (&str, u64),
) -> Result<[u8; 32]> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 17]);
    loop {
        let length = reader.read(&mut buffer)?;
        if length == 0 {
            return Ok(hasher.finalize().into());
        }
        let Some(left) = allowance.checked_sub(length as u64) else {
            bail!(limits::too_large(what.0, what.1))
        };
        *allowance = left;
        hasher.update(&buffer[..length]);
        writer.write_all(&buffer[..length])?;
    }
}

pub const ZIP: (&str, u64) = ("a provider zip", ZIP_BYTES);
const UNPACKED: (&str, u64) = ("an unpacked provider", UNPACKED_BYTES);

pub fn hash_path(path: &Path, packed: bool) -> Result<Package> {
    if packed {
        let file = File::open(path)?;
        ensure!(file.metadata()?.len() <= ZIP_BYTES, too_large(ZIP.0, ZIP.1));
        let zh = PackageHash::zh(copy_hashed(&file, io::sink(), &mut { ZIP_BYTES }, ZIP)?);
        return hash_zip(file, zh);
    }
    let mut files = Vec::new();
    hash_folder(path, &mut Vec::new(), &mut files, &mut { UNPACKED_BYTES })?;
    Ok(Package {
        h1: PackageHash::h1(files),
        raw_h1: None,
        zh: None,
    })
}

fn hash_folder(
    folder: &Path,
    names: &mut Vec<Vec<u8>>,
    files: &mut Vec<(Vec<u8>, [u8; 32])>,
    allowance: &mut u64,
) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        ensure!(
            files.len() < PACKAGE_FILES && names.len() < FOLDER_DEPTH,
            "it holds more than {PACKAGE_FILES} files or is too deep"
        );
        names.push(entry.file_name().into_encoded_bytes());
        if entry.file_type()?.is_dir() {
            hash_folder(&entry.path(), names, files, allowance)?;
        } else {
            ensure!(
                entry.path().is_file(),
                "it holds something that is neither a file nor a folder"
            );
            files.push((
                names.join(&b'/'),
                copy_hashed(File::open(entry.path())?, io::sink(), allowance, UNPACKED)?,
            ));
        }
        names.pop();
    }
    Ok(())
}

pub fn hash_zip(file: impl Read + Seek, zh: PackageHash) -> Result<Package> {
    let mut archive = zip::ZipArchive::new(BufReader::with_capacity(1 << 17, file))?;
    ensure!(
        archive.len() <= PACKAGE_FILES,
        "it holds more than {PACKAGE_FILES} files"
    );
    ensure!(
        archive
            .decompressed_size()
            .is_none_or(|size| size <= UNPACKED_BYTES.into()),
        too_large(UNPACKED.0, UNPACKED.1)
    );
    let (mut raw, mut extracted, mut allowance) = (Vec::new(), BTreeMap::new(), UNPACKED_BYTES);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name_raw().to_vec();
        let sha256 = copy_hashed(entry, io::sink(), &mut allowance, UNPACKED)?;
        let parts: Vec<&[u8]> = name
            .split(|byte| *byte == b'/')
            .filter(|part| !part.is_empty() && *part != b".")
            .collect();
        ensure!(
            !name.contains(&b'\n') && !parts.contains(&&b".."[..]),
            "it holds a file name that Terraform refuses"
        );
        if !name.ends_with(b"/") {
            extracted.insert(parts.join(&b'/'), sha256);
        }
        raw.push((name, sha256));
    }
    let h1 = PackageHash::h1(extracted.into_iter().collect());
    Ok(Package {
        raw_h1: Some(PackageHash::h1(raw)).filter(|raw| *raw != h1),
        h1,
        zh: Some(zh),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 4] = [
        ("terraform-provider-null", "hello\n"),
        ("docs/a.md", "a\n"),
        ("docs.txt", ""),
        ("LICENSE", "MIT\n"),
    ];
    /// As real Terraform computed it.
    const H1: &str = "h1:TJ7Q9fEmKz6vS6/PGLraXPHxxjz1j2K3rqrZejrtWYM=";

    fn zipped(folder_entry: bool) -> Package {
        let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default();
        if folder_entry {
            writer.add_directory("docs/", options).unwrap();
        }
        for (name, text) in FILES {
            writer.start_file(name, options).unwrap();
            writer.write_all(text.as_bytes()).unwrap();
        }
        hash_zip(writer.finish().unwrap(), PackageHash::zh([0; 32])).unwrap()
    }

    #[test]
    fn folders_and_zips_give_terraforms_h1() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("docs")).unwrap();
        FILES
            .iter()
            .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        assert_eq!(hash_path(folder.path(), false).unwrap().h1.to_string(), H1);
        assert_eq!(
            (zipped(false).h1.to_string(), zipped(false).raw_h1),
            (H1.into(), None)
        );
        assert!(zipped(true).h1.to_string() == H1 && zipped(true).raw_h1.is_some());
    }

    #[test]
    fn an_endless_stream_is_refused() {
        assert!(
            copy_hashed(io::repeat(0), io::sink(), &mut 1000, ZIP)
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
    }
}
