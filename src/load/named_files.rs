//! Serves `file()` and its like. The configuration may be a stranger's, so nothing outside the inputs is told.

use std::path::Path;

use super::loader::Loader;
use crate::io::disk::EntryKind;
use crate::io::git;
use crate::io::links::through_links;
use crate::model::evaluation::Disk;
use crate::value::limits::{LISTED_FILES, VALUE_BYTES};

impl Loader<'_> {
    /// Whether a path lies in an input or in its work tree, once its links are followed.
    fn is_within_reach(&self, path: &Path) -> bool {
        let real = through_links(path);
        let mut inputs = self.policy.scope.inputs.iter();
        inputs.any(|input| {
            real.starts_with(input)
                || git::work_tree_of(input).is_some_and(|top| real.starts_with(top))
        })
    }
}

impl Disk for Loader<'_> {
    fn text(&self, file: &Path) -> Option<String> {
        if !self.is_file(file)? || file.metadata().ok()?.len() > VALUE_BYTES as u64 {
            return None;
        }
        String::from_utf8(
            self.files
                .disk
                .read(&self.files.disk.resolve(file)?)
                .ok()?
                .bytes()
                .to_vec(),
        )
        .ok()
    }

    fn is_file(&self, path: &Path) -> Option<bool> {
        // Terraform fails on anything else that is there.
        let is_file = path.is_file();
        (self.is_within_reach(path) && (is_file || !path.exists())).then_some(is_file)
    }

    fn files_below(&self, folder: &Path, depth: usize) -> Option<Vec<String>> {
        // A folder that is missing may be one that the pipeline fills.
        let top = self
            .files
            .disk
            .resolve(folder)
            .filter(|_| self.is_within_reach(folder))?;
        let mut waiting = vec![(top, String::new(), depth)];
        let (mut files, mut left) = (Vec::new(), LISTED_FILES);

        while let Some((path, prefix, depth)) = waiting.pop() {
            let folder = self.files.disk.folder(&path).ok()?;
            left = left.checked_sub(folder.entries.len())?;

            for entry in &folder.entries {
                let name = format!("{prefix}{}", entry.text());
                match entry.kind {
                    EntryKind::File => files.push(name),
                    EntryKind::Link if folder.path_of(entry).real().is_file() => files.push(name),
                    EntryKind::Link => return None,
                    _ if depth > 1 => waiting.push((folder.path_of(entry), name + "/", depth - 1)),
                    _ => {}
                }
            }
        }
        Some(files)
    }
}
