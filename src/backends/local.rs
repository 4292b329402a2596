//! A state in a file, under Terraform's own file lock.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};

use super::budget::{self, Share};
use super::{Locked, Receipt, Store};
use crate::io::files::{self, CHANGED, Staged, explain};
use crate::io::system;
use crate::model::stored::Snapshot;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;
use crate::value::limits::STATE_BYTES;
use crate::value::path::FilePath;

const WHAT: &str = "a state";

pub struct LocalStore(pub FilePath);

impl LocalStore {
    /// The record beside the file. It only describes a lock: a stale one blocks nothing.
    fn holder(&self) -> LockInfo {
        let name = self
            .0
            .real()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let record = self
            .0
            .real()
            .with_file_name(format!(".{}.lock.info", name.trim_start_matches('.')));
        LockInfo::parse(&files::read_text(&record).unwrap_or_default())
    }

    /// The bytes, a share of the memory budget for them, and who has the file locked.
    pub fn bytes(&self) -> Result<(Vec<u8>, Share, Option<LockInfo>)> {
        let size = files::inspect(self.0.real(), WHAT, STATE_BYTES)?.len();
        let (share, file) = (
            budget::take(size),
            File::open(self.0.real()).map_err(explain)?,
        );
        let holder = system::is_locked(&file).then(|| self.holder());
        // Windows does not let a locked file be read.
        let bytes =
            files::read_all(&file, size, WHAT, STATE_BYTES).map_err(|error| match &holder {
                Some(holder) => error.context(format!("it is locked by {}", holder.holder())),
                None => error,
            })?;
        Ok((bytes, share, holder))
    }
}

impl Store for LocalStore {
    fn read(&self) -> Result<Snapshot> {
        let (bytes, _share, holder) = self.bytes()?;
        Ok(Snapshot {
            document: state::parse(&bytes),
            holder,
            remote: None,
        })
    }

    fn try_lock(&self) -> Result<Result<Box<dyn Locked + '_>, LockInfo>> {
        let size = files::inspect(self.0.real(), WHAT, STATE_BYTES)?.len();
        let file = File::options()
            .read(true)
            .write(true)
            .open(self.0.real())
            .map_err(explain)
            .context("it cannot be opened for writing")?;
        if !system::try_lock(&file)
            .map_err(explain)
            .context("it cannot be locked")?
        {
            return Ok(Err(self.holder()));
        }
        Ok(Ok(Box::new(LockedFile {
            path: &self.0,
            file,
            size,
            backup: None,
            new: None,
            _share: budget::take(size),
        })))
    }
}

struct LockedFile<'a> {
    path: &'a FilePath,
    file: File,
    size: u64,
    backup: Option<Staged>,
    new: Option<Staged>,
    _share: Share,
}

impl Locked for LockedFile<'_> {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        // Another repair may have renamed its result into place between our opening and our locking.
        ensure!(system::is_at(&self.file, self.path.real())?, CHANGED);
        files::read_all(&self.file, self.size, WHAT, STATE_BYTES)
    }

    fn back_up(&mut self, original: &[u8]) -> Result<()> {
        self.backup = Some(Staged::beside(self.path.real(), original)?);
        Ok(())
    }

    fn stage(&mut self, new: &[u8]) -> Result<()> {
        self.new = Some(Staged::beside(self.path.real(), new)?);
        self.backup
            .iter()
            .chain(&self.new)
            .try_for_each(Staged::sync)
    }

    fn commit(&mut self, _: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        let (path, metadata) = (self.path.real(), self.file.metadata()?);
        let (backup, new) = self
            .backup
            .take()
            .zip(self.new.take())
            .context("nothing was staged")?;
        let ending = backup.keep_as_backup(path, Some(&metadata))?;
        new.put_at(path, Some(&metadata), Some(metadata.permissions()))
            .inspect_err(|_| drop(fs::remove_file(files::with_ending(path, &ending))))?;
        let mut receipt = Receipt {
            backup: Some(files::shown_with_ending(self.path, &ending)),
            ..Receipt::default()
        };
        if let Err(error) = system::retire(&self.file) {
            receipt.notes.push(format!(
                "a Terraform that was waiting for the lock must be started again ({error})"
            ));
        }
        if system::has_other_names(&metadata) {
            receipt
                .notes
                .push("the file had other hard links, which still hold the original".into());
        }
        Ok(receipt)
    }
}
