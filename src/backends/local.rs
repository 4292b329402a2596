//! A state in a file, under Terraform's own file lock.
//!
//! On Unix that lock belongs to the process and ends when any handle to the file is closed. So
//! while it is held, the file is only used through the handle that was locked.
//!
//! A rename replaces the file in one step. But Terraform opens a state once, and then waits for the lock,
//! reads and writes through that handle. So a file that another program has open is not written.

use std::fs::File;
use std::io::{self, Seek, Write};

use anyhow::{Context, Result, anyhow, ensure};

use super::budget::{self, Reservation};
use super::store::{LockAttempt, Locked, OpenElsewhere, Receipt, Store};
use crate::io::atomic::{self, CHANGED};
use crate::io::backup::{Backup, BackupPlace, StagedBackup};
use crate::io::files::{self, SizeLimit, explain};
use crate::io::staged::Staged;
use crate::io::staged::folder_of;
use crate::io::system;
use crate::model::stored::Snapshot;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;
use crate::value::parallel::side_by_side;
use crate::value::path::FilePath;

const NOT_WRITTEN: &str = "nothing was changed, because it could not be written";
const OUT_OF_ORDER: &str = "the steps of its repair were taken out of order";

/// All that is left in a file once another has taken its name.
const REPLACED: &[u8] = b"REPLACED BY A REPAIR\n";

pub struct LocalStore(pub FilePath);

/// The bytes of a state file, read without its lock.
struct LocalBytes {
    bytes: Vec<u8>,
    /// Who has the file locked, if anyone.
    holder: Option<LockInfo>,
    /// Counts the bytes against the memory budget until this is dropped.
    _memory: Reservation,
}

impl LocalStore {
    /// Makes it an empty file if it is missing, as Terraform does, so that it can be locked.
    pub fn create_if_missing(&self) -> Result<()> {
        let path = self.0.real();
        if path.exists() {
            return Ok(());
        }
        std::fs::create_dir_all(folder_of(path)).map_err(explain)?;
        Staged::beside(path, &[])
            .and_then(|empty| empty.create_at(path))
            .map_err(explain)
    }

    fn read_unlocked(&self) -> Result<LocalBytes> {
        let size = files::inspect(self.0.real(), SizeLimit::STATE)?.len();
        let memory = budget::reserve(size);
        let file = File::open(self.0.real()).map_err(explain)?;
        let holder = system::is_locked(&file).then(|| self.lock_info());

        match (files::read_all(&file, size, SizeLimit::STATE), holder) {
            // Another run replaced it while it was being read.
            (Ok(_), _) if !system::is_at(&file, self.0.real())? => {
                Err(anyhow!("it changed while it was read; try again"))
            }
            (Ok(bytes), holder) => Ok(LocalBytes {
                bytes,
                holder,
                _memory: memory,
            }),
            // Windows does not let a locked file be read.
            (Err(error), Some(holder)) => Err(error.context(format!(
                "it is locked by {}",
                holder.describe_holder(jiff::Timestamp::now())
            ))),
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
        let read = self.read_unlocked()?;
        Ok(Snapshot {
            document: state::parse(&read.bytes),
            holder: read.holder,
            remote: None,
        })
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        Ok(self.read_unlocked()?.bytes)
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        files::inspect(self.0.real(), SizeLimit::STATE)?;
        let is_open_elsewhere = system::is_open_elsewhere(self.0.real());
        let file = atomic::open_writable(self.0.real())?;

        let was_free = system::try_lock(&file)
            .map_err(explain)
            .context("it cannot be locked")?;
        if !was_free {
            return Ok(LockAttempt::HeldBy(self.lock_info()));
        }

        if is_open_elsewhere {
            return Ok(LockAttempt::OpenElsewhere);
        }

        Ok(LockAttempt::Taken(Box::new(LockedFile {
            path: &self.0,
            file: Some(file),
            staged_backup: None,
            staged: None,
            backup: None,
            memory: None,
        })))
    }
}

/// Dropping it closes the file, which releases the lock.
struct LockedFile<'a> {
    path: &'a FilePath,
    /// None once it has been replaced.
    file: Option<File>,
    staged_backup: Option<StagedBackup>,
    /// The new state.
    staged: Option<Staged>,
    /// Set once the state has been written.
    backup: Option<Backup>,
    memory: Option<Reservation>,
}

impl Locked for LockedFile<'_> {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        self.check_names()?;

        let size = self.file()?.metadata()?.len();
        SizeLimit::STATE.check(size)?;
        self.memory = Some(budget::reserve(size));

        self.file()?.rewind()?;
        files::read_all(self.file()?, size, SizeLimit::STATE)
    }

    fn back_up(&mut self, original: &[u8], place: Option<&BackupPlace>) -> Result<()> {
        let backup = StagedBackup::new(original, place.context(OUT_OF_ORDER)?)?;
        backup.copy_owner(&self.file()?.metadata()?);
        self.staged_backup = Some(backup);
        Ok(())
    }

    /// The backup is synced only now, so that the disk could work on it during the rewrite.
    fn prepare(&mut self, new: &[u8]) -> Result<()> {
        let backup = self.staged_backup.as_ref().context(OUT_OF_ORDER)?;
        let (synced, staged) = side_by_side(|| backup.sync(), || self.stage(new));

        self.staged = Some(staged?);
        synced
    }

    fn begin_commit(&mut self, _: &[u8]) -> Result<()> {
        self.check_names()?;
        let backup = self.staged_backup.take().context(OUT_OF_ORDER)?.keep()?;

        if let Err(error) = self.replace() {
            backup.discard();
            return Err(error);
        }
        self.backup = Some(backup);
        Ok(())
    }

    fn commit(&mut self, _: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        Ok(Receipt {
            backup: self.backup.as_ref().map(Backup::shown),
            ..Receipt::default()
        })
    }

    fn free_memory(&mut self) {
        self.memory = None;
    }
}

impl LockedFile<'_> {
    fn file(&self) -> Result<&File> {
        self.file.as_ref().context(OUT_OF_ORDER)
    }

    fn stage(&self, new: &[u8]) -> Result<Staged> {
        let staged = atomic::stage(self.path.real(), new)?;
        atomic::copy_access(&staged, self.file()?)?;
        Ok(staged)
    }

    fn replace(&mut self) -> Result<()> {
        let path = self.path.real();
        let staged = self.staged.take().context(OUT_OF_ORDER)?;

        // Windows wants the file closed first, and then itself refuses to replace one that Terraform has open.
        let old = self.file.take().filter(|_| system::REPLACES_OPEN_FILES);

        // Staging a large state takes long enough for another program to have opened it meanwhile.
        ensure!(!system::is_open_elsewhere(path), OpenElsewhere);
        staged
            .replace_at_once(path)
            .map_err(explain)
            .context(NOT_WRITTEN)?;

        // A Terraform of another user, container or machine cannot be seen. If one is waiting for the
        // lock, it must fail, and not apply into the old file. The state itself is whole either way.
        if let Some(old) = old {
            let _ = spoil(old);
        }
        Ok(())
    }

    /// Fails unless the state's path is the one name of the file that we have open. Another name may
    /// be a snapshot, or the state of a root that cannot read the repair.
    fn check_names(&self) -> Result<()> {
        ensure!(system::is_at(self.file()?, self.path.real())?, CHANGED);
        ensure!(
            !system::has_other_names(self.path.real()),
            "it has other hard links, which a repair would change too; turn them into copies or symbolic \
             links, or give --out"
        );
        Ok(())
    }
}

/// Makes a file that has lost its name unfit to be taken for a state.
fn spoil(mut file: File) -> io::Result<()> {
    file.rewind()?;
    file.write_all(REPLACED)?;
    file.set_len(REPLACED.len() as u64)
}
