//! The private copy of one root, in which the binary finds a local backend whatever the root says.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::file_copy::FileCopy;
use super::mentions::add_mentioned;
use super::{installed_modules, scratch, unit};
use crate::config::names::{DATA_DIR, DEFAULT_WORKSPACE, STATE_FILE, WORKSPACE_DIR};
use crate::model::root::Root;
use crate::model::verification::{Depth, Obstacle};
use crate::value::path::{FilePath, normalize};

/// A later `backend` block in an override file replaces any `backend` or `cloud` block as a whole. The
/// states do not lie in the usual places, or `init` would offer to move them.
const OVERRIDE: &str = r#"terraform {
  backend "local" {
    path          = ".terraform/states/default/terraform.tfstate"
    workspace_dir = ".terraform/states"
  }
}
"#;
const STATES: &str = ".terraform/states";

/// It is deleted when it is dropped, so that an estate does not fill the disk.
pub struct WorkingCopy {
    pub top: PathBuf,
    /// Where the binary runs.
    pub working_dir: PathBuf,
    /// The real folder that this stands for. None if it has files from several places.
    pub real_dir: Option<PathBuf>,
    pub origins: HashMap<PathBuf, FilePath>,
    /// The name that sorts last in the working folder.
    last_name: OsString,
}

impl WorkingCopy {
    pub fn make(root: &Root, mut files: FileCopy, depth: Depth) -> Result<Self, Obstacle> {
        let mut copy = Self {
            top: files.top.clone(),
            working_dir: files.place_of(root.dir.real()),
            real_dir: root.unit.is_none().then(|| root.dir.real().to_owned()),
            origins: HashMap::new(),
            last_name: OsString::new(),
        };

        add_modules(root, &mut files)?;
        if let Some(unit) = &root.unit {
            copy.working_dir = unit::assemble(root, unit, &mut files)?;
        }
        let runs_in = root.module().dir.on_disk().unwrap_or(root.dir.real());
        add_mentioned(&mut files, runs_in, depth)?;

        for name in [STATE_FILE, WORKSPACE_DIR, DATA_DIR] {
            scratch::remove(&copy.working_dir.join(name))?;
        }
        installed_modules::add(root, &mut files, &copy.working_dir)?;

        copy.origins = files.origins;
        copy.last_name = last_name_in(&copy.working_dir)?;
        scratch::write(&copy.sorting_last("_override.tf"), OVERRIDE.as_bytes())?;
        Ok(copy)
    }

    /// A path in the working folder with this ending, which the binary reads after all the root's own.
    pub fn sorting_last(&self, ending: &str) -> PathBuf {
        let mut name = self.last_name.clone();
        name.push(ending);
        self.working_dir.join(name)
    }

    /// Makes `bytes` the only state, as that of `workspace`.
    pub fn put_state(&self, workspace: &str, bytes: Option<&[u8]>) -> io::Result<()> {
        let states = self.working_dir.join(STATES);
        scratch::remove(&states)?;
        scratch::create_folders(&states.join(DEFAULT_WORKSPACE))?;
        scratch::create_folders(&states.join(workspace))?;

        match bytes {
            Some(bytes) => scratch::write(&states.join(workspace).join(STATE_FILE), bytes),
            None => Ok(()),
        }
    }
}

impl Drop for WorkingCopy {
    fn drop(&mut self) {
        let _ = scratch::remove(&self.top);
    }
}

fn add_modules(root: &Root, files: &mut FileCopy) -> Result<(), Obstacle> {
    for node in root.tree.nodes.iter().filter(|node| !node.is_remote) {
        let Some(dir) = node.module.dir.on_disk() else {
            continue;
        };
        files.add(dir)?;

        // A call may reach its module through a link.
        let sources = node.module.calls.values().flat_map(|call| &call.source);
        for source in sources.filter(|source| source.starts_with('.')) {
            files.add(&normalize(&dir.join(source)))?;
        }
    }

    let tests = root.tree.tests.iter().map(|test| &test.source.path);
    let plugins = root
        .vendored
        .packages
        .iter()
        .map(|found| &found.package.path);
    for path in tests.chain(plugins).filter_map(FilePath::on_disk) {
        files.add(path)?;
    }
    Ok(())
}

fn last_name_in(folder: &Path) -> io::Result<OsString> {
    // A name that starts with a dot would hide our own files.
    let mut last = OsString::from("a");
    for entry in fs::read_dir(folder)? {
        last = last.max(entry?.file_name());
    }
    Ok(last)
}
