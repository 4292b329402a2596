//! Keeps the original of a file, where git will not add it if it is a secret.
//!
//! A backup is named `NAME.<unix seconds>.backup`, as Terraform names its own. It appears whole or
//! not at all, never overwrites another, and can be read by its owner only. The name and both
//! places are released, so they must not change.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::files::{explain, read_text, with_ending};
use super::staged::{IGNORE_EVERYTHING, Staged, folder_of};
use super::{git, system};
use crate::value::path::{FilePath, slashed};

/// The folder, beside the file, for a backup that git would otherwise add.
pub const IGNORED_FOLDER: &str = ".terraform-doctor-backups";

#[derive(Clone, Copy, PartialEq)]
pub enum BackupPlace {
    Beside,
    IgnoredFolder,
}

impl BackupPlace {
    /// The place for the backup of something that git must never get. `path` need not exist.
    pub fn for_secret(path: &Path) -> Self {
        let Some(top) = git::work_tree_of(path) else {
            return Self::Beside;
        };
        match git::ignored_in(top, &[&backup_path(path, now())]) {
            Some(ignored) if !ignored.is_empty() => Self::Beside,
            _ => Self::IgnoredFolder,
        }
    }
}

/// The places for the backups of many files, for which git is asked once in each work tree.
pub struct BackupPlaces<'a> {
    exposed: HashSet<&'a Path>,
}

impl<'a> BackupPlaces<'a> {
    pub fn find(files: impl IntoIterator<Item = &'a Path>) -> Self {
        let exposed = git::by_work_tree(files)
            .into_iter()
            .flat_map(|(top, files)| exposed_by_backup(top, files))
            .collect();
        Self { exposed }
    }

    pub fn of(&self, file: &Path) -> BackupPlace {
        if self.exposed.contains(file) {
            BackupPlace::IgnoredFolder
        } else {
            BackupPlace::Beside
        }
    }
}

/// The files that git ignores although it would add a backup beside them. If git does not answer,
/// any of them may be such a file.
fn exposed_by_backup<'a>(top: &Path, files: Vec<&'a Path>) -> Vec<&'a Path> {
    let seconds = now();
    let backups: Vec<PathBuf> = files
        .iter()
        .map(|file| backup_path(file, seconds))
        .collect();
    let mut asked: Vec<&Path> = backups.iter().map(PathBuf::as_path).collect();
    asked.extend(files.iter().copied());

    let Some(ignored) = git::ignored_in(top, &asked) else {
        return files;
    };
    files
        .iter()
        .zip(&backups)
        .filter(|(file, backup)| ignored.contains(**file) && !ignored.contains(backup.as_path()))
        .map(|(file, _)| *file)
        .collect()
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn backup_path(path: &Path, seconds: i64) -> PathBuf {
    with_ending(path, &format!(".{seconds}.backup"))
}

/// A copy of an original that leaves no trace unless it is kept.
pub struct StagedBackup {
    staged: Staged,
    original: PathBuf,
    place: BackupPlace,
}

impl StagedBackup {
    pub fn new(original: &Path, bytes: &[u8], place: BackupPlace) -> Result<Self> {
        let staged = Staged::beside(original, bytes)
            .map_err(explain)
            .context("nothing was changed, because its backup could not be written")?;
        Ok(Self {
            staged,
            original: original.to_owned(),
            place,
        })
    }

    pub fn copy_owner(&self, like: &Metadata) {
        system::copy_owner(self.staged.file(), like);
    }

    /// Waits until the bytes are on the disk. It must come before [`Self::keep`].
    pub fn sync(&self) -> Result<()> {
        self.staged.sync().map_err(explain)
    }

    pub fn keep(self) -> Result<Backup> {
        let path = self
            .take_name()
            .context("nothing was changed, because its backup could not be written")?;
        Ok(Backup {
            path,
            place: self.place,
        })
    }

    /// Takes a later number if that of this second is in use.
    fn take_name(&self) -> Result<PathBuf> {
        let stem = stem(&self.original, self.place);
        if self.place == BackupPlace::IgnoredFolder {
            create_ignored_folder(folder_of(&stem))?;
        }

        let mut seconds = now();
        loop {
            let path = backup_path(&stem, seconds);
            match self.staged.create_at(&path) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => seconds += 1,
                Err(error) => return Err(explain(error)),
            }
        }
    }
}

/// The path to which a backup's ending is added.
fn stem(original: &Path, place: BackupPlace) -> PathBuf {
    match place {
        BackupPlace::Beside => original.to_owned(),
        BackupPlace::IgnoredFolder => original
            .with_file_name(IGNORED_FOLDER)
            .join(original.file_name().unwrap_or_default()),
    }
}

/// Creates the folder with its `.gitignore`, or checks the ones that are there.
fn create_ignored_folder(folder: &Path) -> Result<()> {
    unless_it_exists(create_folder_like_parent(folder))?;
    ensure!(
        fs::symlink_metadata(folder).map_err(explain)?.is_dir(),
        "{IGNORED_FOLDER} beside it is not a folder; move that away"
    );

    let rules = folder.join(".gitignore");
    unless_it_exists(create_rules(&rules))?;
    ensure!(
        !rules.is_symlink() && read_text(&rules)?.trim_ascii_end() == b"*",
        "git might add it, since {IGNORED_FOLDER}/.gitignore holds more than `*`; delete that file"
    );
    Ok(())
}

/// After a run as root, the owner of the files must still be able to move a backup back.
fn create_folder_like_parent(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    if let Ok(opened) = File::open(folder) {
        system::copy_owner(&opened, &fs::metadata(folder_of(folder))?);
    }
    system::sync_folder(folder_of(folder));
    Ok(())
}

fn create_rules(path: &Path) -> io::Result<()> {
    let staged = Staged::beside(path, IGNORE_EVERYTHING.as_bytes())?;
    system::give_ordinary_access(staged.file());
    staged.sync()?;
    staged.create_at(path)
}

fn unless_it_exists(created: io::Result<()>) -> Result<()> {
    match created {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(explain(error)),
        _ => Ok(()),
    }
}

/// A backup that has its name.
pub struct Backup {
    path: PathBuf,
    place: BackupPlace,
}

impl Backup {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its name in reports. If `original` is a link, it lies with the target.
    pub fn shown(&self, original: &FilePath) -> String {
        let typed = Path::new(original.shown());
        if typed.is_symlink() {
            return slashed(&self.path);
        }

        let name = self.path.file_name().unwrap_or_default();
        slashed(&stem(typed, self.place).with_file_name(name))
    }

    /// Deletes the backup of a file that is the original again.
    pub fn discard(self) {
        let _ = fs::remove_file(self.path);
    }
}
