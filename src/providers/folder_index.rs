//! Lists the provider packages in a folder that is laid out as a filesystem mirror.
//!
//! Terraform finds a package in either of two places, and passes over everything else in silence:
//!
//! ```text
//! HOST/NAMESPACE/TYPE/terraform-provider-TYPE_VERSION_OS_ARCH.zip
//! HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/
//! ```
//!
//! Only names are read here. No package is opened.

use std::fs;

use semver::Version;

use crate::model::plugins::{MirrorPackage, MisplacedFile};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::parse_version;
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// How the name of a provider's program or zip starts.
const PREFIX: &str = "terraform-provider-";

pub struct MirrorIndex {
    pub folder: FilePath,
    pub packages: Vec<MirrorPackage>,
    /// What looks like a provider but lies where Terraform does not find it.
    pub misplaced: Vec<MisplacedFile>,
}

impl MirrorIndex {
    /// A folder that cannot be read counts as empty.
    pub fn read(folder: &FilePath) -> Self {
        let mut index = Self {
            folder: folder.clone(),
            packages: Vec::new(),
            misplaced: Vec::new(),
        };
        index.find_providers(folder, &mut Vec::new());
        index
    }

    /// The packages of one provider.
    pub fn of<'a>(&'a self, provider: &'a Provider) -> impl Iterator<Item = &'a MirrorPackage> {
        self.packages
            .iter()
            .filter(move |package| package.provider == *provider)
    }

    /// Walks down the `HOST/NAMESPACE/TYPE` levels. `names` are those of the folders that lead to
    /// `folder`.
    fn find_providers(&mut self, folder: &FilePath, names: &mut Vec<String>) {
        if names.len() == 3 {
            self.read_provider_folder(folder, &names.join("/"));
            return;
        }

        for child in children(folder) {
            if child.real().is_dir() {
                names.push(child.name().to_owned());
                self.find_providers(&child, names);
                names.pop();
            } else if child.name().starts_with(PREFIX) {
                let why =
                    "it lies where 0.12 looked, not under HOST/NAMESPACE/TYPE/VERSION/OS_ARCH";
                self.add_misplaced(child, None, why);
            }
        }
    }

    fn read_provider_folder(&mut self, folder: &FilePath, address: &str) {
        let Ok(source) = address.parse::<ProviderSource>() else {
            let why = "its first three folders are not HOST/NAMESPACE/TYPE";
            self.add_misplaced(folder.clone(), None, why);
            return;
        };
        if source.is_legacy() {
            return;
        }

        let provider = source.resolve(Tool::Terraform);
        for child in children(folder) {
            if !child.real().is_dir() {
                self.read_file(child, &provider);
            } else if child.real().is_symlink() {
                self.add_misplaced(child, Some(&provider), "a version folder may not be a link");
            } else if let Some(version) = parse_bare_version(child.name()) {
                self.read_version_folder(&child, &provider, &version);
            } else {
                let why = "a version folder is named like 1.2.3, with no `v`";
                self.add_misplaced(child, Some(&provider), why);
            }
        }
    }

    /// Reads a file that lies directly in a provider's folder.
    fn read_file(&mut self, file: FilePath, provider: &Provider) {
        let name = file.name().to_lowercase();
        if let Some(package) = zip_package(&file, &name, provider) {
            self.packages.push(package);
            return;
        }

        // A release's checksums and manifest are named like its zips, and do no harm beside them.
        let is_metadata = name.contains("sha256sums") || name.ends_with(".json");
        if name.starts_with(PREFIX) && !is_metadata {
            let why = "a file here must be named terraform-provider-TYPE_VERSION_OS_ARCH.zip";
            self.add_misplaced(file, Some(provider), why);
        }
    }

    fn read_version_folder(&mut self, folder: &FilePath, provider: &Provider, version: &Version) {
        for child in children(folder) {
            if !child.real().is_dir() {
                if child.name().starts_with(PREFIX) {
                    self.add_misplaced(child, Some(provider), "it is not inside an OS_ARCH folder");
                }
            } else if let Ok(platform) = child.name().parse() {
                self.packages.push(MirrorPackage {
                    provider: provider.clone(),
                    version: version.clone(),
                    platform,
                    path: child,
                    packed: false,
                });
            } else {
                let why = "a platform folder is named like linux_amd64";
                self.add_misplaced(child, Some(provider), why);
            }
        }
    }

    fn add_misplaced(&mut self, path: FilePath, provider: Option<&Provider>, why: &'static str) {
        self.misplaced.push(MisplacedFile {
            path,
            provider: provider.cloned(),
            why,
        });
    }
}

/// The package that `file` is, if its name is `terraform-provider-TYPE_VERSION_OS_ARCH.zip`.
fn zip_package(
    file: &FilePath,
    lowercase_name: &str,
    provider: &Provider,
) -> Option<MirrorPackage> {
    let (version, platform) = lowercase_name
        .strip_prefix(&format!("{PREFIX}{}_", provider.name()))?
        .strip_suffix(".zip")?
        .split_once('_')?;

    Some(MirrorPackage {
        provider: provider.clone(),
        version: parse_bare_version(version)?,
        platform: platform.parse().ok()?,
        path: file.clone(),
        packed: true,
    })
}

/// Parses a version as a mirror must spell it, which is with no leading `v`.
fn parse_bare_version(text: &str) -> Option<Version> {
    if text.starts_with('v') {
        return None;
    }
    parse_version(text)
}

/// The entries of a folder, sorted.
fn children(folder: &FilePath) -> Vec<FilePath> {
    let Ok(entries) = fs::read_dir(folder.real()) else {
        return Vec::new();
    };

    let mut children: Vec<FilePath> = entries
        .flatten()
        .map(|entry| folder.join(entry.file_name()))
        .collect();
    children.sort();
    children
}
