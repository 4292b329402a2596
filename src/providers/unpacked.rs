//! A provider package as a folder from which its program can be started.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zip::ZipArchive;

use super::package::{open_zip, read_zip};
use crate::io::temporary::TemporaryFolder;
use crate::io::{interrupts, system};
use crate::model::evidence::Package;
use crate::model::plugins::{MirrorPackage, is_program_name};
use crate::value::addr::Provider;
use crate::value::hash::PackageHash;

pub enum Unpacked {
    InPlace(PathBuf),
    Temporary(TemporaryFolder),
}

impl Unpacked {
    /// The error is a clause that follows "because".
    pub fn of(package: &MirrorPackage) -> Result<Self, String> {
        // The program is started in another folder.
        let path = std::path::absolute(package.path.real()).map_err(|error| error.to_string())?;
        if !package.packed {
            return Ok(Self::InPlace(path));
        }

        let unpacked = open_zip(&path).and_then(|(file, zh)| Self::from_zip(file, zh));
        unpacked
            .map(|(unpacked, _)| unpacked)
            .map_err(|why| format!("{} could not be unpacked: {why:#}", package.path))
    }

    /// Also gives the package's hashes. `zh` is that of the zip itself.
    pub fn from_zip(zip: impl Read + Seek, zh: PackageHash) -> Result<(Self, Package)> {
        let folder =
            TemporaryFolder::new().context("no temporary folder could be made; check TMPDIR")?;

        let hashes = read_zip(zip, zh, |name| {
            let path = folder.path().join(name);
            interrupts::before_any_exit(|| {
                system::create_private_folders(path.parent().unwrap_or(&path))?;
                let file = system::create_private_file(&path)?;
                system::make_executable(&path).map(|()| file)
            })
        })?;
        Ok((Self::Temporary(folder), hashes))
    }

    /// Its path and its size.
    pub fn program(&self, provider: &Provider) -> Option<(PathBuf, u64)> {
        match self {
            Self::InPlace(folder) => program_in(folder, provider),
            Self::Temporary(folder) => program_in(folder.path(), provider),
        }
    }
}

/// The file that is or holds a package's program, and the size of that program. Nothing is unpacked.
pub fn find_program(package: &MirrorPackage) -> Option<(PathBuf, u64)> {
    let path = package.path.real();
    if !package.packed {
        return program_in(path, &package.provider);
    }

    let mut archive =
        ZipArchive::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?).ok()?;
    let programs = (0..archive.len()).filter_map(|index| {
        let entry = archive.by_index_raw(index).ok()?;
        let name = String::from_utf8_lossy(entry.name_raw())
            .trim_start_matches("./")
            .to_owned();
        is_program_name(&name, &package.provider).then(|| (name, entry.size()))
    });
    programs.min().map(|(_, bytes)| (path.to_owned(), bytes))
}

/// Terraform starts the first file, by name, of those that are named after the provider.
fn program_in(folder: &Path, provider: &Provider) -> Option<(PathBuf, u64)> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let named =
        entries.filter(|entry| is_program_name(&entry.file_name().to_string_lossy(), provider));
    let files = named.filter_map(|entry| {
        let metadata = fs::metadata(entry.path())
            .ok()
            .filter(fs::Metadata::is_file)?;
        Some((entry.path(), metadata.len()))
    });
    files.min()
}
