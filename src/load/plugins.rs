//! Looks at the provider packages that a root vendors, that mirrors hold, and that `init` installed.
//!
//! No package is ever run or unpacked.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use zip::ZipArchive;

use super::loader::Loader;
use crate::io::{git, system};
use crate::known;
use crate::model::plugins::{MirrorPackage, Program, Vendored, VendoredPackage, is_program_name};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::value::addr::Provider;
use crate::value::limits::SMALL_PACKAGE_BYTES;
use crate::value::path::FilePath;

/// Files that often lie beside a provider with a name that Terraform would take for the program's.
const DOCUMENT_ENDINGS: [&str; 6] = [".md", ".txt", ".json", ".sha256", ".sig", ".zip"];

impl Loader<'_> {
    pub fn add_mirrored_and_installed_plugins(&self, root: &mut Root) {
        let providers = &self.shared.providers;
        let folders = self.plugin_folders(Some(root), root.release.tool);

        let needed = root
            .needs
            .keys()
            .filter(|provider| may_need_a_mirror(provider));
        for provider in needed.cloned().collect::<Vec<_>>() {
            self.add_if_mirrored(root, provider);
        }
        if self.policy.needs.contains(&Need::TemplateMigration) {
            self.add_if_mirrored(root, Provider::cloud_init(root.release.tool));
        }

        if let (Some(lock), Some(installed)) = (&root.lock, &folders.installed) {
            let installed = providers.index(installed);
            for entry in &lock.entries {
                if !installed
                    .of(&entry.provider)
                    .any(|package| package.version == entry.version)
                {
                    root.not_installed.push(entry.provider.clone());
                }
            }
        }
    }

    pub fn add_if_mirrored(&self, root: &mut Root, provider: Provider) {
        let folders = self.plugin_folders(Some(root), root.release.tool);

        let platforms = self
            .shared
            .providers
            .mirrored_platforms(&provider, &folders);
        if !platforms.is_empty() {
            root.mirrored.insert(provider, platforms);
        }
    }

    /// Hashes the locked packages in `.terraform`. Doing that to the large ones takes seconds, so
    /// they are left out unless the user asks.
    pub fn add_altered_plugins(&self, root: &mut Root) {
        let installed = self.plugin_folders(Some(root), root.release.tool).installed;
        let (Some(lock), Some(installed)) = (&root.lock, installed) else {
            return;
        };
        let providers = &self.shared.providers;
        let index = providers.index(&installed);
        let hashes_all = self.policy.needs.contains(&Need::InstalledHashes);

        for entry in lock.entries.iter().filter(|entry| entry.h1().count() > 0) {
            for package in index.of(&entry.provider) {
                if package.version == entry.version
                    && (hashes_all || self.is_small(package))
                    && let Some(hashed) = providers.hash_package(package)
                    && !entry.hashes.contains(&hashed.h1)
                {
                    root.altered_plugins.push(package.clone());
                }
            }
        }
    }

    /// Whether the files at the top of an unpacked package, where its program lies, are small.
    fn is_small(&self, package: &MirrorPackage) -> bool {
        let folder = self.files.folder(&package.path);
        let sizes = folder.entries.iter().filter_map(|entry| {
            let metadata = fs::metadata(folder.path_of(entry).real()).ok()?;
            Some(metadata.len())
        });

        !package.packed && sizes.sum::<u64>() <= SMALL_PACKAGE_BYTES
    }

    pub fn add_vendored_plugins(&self, root: &mut Root) {
        let Some(folder) = self.plugin_folders(Some(root), root.release.tool).vendored else {
            return;
        };

        let index = self.shared.providers.index(&folder);
        let git_modes = git::executable_bits(folder.real());
        root.vendored = Vendored {
            packages: index
                .packages
                .iter()
                .map(|package| VendoredPackage {
                    package: package.clone(),
                    program: self.program(package, &git_modes),
                })
                .collect(),
            misplaced: index.misplaced.clone(),
            is_passed_over: !self
                .shared
                .providers
                .searches(&folder, &root.dir, root.release.tool),
        };
    }

    /// What Terraform would start from a package: the first file, by name, whose name fits.
    fn program(&self, package: &MirrorPackage, git_modes: &HashMap<PathBuf, bool>) -> Program {
        if package.packed {
            return zipped_program(package);
        }

        let folder = self.files.folder(&package.path);
        let first = folder
            .entries
            .iter()
            .filter(|entry| is_program_name(&entry.text(), &package.provider))
            .map(|entry| folder.path_of(entry))
            .find(|path| path.real().is_file());
        let Some(path) = first else {
            return Program::Missing;
        };

        if is_lfs_pointer(&path) {
            Program::LfsPointer(path)
        } else if DOCUMENT_ENDINGS
            .iter()
            .any(|ending| path.name().ends_with(ending))
        {
            Program::OtherFile(path)
        } else if self.files.overlay.executables.contains(&path) {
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
                in_index: git_modes.get(path.real()).copied(),
                path,
            }
        }
    }
}

/// Whether a rule would report the provider unless a mirror holds it. Only these are looked for, so
/// that most scans never read a mirror.
fn may_need_a_mirror(provider: &Provider) -> bool {
    let is_hashicorps =
        known::providers::named(provider.name()).is_some_and(|known| known.is_hashicorps());
    !is_hashicorps
        || known::providers::archived(provider).is_some()
        || known::protocols::first_to_refuse_flat_attributes(provider).is_some()
}

/// Whether the file is the stub that a checkout without Git LFS leaves in place of a large file.
fn is_lfs_pointer(path: &FilePath) -> bool {
    const START: &[u8; 23] = b"version https://git-lfs";
    let mut head = [0; START.len()];
    open_regular_file(path).is_some_and(|mut file| file.read_exact(&mut head).is_ok())
        && head == *START
}

/// Opening anything else, such as a FIFO, could hang.
fn open_regular_file(path: &FilePath) -> Option<File> {
    if path.real().is_file() {
        File::open(path.real()).ok()
    } else {
        None
    }
}

fn zipped_program(package: &MirrorPackage) -> Program {
    if is_lfs_pointer(&package.path) {
        return Program::LfsPointer(package.path.clone());
    }
    let Some(Ok(mut archive)) = open_regular_file(&package.path).map(ZipArchive::new) else {
        return Program::Missing;
    };

    let mut modes_by_name = Vec::new();
    for index in 0..archive.len() {
        let Ok(entry) = archive.by_index_raw(index) else {
            continue;
        };
        let name = String::from_utf8_lossy(entry.name_raw())
            .trim_start_matches("./")
            .to_owned();
        if is_program_name(&name, &package.provider) && !name.contains('/') {
            modes_by_name.push((name, entry.unix_mode()));
        }
    }

    match modes_by_name.into_iter().min() {
        Some((_, mode)) => Program::InZip {
            executable: mode.is_some_and(|mode| mode & 0o100 != 0),
        },
        None => Program::Missing,
    }
}
