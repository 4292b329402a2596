//! Gives real paths the names that the user would type for them.
//!
//! A path below an input starts as that input was typed, even if it was typed through a link.

use std::path::{Path, PathBuf};

use crate::value::path::{FilePath, relative, slashed};

#[derive(Clone)]
pub struct Naming {
    /// The real path of the working folder.
    pub working_dir: PathBuf,
    /// Whether the user typed absolute paths, and so expects them back.
    pub absolute: bool,
    /// The folders that were given on the command line.
    pub typed_folders: Vec<FilePath>,
}

impl Naming {
    pub fn name(&self, real: PathBuf) -> FilePath {
        let shown = slashed(&self.as_typed(&real));
        FilePath::new(real, shown)
    }

    fn as_typed(&self, real: &Path) -> PathBuf {
        for folder in &self.typed_folders {
            if let Ok(inside) = real.strip_prefix(folder.real()) {
                return Path::new(folder.shown()).join(inside);
            }
        }

        if self.absolute {
            real.to_owned()
        } else {
            relative(real, &self.working_dir)
        }
    }
}
