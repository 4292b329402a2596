//! `.terraform/modules/modules.json`, in which `init` records where it put each module.

use std::path::Path;

use serde::Deserialize;

use crate::io::disk::Disk;
use crate::value::addr::ModulePath;

#[derive(Default, Deserialize)]
pub struct Manifest {
    #[serde(rename = "Modules")]
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct InstalledModule {
    /// The names of the calls that lead to it, with dots between them.
    key: String,
    #[serde(default)]
    pub source: String,
    /// Empty unless it came from a registry.
    #[serde(default)]
    pub version: String,
    /// Its folder, from the root's.
    pub dir: String,
}

impl Manifest {
    /// A manifest that does not parse says nothing, as if `init` had not run.
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn module_at(&self, path: &ModulePath) -> Option<&InstalledModule> {
        let key = path.0.join(".");
        self.modules.iter().find(|module| module.key == key)
    }
}

/// Whether `folder` is where `init` installs modules. With `TF_DATA_DIR` it can be anywhere, but it
/// is always called `modules` and holds the manifest.
pub fn holds_installed_modules(disk: &Disk, folder: &Path) -> bool {
    if !folder.ends_with("modules") {
        return false;
    }

    let manifest = disk.read(&disk.name(&folder.join("modules.json")));
    manifest.is_ok_and(|source| !Manifest::parse(&source.text).modules.is_empty())
}
