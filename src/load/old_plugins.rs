//! Finds out which version of each provider Terraform 0.11 or 0.12 runs in a root.
//!
//! Its `init` lists the providers in `plugins/OS_ARCH/lock.json` of the data folder. Their programs lie
//! beside that file, or in the folders that `-plugin-dir` named, or among the root's or the user's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::loader::Loader;
use crate::io::system;
use crate::value::constraint::parse_version;
use crate::value::path::FilePath;
use crate::value::release::Tool;

impl Loader<'_> {
    /// By the provider's name. A version is None if the provider is in use and nothing shows which it is.
    pub fn plugins_of_0_12(
        &self,
        root_dir: &FilePath,
        data_dir: &FilePath,
    ) -> BTreeMap<String, Option<Version>> {
        let Ok(platforms) = self.files.disk.folder(&data_dir.join("plugins")) else {
            return BTreeMap::new();
        };

        let mut plugins = BTreeMap::new();
        for entry in &platforms.entries {
            let folder = platforms.path_of(entry);

            // Of several versions that it installed, it runs the newest.
            let installed = self.plugins_in(&[folder.real().to_owned()]).into_iter();
            plugins.extend(installed.map(|(name, versions)| (name, versions.into_iter().max())));

            let listed: BTreeMap<String, IgnoredAny> =
                self.json_or_default(&folder.join("lock.json"));
            if listed.keys().all(|name| plugins.contains_key(name)) {
                continue;
            }

            let mut elsewhere =
                self.plugins_in(&self.other_folders(root_dir, data_dir, folder.name()));
            for name in listed.into_keys() {
                let versions = elsewhere.remove(&name).unwrap_or_default();
                plugins.entry(name).or_insert(newest_of_one_major(versions));
            }
        }
        plugins
    }

    fn other_folders(
        &self,
        root_dir: &FilePath,
        data_dir: &FilePath,
        platform: &str,
    ) -> Vec<PathBuf> {
        let named: Vec<PathBuf> = self.json_or_default(&data_dir.join("plugin_path"));
        if !named.is_empty() {
            return named.iter().map(|dir| root_dir.real().join(dir)).collect();
        }

        let mut folders = vec![root_dir.real().join("terraform.d/plugins").join(platform)];
        for home in system::homes(Tool::Terraform).folders {
            folders.extend([home.join("plugins"), home.join("plugins").join(platform)]);
        }
        folders
    }

    /// A folder that cannot be listed only shows none.
    fn plugins_in(&self, folders: &[PathBuf]) -> BTreeMap<String, Vec<Version>> {
        let disk = self.files.disk;
        let listed = folders.iter().map(PathBuf::as_path);
        let listed = listed.filter_map(|path: &Path| disk.folder(&disk.name(path)).ok());

        let mut plugins: BTreeMap<String, Vec<Version>> = BTreeMap::new();
        for folder in listed {
            for (name, version) in folder
                .entries
                .iter()
                .filter_map(|file| parse_name(&file.text()))
            {
                plugins.entry(name).or_default().push(version);
            }
        }
        plugins
    }

    fn json_or_default<T: DeserializeOwned + Default>(&self, path: &FilePath) -> T {
        let source = self.files.disk.read(path).ok();
        source
            .and_then(|source| serde_json::from_str(&source.text).ok())
            .unwrap_or_default()
    }
}

/// A folder that many roots share may have got a newer major version since the last `init`.
fn newest_of_one_major(versions: Vec<Version>) -> Option<Version> {
    let newest = versions.iter().max()?;
    let is_one_major = versions.iter().all(|other| other.major == newest.major);
    is_one_major.then(|| newest.clone())
}

/// Reads `terraform-provider-NAME_vVERSION`, which `_x4` and `.exe` may follow.
fn parse_name(file_name: &str) -> Option<(String, Version)> {
    let stem = file_name
        .strip_prefix("terraform-provider-")?
        .trim_end_matches(".exe");
    let (name, rest) = stem.rsplit_once("_v")?;
    Some((name.to_owned(), parse_version(rest.split('_').next()?)?))
}
