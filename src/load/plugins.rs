//! Looks at the providers that a root vendors, and at those that `init` installed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use super::Loader;
use crate::io::git;
use crate::io::system;
use crate::known;
use crate::model::plugins::{MirrorPackage, Program, Vendored};
use crate::model::root::Root;
use crate::value::addr::Provider;
use crate::value::path::FilePath;

impl Loader<'_> {
    pub fn add_plugins(&self, root: &mut Root) {
        let (lookups, around) = (
            &self.session.lookups,
            self.surroundings(Some(root), root.release.tool),
        );
        // Only doubtful providers are looked for, so that most scans never read a mirror.
        let is_doubtful = |provider: &&Provider| {
            known::providers::archived(provider).is_some()
                || !known::providers::named(provider.name())
                    .is_some_and(|known| known.is_hashicorps())
        };
        let mirrored = root
            .needs
            .keys()
            .filter(is_doubtful)
            .map(|provider| (provider.clone(), lookups.mirrored(provider, &around)));
        root.mirrored = mirrored
            .filter(|(_, platforms)| !platforms.is_empty())
            .collect();
        if let Some(folder) = around.vendored.as_ref().filter(|_| root.in_scope) {
            let (index, bits) = (lookups.index(folder), git::executable_bits(folder.real()));
            let packages = index
                .packages
                .iter()
                .map(|package| (package.clone(), self.program(package, &bits)))
                .collect();
            root.vendored = Vendored {
                packages,
                misplaced: index.misplaced.clone(),
            };
        }
        if let Some((lock, installed)) = root.lock.as_ref().zip(around.installed.as_ref()) {
            let index = lookups.index(installed);
            let absent = lock.entries.iter().filter(|entry| {
                !index
                    .of(&entry.provider)
                    .any(|package| package.version == entry.version)
            });
            root.not_installed = absent.map(|entry| entry.provider.clone()).collect();
        }
    }

    /// Terraform starts the first file, by name, that is called `terraform-provider-TYPE` followed by nothing, `_` or `.`.
    fn program(&self, package: &MirrorPackage, bits: &HashMap<PathBuf, bool>) -> Program {
        let prefix = format!("terraform-provider-{}", package.provider.name());
        let fits = |name: &str| {
            name.strip_prefix(&prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
        };
        if package.packed {
            return zipped_program(&package.path, fits);
        }
        let folder = self.disk.folder(&package.path);
        let mut files = folder
            .entries
            .iter()
            .filter(|entry| fits(&entry.text()))
            .map(|entry| folder.path_of(entry));
        let Some(path) = files.find(|path| path.real().is_file()) else {
            return Program::Missing;
        };
        if is_lfs_pointer(&path) {
            Program::LfsPointer(path)
        } else if [".md", ".txt", ".json", ".sha256", ".sig", ".zip"]
            .iter()
            .any(|ending| path.name().ends_with(ending))
        {
            Program::Document(path)
        } else if self.disk.overlay.executable.contains(&path) {
            Program::File {
                path,
                on_disk: Some(true),
                in_index: None,
            }
        } else {
            let on_disk = fs::metadata(path.real())
                .ok()
                .and_then(|metadata| system::is_executable(&metadata));
            Program::File {
                on_disk,
                in_index: bits.get(path.real()).copied(),
                path,
            }
        }
    }
}

fn is_lfs_pointer(path: &FilePath) -> bool {
    const START: &[u8; 23] = b"version https://git-lfs";
    let mut head = [0; START.len()];
    path.real().is_file()
        && File::open(path.real())
            .and_then(|mut file| file.read_exact(&mut head))
            .is_ok()
        && head == *START
}

fn zipped_program(path: &FilePath, fits: impl Fn(&str) -> bool) -> Program {
    if is_lfs_pointer(path) {
        return Program::LfsPointer(path.clone());
    }
    let archive = path
        .real()
        .is_file()
        .then(|| zip::ZipArchive::new(File::open(path.real()).ok()?).ok())
        .flatten();
    let Some(mut archive) = archive else {
        return Program::Missing;
    };
    let entries = (0..archive.len()).filter_map(|index| {
        let entry = archive.by_index_raw(index).ok()?;
        Some((
            String::from_utf8_lossy(entry.name_raw())
                .trim_start_matches("./")
                .to_owned(),
            entry.unix_mode(),
        ))
    });
    let first = entries
        .filter(|(name, _)| fits(name) && !name.contains('/'))
        .min();
    first.map_or(Program::Missing, |(_, mode)| Program::InZip {
        executable: mode.is_some_and(|mode| mode & 0o100 != 0),
    })
}
