//! Which of the folders and files below the inputs one loading takes.

use std::collections::HashSet;

use super::survey::{Affected, Part};
use crate::io::disk::Folder;
use crate::value::path::FilePath;

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    Everything,
    Affected(&'a Affected),
    Part {
        part: &'a Part,
        /// The states and lock files that the roots of earlier parts have claimed.
        claimed: &'a HashSet<FilePath>,
    },
}

impl Selection<'_> {
    pub fn has_folder(self, folder: &Folder) -> bool {
        match self {
            Self::Everything => true,
            Self::Affected(affected) => affected.has_folder(folder),
            Self::Part { part, .. } => part.has_folder(folder),
        }
    }

    /// `path` is that of a state or lock file which `folder` lists.
    pub fn has_file(self, folder: &Folder, path: &FilePath) -> bool {
        match self {
            Self::Everything => true,
            Self::Affected(affected) => affected.has_folder(folder) || affected.has_file(path),
            Self::Part { part, claimed } => {
                part.has_folder(folder) && (folder.has_code() || !claimed.contains(path))
            }
        }
    }
}
