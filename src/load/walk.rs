//! Walks a folder in parallel.
//!
//! Hidden and git-ignored files count, since lock files are hidden and most states are ignored.
//! Links to folders are not followed, so there are no loops.

use std::sync::Arc;

use rayon::prelude::*;

use super::files::Files;
use crate::config::names::{DATA_DIR, TERRAGRUNT_CACHE};
use crate::io::backup_folder::BACKUP_FOLDER;
use crate::io::disk::{EntryKind, Folder};
use crate::model::scope::{PathKind, Scope};
use crate::modules::holds_installed_modules;
use crate::value::limits::FOLDER_DEPTH;
use crate::value::path::FilePath;

const PASSED_OVER: [&str; 4] = [".git", DATA_DIR, TERRAGRUNT_CACHE, BACKUP_FOLDER];

/// The folder at `path` and all those below it that are not excluded.
pub fn walk(files: &Files, scope: &Scope, path: &FilePath) -> Vec<Arc<Folder>> {
    walk_at_depth(files, scope, path, 0)
}

fn walk_at_depth(files: &Files, scope: &Scope, path: &FilePath, depth: usize) -> Vec<Arc<Folder>> {
    if depth > FOLDER_DEPTH {
        files.fail(path, format!("it lies deeper than the limit of {FOLDER_DEPTH} folders; leave it out with --exclude"));
        return Vec::new();
    }

    let folder = files.folder(path);
    let subfolders: Vec<FilePath> = folder
        .entries
        .iter()
        .filter(|entry| entry.kind == EntryKind::Folder)
        .map(|entry| path.join(&entry.name))
        .filter(|path| !is_passed_over(files, path) && !scope.is_excluded(path, PathKind::Folder))
        .collect();

    let mut folders = vec![folder];
    folders.par_extend(
        subfolders
            .par_iter()
            .flat_map_iter(|path| walk_at_depth(files, scope, path, depth + 1)),
    );
    folders
}

/// Whether a folder holds only copies of other things.
pub fn is_passed_over(files: &Files, folder: &FilePath) -> bool {
    PASSED_OVER.contains(&folder.name()) || holds_installed_modules(files.disk, folder.real())
}
