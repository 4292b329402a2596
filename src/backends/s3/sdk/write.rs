//! Replaces a state in S3 in the order that keeps the object and its digest safe.
//!
//! The order is: backup, journal note, conditional write of the object, digest, read back. Whichever
//! request fails or loses its answer, the message says what is in place and how to finish.

use anyhow::{Context, Result, bail, ensure};
use aws_sdk_s3::operation::get_object::GetObjectOutput;

use super::error::RequestError;
use super::items;
use super::locks::OurLocks;
use super::object::Object;
use super::overwrite::{self, Overwrite, Tags};
use super::read::{Fetched, fetch};
use crate::backends::backend::WriteOptions;
use crate::backends::backups::NO_BACKUP_FOLDER;
use crate::backends::budget::Reservation;
use crate::backends::replace::digest_of;
use crate::backends::s3::aws_cli::put_digest_command;
use crate::backends::s3::journal::Journal;
use crate::backends::store::{LockAttempt, Locked, MaybeWritten, Receipt};
use crate::io::atomic::CHANGED;
use crate::io::backup::BackupPlace;
use crate::io::interrupts;
use crate::model::stored::{DigestCheck, Snapshot};
use crate::value::hash::StateDigest;
use crate::value::shell::Shell;
use crate::value::words::join;

pub fn try_lock(
    object: Object,
    journal: Option<Journal>,
    options: &WriteOptions,
) -> Result<LockAttempt<'static>> {
    // A lock in S3 never expires, so from here on Ctrl-C must not end the process.
    interrupts::defer();
    interrupts::check()?;

    let mut locks = OurLocks::none_yet(object.clone());
    let holder = if options.lock { locks.take() } else { Ok(None) };
    match holder {
        Ok(None) => Ok(LockAttempt::Taken(Box::new(LockedObject {
            object,
            journal,
            shell: options.shell,
            locks,
            seen: None,
            backup: None,
            tags: Tags::None,
            is_locked: options.lock,
        }))),
        // We may have got the first lock and not the second.
        Ok(Some(holder)) => {
            locks.release()?;
            Ok(LockAttempt::HeldBy(holder))
        }
        Err(error) => match locks.release() {
            Ok(()) => Err(error),
            Err(still_locked) => bail!("{error:#}\n{still_locked:#}"),
        },
    }
}

struct LockedObject {
    object: Object,
    /// None if there is no folder for backups, in which case only a digest can be written.
    journal: Option<Journal>,
    shell: Shell,
    locks: OurLocks,
    seen: Option<SeenUnderLock>,
    backup: Option<String>,
    tags: Tags,
    is_locked: bool,
}

struct SeenUnderLock {
    headers: Option<GetObjectOutput>,
    digests: DigestCheck,
    memory: Reservation,
}

impl Locked for LockedObject {
    fn read(&mut self, before: &Snapshot) -> Result<Vec<u8>> {
        let Fetched {
            headers,
            bytes,
            memory,
        } = fetch(&self.object)?;
        let digests = before.digests().context(CHANGED)?;
        let stored = items::stored_digest(&self.object, digests.computed)?;
        ensure!(digests.stored == stored, CHANGED);

        self.seen = Some(SeenUnderLock {
            headers,
            digests,
            memory,
        });
        Ok(bytes)
    }

    fn back_up(&mut self, original: &[u8], _: Option<&BackupPlace>) -> Result<()> {
        self.backup = Some(self.journal()?.back_up(original)?);
        Ok(())
    }

    fn prepare(&mut self, _: &[u8]) -> Result<()> {
        self.tags = overwrite::tags(&self.object)?;
        Ok(())
    }

    fn commit(&mut self, new: Vec<u8>, digest: StateDigest) -> Result<Receipt> {
        let seen = self.seen.take().context(CHANGED)?;
        let headers = seen.headers;

        if let Some(stored) = seen.digests.stored {
            self.journal()?.begin_write(stored, digest)?;
        }
        let written = Overwrite {
            object: &self.object,
            bytes: new.into(),
            old: headers.as_ref(),
            is_locked: self.is_locked,
        }
        .send(&self.tags);
        // Reading back needs the memory budget again.
        drop(seen.memory);

        let mut notes = self.notes();
        match written {
            Ok(loss) => notes.extend(loss.map(str::to_owned)),
            Err(error) => self.check_whether_it_arrived(error, digest)?,
        }

        Ok(Receipt {
            unfinished: self.finish(digest).err(),
            backup: self.backup.take(),
            // A bucket that keeps no versions calls the current one "null".
            version_id: headers
                .and_then(|headers| headers.version_id)
                .filter(|id| id != "null"),
            notes,
        })
    }

    fn set_digest(&mut self, digest: Option<StateDigest>) -> Result<Receipt> {
        self.seen.take().context(CHANGED)?;

        for table in &self.object.tables {
            match digest {
                Some(digest) => items::store_digest(&self.object, table, digest)?,
                None => items::delete_digest(&self.object, table)?,
            }
        }
        self.end_write();
        Ok(Receipt::default())
    }

    fn free_memory(&mut self) {
        self.seen = None;
    }

    fn release(self: Box<Self>) -> Result<()> {
        self.locks.release()
    }
}

impl LockedObject {
    fn journal(&self) -> Result<&Journal> {
        self.journal.as_ref().context(NO_BACKUP_FOLDER)
    }

    fn end_write(&self) {
        if let Some(journal) = &self.journal {
            journal.end_write();
        }
    }

    fn object_has_digest(&self, digest: StateDigest) -> Result<bool> {
        Ok(digest_of(&fetch(&self.object)?.bytes) == Some(digest))
    }

    /// A write whose answer was lost has still happened, and its retry then fails the condition.
    /// So a failed write counts as done if the object has the new digest.
    fn check_whether_it_arrived(&self, error: RequestError, digest: StateDigest) -> Result<()> {
        match self.object_has_digest(digest) {
            Ok(true) => Ok(()),
            Ok(false) => Err(error.into()),
            Err(_) => bail!(MaybeWritten(format!(
                "{error}\nit is not known whether the write arrived; run the same command again, which finishes \
                 either case. The original is in {}",
                self.backup.as_deref().unwrap_or_default()
            ))),
        }
    }

    /// Stores the digest of the object that was written, and reads both back. The error says what
    /// is left to do.
    fn finish(&self, digest: StateDigest) -> Result<(), String> {
        let tables = &self.object.tables;
        for (index, table) in tables.iter().enumerate() {
            if let Err(error) = items::store_digest(&self.object, table, digest) {
                let commands = tables[index..].iter().map(|table| {
                    put_digest_command(&table.location, &table.name, digest, self.shell)
                });
                return Err(format!(
                    "THE STATE WAS WRITTEN BUT ITS DIGEST WAS NOT, so Terraform cannot load it yet: {error}\n\
                     run the same command again, or finish with:\n{}",
                    join(commands, "\n")
                ));
            }
        }
        self.end_write();

        match self.reads_back_as(digest) {
            Ok(true) => Ok(()),
            Ok(false) => Err("the state was written, but reads back differently: something else is writing to it; \
                              scan it again".into()),
            Err(error) => Err(format!(
                "the state and its digest were written, but could not be read back ({error:#}); scan it again"
            )),
        }
    }

    fn reads_back_as(&self, digest: StateDigest) -> Result<bool> {
        if !self.object_has_digest(digest)? {
            return Ok(false);
        }
        let stored = items::stored_digests(&self.object)?;
        Ok(stored.iter().all(|stored| *stored == Some(digest)))
    }

    fn notes(&self) -> Vec<String> {
        if !self.object.tables.is_empty() || self.object.location.from_backend {
            return Vec::new();
        }
        vec!["no table was given, so if the backend has a `dynamodb_table`, its digest must now be set to this one".into()]
    }
}
