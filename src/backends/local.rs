//! A state in a file, under Terraform's own file lock.
//!
//! On Unix that lock belongs to the process and ends when any handle to the file is closed. So
//! while it is held, the file is only read through the handle that was locked.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};

use super::budget::{self, Reservation};
use super::store::{LockAttempt, Locked, Receipt, Store};
use crate::io::atomic::{self, CHANGED, Staged};
use crate::io::files::{self, SizeLimit, explain};
use crate::io::system;
use crate::model::stored::Snapshot;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;

pub struct LocalStore(pub FilePath);

/// The bytes of a state file, read without its lock.
pub struct LocalBytes {
    pub bytes: Vec<u8>,
    /// Who has the file locked, if anyone.
    holder: Option<LockInfo>,
    /// Counts the bytes against the memory budget until this is dropped.
    _memory: Reservation,
}

impl LocalStore {
    pub fn bytes(&self) -> Result<LocalBytes> {
        let size = files::inspect(self.0.real(), SizeLimit::STATE)?.len();
        let memory = budget::reserve(size);
        let file = File::open(self.0.real()).map_err(explain)?;
        let holder = system::is_locked(&file).then(|| self.lock_info());

        match (files::read_all(&file, size, SizeLimit::STATE), holder) {
            (Ok(bytes), holder) => Ok(LocalBytes {
                bytes,
                holder,
                _memory: memory,
            }),
            // Windows does not let a locked file be read.
            (Err(error), Some(holder)) => {
                Err(error.context(format!("it is locked by {}", holder.describe_holder())))
            }
            (Err(error), None) => Err(error),
        }
    }

    /// The record that Terraform leaves beside a file that it has locked. It only describes the
    /// lock: a stale one blocks nothing.
    fn lock_info(&self) -> LockInfo {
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
}

impl Store for LocalStore {
    fn read(&self) -> Result<Snapshot> {
        let read = self.bytes()?;
        Ok(Snapshot {
            document: state::parse(&read.bytes),
            holder: read.holder,
            remote: None,
        })
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        let size = files::inspect(self.0.real(), SizeLimit::STATE)?.len();
        let file = File::options()
            .read(true)
            .write(true)
            .open(self.0.real())
            .map_err(explain)
            .context("it cannot be opened for writing")?;

        let was_free = system::try_lock(&file)
            .map_err(explain)
            .context("it cannot be locked")?;
        if !was_free {
            return Ok(LockAttempt::HeldBy(self.lock_info()));
        }

        Ok(LockAttempt::Taken(Box::new(LockedFile {
            path: &self.0,
            file,
            size,
            backup: None,
            new: None,
            _memory: budget::reserve(size),
        })))
    }
}

/// Dropping it closes the file, which releases the lock.
struct LockedFile<'a> {
    path: &'a FilePath,
    file: File,
    size: u64,
    backup: Option<Staged>,
    new: Option<Staged>,
    _memory: Reservation,
}

impl Locked for LockedFile<'_> {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        // Another repair may have renamed its result into place between our opening and our locking.
        ensure!(system::is_at(&self.file, self.path.real())?, CHANGED);
        files::read_all(&self.file, self.size, SizeLimit::STATE)
    }

    fn back_up(&mut self, original: &[u8]) -> Result<()> {
        self.backup = Some(Staged::beside(self.path.real(), original)?);
        Ok(())
    }

    fn stage(&mut self, new: &[u8]) -> Result<()> {
        self.new = Some(Staged::beside(self.path.real(), new)?);

        // The backup is synced only now, so that the disk could work on it during the rewrite.
        for staged in self.backup.iter().chain(&self.new) {
            staged.sync()?;
        }
        Ok(())
    }

    fn commit(&mut self, _: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        let path = self.path.real();
        let metadata = self.file.metadata()?;
        let backup = self.backup.take().context("nothing was staged")?;
        let new = self.new.take().context("nothing was staged")?;
        backup.copy_owner(&metadata);
        new.copy_owner(&metadata);

        let backup_suffix = backup.keep_as_backup(path)?;
        if let Err(error) = new.put_at(path, Some(metadata.permissions())) {
            let _ = fs::remove_file(atomic::with_ending(path, &backup_suffix));
            return Err(error);
        }

        // A Terraform that waits for the lock still has the old file open, and must not use it.
        let mut notes = Vec::new();
        if let Err(error) = system::spoil_replaced_file(&self.file) {
            notes.push(format!(
                "a Terraform that was waiting for the lock must be started again ({error})"
            ));
        }
        if system::has_other_names(&metadata) {
            notes.push("the file had other hard links, which still hold the original".into());
        }
        Ok(Receipt {
            backup: Some(atomic::shown_backup(self.path, &backup_suffix)),
            notes,
            ..Receipt::default()
        })
    }
}
