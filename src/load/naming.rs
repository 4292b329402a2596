//! Gives real paths the names that the user would type for them.

use std::path::{Path, PathBuf};

use crate::value::path::{FilePath, relative, slashed};

pub struct Naming {
    /// The real working folder.
    pub here: PathBuf,
    /// Whether the user typed absolute paths.
    pub absolute: bool,
    /// The folders that were given, as they were typed.
    pub anchors: Vec<FilePath>,
}

impl Naming {
    pub fn name(&self, real: PathBuf) -> FilePath {
        let anchored = self.anchors.iter().find_map(|anchor| {
            Some(Path::new(anchor.shown()).join(real.strip_prefix(anchor.real()).ok()?))
        });
        let typed = anchored.unwrap_or_else(|| {
            if self.absolute {
                real.clone()
            } else {
                relative(&real, &self.here)
            }
        });
        FilePath::new(real, slashed(&typed))
    }
}
