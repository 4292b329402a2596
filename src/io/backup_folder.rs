//! The folder that holds backups. Only its owner can enter it, and git ignores it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use super::files::{explain, read_text};
use super::staged::{IGNORE_EVERYTHING, Staged, folder_of};
use super::{git, system};
use crate::value::memo::locked;
use crate::value::path::FilePath;

/// The name is released, so it must not change.
pub const BACKUP_FOLDER: &str = ".terraform-doctor-backups";

const RULES: &str = ".gitignore";

/// No thread may judge a folder that another has created and not yet given its `.gitignore`.
static CREATING: Mutex<()> = Mutex::new(());

/// It need not exist yet.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackupFolder {
    pub path: FilePath,
    /// False for a folder that has other things in it, and so is left as it is.
    is_ours: bool,
}

impl BackupFolder {
    pub fn inside(parent: &FilePath) -> Self {
        Self {
            path: parent.join(BACKUP_FOLDER),
            is_ours: true,
        }
    }

    /// A folder that the user chose. One that has other files cannot be hidden from git as a whole, so
    /// in a work tree it gets a folder of ours inside it.
    pub fn chosen(path: FilePath) -> Self {
        let _creating = locked(&CREATING);
        let is_empty = fs::read_dir(path.real()).map_or(true, |mut names| names.next().is_none());
        let is_ours = is_empty || ignores_itself(path.real());

        if !is_ours && git::work_tree_of(path.real()).is_some() {
            return Self::inside(&path);
        }
        Self { path, is_ours }
    }

    /// Creates the folder and the folders `below` it, or checks the ones that are there.
    pub fn create(&self, below: &Path) -> Result<PathBuf> {
        self.create_all(below).with_context(|| {
            format!(
                "{} cannot hold it; give another folder with --backup-dir",
                self.path
            )
        })
    }

    fn create_all(&self, below: &Path) -> Result<PathBuf> {
        if self.is_ours {
            self.create_top()?;
        }

        let mut folder = self.path.real().to_owned();
        for name in below {
            folder.push(name);
            create_private(&folder)?;
        }
        Ok(folder)
    }

    fn create_top(&self) -> Result<()> {
        let _creating = locked(&CREATING);
        let top = self.path.real();

        system::create_private_folders(folder_of(top)).map_err(explain)?;
        create_private(top)?;
        if self.path.name() == BACKUP_FOLDER {
            system::make_folder_private(top).map_err(explain)?;
        }

        if !top.join(RULES).exists() {
            unless_it_exists(create_rules(top))?;
        }
        ensure!(
            ignores_itself(top),
            "git might add what is in it, since its {RULES} holds more than `*`"
        );
        Ok(())
    }

    /// Deletes a folder of our own name in which nothing is kept.
    pub fn remove_if_unused(&self) {
        let top = self.path.real();
        if self.path.name() != BACKUP_FOLDER || fs::remove_dir(top).is_ok() {
            return;
        }

        let holds_only_rules = fs::read_dir(top).is_ok_and(|names| names.count() == 1);
        if !holds_only_rules || !ignores_itself(top) {
            return;
        }

        // Another run may have put something there meanwhile.
        if fs::remove_file(top.join(RULES)).is_ok() && fs::remove_dir(top).is_err() {
            let _ = create_rules(top);
        }
    }
}

/// A link is refused, since it could lead a secret out of the folder.
fn create_private(folder: &Path) -> Result<()> {
    unless_it_exists(create_like_parent(folder))?;
    ensure!(
        fs::symlink_metadata(folder).map_err(explain)?.is_dir(),
        "{} is not a folder",
        folder.display()
    );
    Ok(())
}

/// After a run as root, the owner of the files must still be able to move a backup back.
fn create_like_parent(folder: &Path) -> io::Result<()> {
    system::create_private_folder(folder)?;
    if let Ok(opened) = File::open(folder) {
        system::copy_owner(&opened, &fs::metadata(folder_of(folder))?);
    }
    system::sync_folder(folder_of(folder));
    Ok(())
}

fn create_rules(folder: &Path) -> io::Result<()> {
    let path = folder.join(RULES);
    let staged = Staged::beside(&path, IGNORE_EVERYTHING.as_bytes())?;
    system::give_ordinary_access(staged.file());
    staged.sync()?;
    staged.create_at(&path)
}

fn ignores_itself(folder: &Path) -> bool {
    let rules = folder.join(RULES);
    !rules.is_symlink() && read_text(&rules).is_ok_and(|text| text.trim_ascii_end() == b"*")
}

fn unless_it_exists(created: io::Result<()>) -> Result<()> {
    match created {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(explain(error)),
        _ => Ok(()),
    }
}
