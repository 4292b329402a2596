//! Walks a folder in parallel. Hidden and git-ignored files count, since most states are both.
//! Links to folders are not followed, so there are no loops.

use std::sync::Arc;

use rayon::prelude::*;

use super::disk::{Disk, EntryKind, Folder};
use crate::model::policy::Scope;
use crate::value::limits::FOLDER_DEPTH;
use crate::value::path::FilePath;

const PASSED_OVER: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

pub fn walk(disk: &Disk, scope: &Scope, path: &FilePath, depth: usize) -> Vec<Arc<Folder>> {
    if depth > FOLDER_DEPTH {
        disk.fail(
            path,
            format!("it lies deeper than the limit of {FOLDER_DEPTH} folders; leave it out with --exclude"),
        );
        return Vec::new();
    }
    let folder = disk.folder(path);
    let inside = folder.entries.iter().filter(|entry| {
        entry.kind == EntryKind::Folder && !PASSED_OVER.iter().any(|name| entry.name == *name)
    });
    let inside: Vec<FilePath> = inside
        .map(|entry| path.join(&entry.name))
        .filter(|path| !scope.is_excluded(path.real()))
        .collect();
    let below: Vec<Arc<Folder>> = inside
        .par_iter()
        .flat_map_iter(|path| walk(disk, scope, path, depth + 1))
        .collect();
    [vec![folder], below].concat()
}
