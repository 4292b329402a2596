//! A state in a file, under Terraform's own file lock.
//!
//! On Unix that lock belongs to the process and ends when any handle to the file is closed. So
//! while it is held, the file is only used through the handle that was locked.
//!
//! A rename replaces the file in one step, so that is the usual way to write it. But Terraform opens a
//! state once, and then waits for the lock, reads and writes through that handle. So a file that
//! another program has open is overwritten instead, and that program goes on with the live state.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::budget::{self, Reservation};
use super::store::{LockAttempt, Locked, MaybeWritten, Receipt, Store};
use crate::io::atomic::{self, CHANGED};
use crate::io::backup::{Backup, BackupPlace, IGNORED_FOLDER, StagedBackup};
use crate::io::files::{self, SizeLimit, explain};
use crate::io::staged::Staged;
use crate::io::{in_place, system};
use crate::model::stored::Snapshot;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;
use crate::value::parallel::side_by_side;
use crate::value::path::FilePath;

const NOT_WRITTEN: &str = "nothing was changed, because it could not be written";
const NO_BACKUP: &str = "no backup was staged";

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
    fn read_unlocked(&self) -> Result<LocalBytes> {
        let size = files::inspect(self.0.real(), SizeLimit::STATE)?.len();
        let memory = budget::reserve(size);
        let file = File::open(self.0.real()).map_err(explain)?;
        let holder = system::is_locked(&file).then(|| self.lock_info());

        match (files::read_all(&file, size, SizeLimit::STATE), holder) {
            (Ok(bytes), None) if in_place::is_unfinished(&bytes) => bail!(
                "a repair was killed while it wrote this state; copy the newest backup over it, which is \
                 NAME.<unix seconds>.backup beside it or in {IGNORED_FOLDER}, and run fix again"
            ),
            (Ok(bytes), Some(_)) if in_place::is_unfinished(&bytes) => {
                bail!("another repair is writing it; try again")
            }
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
        let file = atomic::open_writable(self.0.real())?;

        let was_free = system::try_lock(&file)
            .map_err(explain)
            .context("it cannot be locked")?;
        if !was_free {
            return Ok(LockAttempt::HeldBy(self.lock_info()));
        }

        Ok(LockAttempt::Taken(Box::new(LockedFile {
            path: &self.0,
            file,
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
    file: File,
    staged_backup: Option<StagedBackup>,
    /// The new state, unless another program had the file open.
    staged: Option<Staged>,
    /// Set once the state has been written.
    backup: Option<Backup>,
    memory: Option<Reservation>,
}

impl Locked for LockedFile<'_> {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        self.check_names()?;

        let size = self.file.metadata()?.len();
        SizeLimit::STATE.check(size)?;
        self.memory = Some(budget::reserve(size));
        self.file.rewind()?;
        files::read_all(&self.file, size, SizeLimit::STATE)
    }

    fn back_up(&mut self, original: &[u8], place: BackupPlace) -> Result<()> {
        let backup = StagedBackup::new(self.path.real(), original, place)?;
        backup.copy_owner(&self.file.metadata()?);
        self.staged_backup = Some(backup);
        Ok(())
    }

    /// The backup is synced only now, so that the disk could work on it during the rewrite.
    fn prepare(&mut self, new: &[u8]) -> Result<()> {
        let backup = self.staged_backup.as_ref().context(NO_BACKUP)?;
        let (synced, staged) = side_by_side(
            || backup.sync(),
            || stage_unless_open(self.path.real(), new),
        );

        self.staged = staged.map_err(explain).context(NOT_WRITTEN)?;
        synced
    }

    fn begin_commit(&mut self, new: &[u8]) -> Result<()> {
        self.check_names()?;
        let backup = self.staged_backup.take().context(NO_BACKUP)?.keep()?;

        match self.replace_unless_open() {
            Ok(Replacement::Done) => {}
            Ok(Replacement::NotSafe) => {
                if let Err(error) = in_place::overwrite(&self.file, new) {
                    return Err(self.put_back(backup, explain(error)));
                }
            }
            Err(error) => {
                backup.discard();
                return Err(explain(error).context(NOT_WRITTEN));
            }
        }
        self.backup = Some(backup);
        Ok(())
    }

    fn commit(&mut self, _: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        Ok(Receipt {
            backup: self.backup.as_ref().map(|backup| backup.shown(self.path)),
            ..Receipt::default()
        })
    }

    fn free_memory(&mut self) {
        self.memory = None;
    }
}

enum Replacement {
    Done,
    /// Another program has the file open, or a new file could not get the same access rights.
    NotSafe,
}

fn stage_unless_open(path: &Path, new: &[u8]) -> io::Result<Option<Staged>> {
    if system::may_be_open_elsewhere(path) {
        return Ok(None);
    }

    let staged = Staged::beside(path, new)?;
    staged.sync()?;
    Ok(Some(staged))
}

impl LockedFile<'_> {
    fn replace_unless_open(&mut self) -> io::Result<Replacement> {
        let path = self.path.real();
        let Some(staged) = self.staged.take() else {
            return Ok(Replacement::NotSafe);
        };

        // Staging a large state takes long enough for another program to have opened it meanwhile.
        if system::copy_access(staged.file(), &self.file).is_err()
            || system::may_be_open_elsewhere(path)
        {
            return Ok(Replacement::NotSafe);
        }
        staged.replace(path)?;

        // A Terraform of another user, container or machine cannot be seen. If one is waiting for the
        // lock, it must fail, and not apply into the old file. The state itself is whole either way.
        let _ = in_place::discard(&self.file);
        Ok(Replacement::Done)
    }

    /// Fails unless the state's path is the one name of the file that we have open. Another name may
    /// be a snapshot, or the state of a root that cannot read the repair.
    fn check_names(&self) -> Result<()> {
        ensure!(system::is_at(&self.file, self.path.real())?, CHANGED);
        ensure!(
            !system::has_other_names(self.path.real()),
            "it has other hard links, which a repair would change too; turn them into copies or symbolic \
             links, or give --out"
        );
        Ok(())
    }

    /// Restores the original after a write that failed, and returns the error to report.
    fn put_back(&self, backup: Backup, cause: anyhow::Error) -> anyhow::Error {
        let restored =
            fs::read(backup.path()).and_then(|original| in_place::overwrite(&self.file, &original));
        if restored.is_err() {
            return cause.context(MaybeWritten(format!(
                "THE STATE MAY BE DAMAGED; copy {} over it. It could not be written",
                backup.shown(self.path)
            )));
        }

        backup.discard();
        cause.context(NOT_WRITTEN)
    }
}
