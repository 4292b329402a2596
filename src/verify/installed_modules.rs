//! Gives a copy the modules that `init` has installed in the root, so that it needs no network for them.
//!
//! `init` keeps an installed module whose source and version still match, even if its branch has moved
//! on. So one of which the scan has read a fetched copy is left out, and the binary gets it anew.

use std::fs;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::file_copy::{Below, FileCopy};
use super::scratch;
use crate::io::files;
use crate::model::root::Root;
use crate::model::verification::Obstacle;
use crate::value::addr::ModulePath;
use crate::value::path::{normalize, slashed};
use crate::value::source::decode;

pub const INSTALLED_MODULES: &str = ".terraform/modules";

const MANIFEST: &str = "modules.json";

pub fn add(root: &Root, files: &mut FileCopy, working_dir: &Path) -> Result<(), Obstacle> {
    let data_dir = root.data_dir.as_ref().filter(|_| root.unit.is_none());
    let installed = data_dir.map(|dir| dir.real().join("modules"));
    let Some(installed) = installed.filter(|folder| folder.is_dir()) else {
        return Ok(());
    };

    let place = working_dir.join(INSTALLED_MODULES);
    files.add_folder(&installed, &place, Below::All)?;
    remove_links_in(&place)?;

    let text = files::read_text(&installed.join(MANIFEST)).unwrap_or_default();
    if let Ok(mut manifest) = serde_json::from_str::<Value>(&decode(&text))
        && let Some(modules) = manifest.get_mut("Modules").and_then(Value::as_array_mut)
    {
        modules.retain(|module| !was_fetched(root, module));
        for folder in modules
            .iter_mut()
            .filter_map(|module| module.get_mut("Dir"))
        {
            point_at_copy(folder, root, &installed);
        }
        scratch::write(&place.join(MANIFEST), manifest.to_string().as_bytes())?;
    }
    Ok(())
}

/// Whether the module, or one that leads to it, was read from the module cache.
fn was_fetched(root: &Root, module: &Value) -> bool {
    let key = module["Key"].as_str().unwrap_or_default();
    let mut path = ModulePath::default();

    key.split('.').any(|call| {
        path.0.push(call.to_owned());
        root.module_at(&path)
            .is_some_and(|module| module.dir.is_fetched())
    })
}

/// With `TF_DATA_DIR`, the manifest names a folder that the copy does not have.
fn point_at_copy(folder: &mut Value, root: &Root, installed: &Path) {
    let written = normalize(&root.dir.real().join(folder.as_str().unwrap_or_default()));
    let real = dunce::canonicalize(&written).unwrap_or_default();

    if let Ok(inside) = written
        .strip_prefix(installed)
        .or(real.strip_prefix(installed))
    {
        *folder = slashed(&Path::new(INSTALLED_MODULES).join(inside)).into();
    }
}

/// A module with an absolute source is installed as a link, and `init` makes that again.
fn remove_links_in(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_symlink() {
            scratch::remove(&path)?;
        }
    }
    Ok(())
}
