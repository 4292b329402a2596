//! The files that have changed, for a run that checks only what they can affect.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::io::links::through_links;
use crate::value::path::normalize;

/// Absolute paths, which need not exist any longer. One may be a link to a folder, or a submodule.
#[derive(Clone, Default)]
pub struct Changes(HashSet<PathBuf>);

/// What `--changed-since` compares with.
pub struct Base {
    /// By the top of each work tree.
    pub commits: HashMap<PathBuf, String>,
    /// The folders in which a file differs.
    pub changed_folders: HashSet<PathBuf>,
}

impl Changes {
    pub fn new(paths: HashSet<PathBuf>) -> Self {
        Self(paths)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.0.extend(paths);
    }

    /// Whether the path has changed, or something that it lies in.
    pub fn cover(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.0.contains(part))
    }

    /// The same, but a link also counts if what it leads to has changed or is gone.
    pub fn reach(&self, path: &Path) -> bool {
        if self.cover(path) {
            return true;
        }
        let Ok(written) = fs::read_link(path) else {
            return false;
        };

        self.cover(&normalize(&path.with_file_name(written))) || self.cover(&through_links(path))
    }
}
