//! Chooses the backup folder for each file that a plan changes.
//!
//! It lies at the top of the git work tree of the file's input, or in that input if there is none. The
//! backup has the same path in it as the file has from there.

use std::path::{Path, PathBuf};

use crate::io::backup::BackupPlace;
use crate::io::backup_folder::BackupFolder;
use crate::io::git;
use crate::load::{Input, LoadOptions};
use crate::value::path::FilePath;

pub struct BackupPlaces<'a> {
    options: &'a LoadOptions,
    /// For each input on disk, its real path and the folder at its top.
    tops: Vec<(&'a Path, &'a Path)>,
    /// The folder of `--backup-dir`.
    pub chosen: Option<BackupFolder>,
}

impl<'a> BackupPlaces<'a> {
    pub fn new(options: &'a LoadOptions) -> Self {
        let inputs = options.inputs.iter();
        Self {
            options,
            tops: inputs.filter_map(input_and_top).collect(),
            chosen: options.backup_dir.clone().map(BackupFolder::chosen),
        }
    }

    /// None for what does not lie on disk.
    pub fn of(&self, file: &FilePath) -> Option<BackupPlace> {
        let real = file.on_disk()?;
        let top = self.top_of(real).or(real.parent())?;

        Some(BackupPlace {
            folder: self.chosen.clone().unwrap_or_else(|| self.folder_in(top)),
            stem: real.strip_prefix(top).map(PathBuf::from).ok()?,
        })
    }

    /// The folder that a later run looks into for this file's roots, whatever `--backup-dir` says.
    /// A remote state gets that of the first input.
    pub fn usual_folder(&self, file: &FilePath) -> Option<BackupFolder> {
        let first = self.tops.first().map(|(_, top)| *top);
        Some(self.folder_in(self.top_of(file.real()).or(first)?))
    }

    pub fn remove_unused_folders(&self) {
        for (_, top) in &self.tops {
            self.folder_in(top).remove_if_unused();
        }
    }

    /// One input may lie inside another.
    fn top_of(&self, file: &Path) -> Option<&'a Path> {
        let around = self
            .tops
            .iter()
            .filter(|(input, _)| file.starts_with(input));
        around.map(|(_, top)| *top).min()
    }

    fn folder_in(&self, top: &Path) -> BackupFolder {
        BackupFolder::inside(&self.options.naming.name(top.to_owned()))
    }
}

fn input_and_top(input: &Input) -> Option<(&Path, &Path)> {
    let path = input.on_disk()?.real();
    let folder = input.folder().map(FilePath::real).or(path.parent())?;
    Some((path, git::work_tree_of(folder).unwrap_or(folder)))
}
