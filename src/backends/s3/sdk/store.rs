//! Reads and replaces a state in S3 in the order that keeps object and digest safe.

use anyhow::{Context, Result, bail, ensure};
use aws_sdk_s3::operation::get_object::GetObjectOutput;

use super::locks::Held;
use super::object::{Object, size};
use super::{defer_interrupts, was_interrupted};
use crate::backends::budget::{self, Share};
use crate::backends::s3::aws_cli;
use crate::backends::s3::journal::Journal;
use crate::backends::{INTERRUPTED, Locked, Receipt, S3Options, Store, digest_of};
use crate::io::files::CHANGED;
use crate::model::stored::{DigestCheck, Remote, Snapshot};
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;

pub struct S3Store {
    pub object: Object,
    pub options: S3Options,
}

/// The object as it is now. A missing one has no headers and no bytes.
struct Fetched {
    headers: Option<GetObjectOutput>,
    bytes: Vec<u8>,
    share: Share,
}

impl S3Store {
    fn journal(&self) -> Option<Journal> {
        self.options
            .backup_dir
            .as_ref()
            .map(|folder| Journal::of(folder, &self.object.location))
    }

    fn fetch(&self) -> Result<Fetched> {
        let mut headers = self.object.open(&self.object.location.key)?;
        let share = budget::take(headers.as_ref().map_or(0, size));
        let bytes = headers
            .as_mut()
            .map(|headers| self.object.body(headers))
            .transpose()?
            .unwrap_or_default();
        Ok(Fetched {
            headers,
            bytes,
            share,
        })
    }

    fn read_once(&self) -> Result<Snapshot> {
        let Fetched {
            headers,
            bytes,
            share,
        } = self.fetch()?;
        let location = &self.object.location;
        ensure!(
            headers.is_some() || location.has_clean_key(),
            "there is no object with exactly this key; Terraform up to 1.5 dropped `./` and `//` from keys, so look for it without them"
        );
        let (document, computed) = (state::parse(&bytes), digest_of(&bytes));
        drop((bytes, share));
        let stored = self.object.stored_digest()?;
        let unfinished = stored != computed
            && stored
                .zip(computed)
                .zip(self.journal())
                .is_some_and(|((a, b), journal)| journal.shows(a, b));
        let modified = headers
            .as_ref()
            .and_then(|headers| headers.last_modified)
            .map(|time| time.to_string());
        let remote = Remote {
            location: location.clone(),
            exists: headers.is_some(),
            modified,
            digest: Some(DigestCheck {
                computed,
                stored,
                unfinished,
            }),
        };
        Ok(Snapshot {
            document,
            holder: self.object.holder()?,
            remote: Some(remote),
        })
    }
}

impl Store for S3Store {
    /// Someone's write may fall between our reads of object and digest, so a mismatch is read twice.
    fn read(&self) -> Result<Snapshot> {
        let first = self.read_once()?;
        if first.digest_mismatch().is_some() {
            self.read_once()
        } else {
            Ok(first)
        }
    }

    fn try_lock(&self) -> Result<Result<Box<dyn Locked + '_>, LockInfo>> {
        defer_interrupts();
        ensure!(!was_interrupted(), INTERRUPTED);
        let mut held = Held::nothing(&self.object);
        match if self.options.lock {
            held.take()
        } else {
            Ok(None)
        } {
            Ok(None) => Ok(Ok(Box::new(LockedObject {
                store: self,
                held,
                seen: None,
                backup: None,
            }))),
            Ok(Some(holder)) => held.release().and(Ok(Err(holder))),
            Err(error) => match held.release() {
                Ok(()) => Err(error),
                Err(stuck) => bail!("{error:#}\n{stuck:#}"),
            },
        }
    }
}

struct LockedObject<'a> {
    store: &'a S3Store,
    held: Held<'a>,
    seen: Option<Seen>,
    backup: Option<String>,
}

/// What was read under the lock.
struct Seen {
    headers: Option<GetObjectOutput>,
    stored: Option<StateDigest>,
    computed: Option<StateDigest>,
    share: Share,
}

impl LockedObject<'_> {
    /// The digest of the object as it is now, without holding it in memory for long.
    fn current_digest(&self) -> Result<Option<StateDigest>> {
        Ok(digest_of(&self.store.fetch()?.bytes))
    }

    fn digest_command(&self, digest: StateDigest) -> String {
        let location = &self.store.object.location;
        location
            .table
            .as_ref()
            .map(|table| aws_cli::put_digest(location, table, digest, self.store.options.shell))
            .unwrap_or_default()
    }

    /// Writes the digest of an object that was written, and checks both. Returns what is left to do.
    fn finish(&self, digest: StateDigest, journal: &Journal) -> Option<String> {
        let object = &self.store.object;
        if let Err(refusal) = object.set_digest(Some(digest)) {
            return Some(format!(
                "THE STATE WAS WRITTEN BUT ITS DIGEST WAS NOT, so Terraform cannot load it yet: {refusal}\nrun the same fix again, or finish with:\n{}",
                self.digest_command(digest)
            ));
        }
        journal.end();
        let stored = || {
            anyhow::Ok(object.location.table.is_none() || object.stored_digest()? == Some(digest))
        };
        match self.current_digest().and_then(|current| Ok(current == Some(digest) && stored()?)) {
            Ok(true) => None,
            Ok(false) => Some(
                "the state was written, but reads back differently: something else is writing to it; scan it again"
                    .into(),
            ),
            Err(error) => Some(format!(
                "the state and its digest were written, but could not be read back ({error:#}); scan it again"
            )),
        }
    }
}

impl Locked for LockedObject<'_> {
    fn read(&mut self, before: &Snapshot) -> Result<Vec<u8>> {
        let Fetched {
            headers,
            bytes,
            share,
        } = self.store.fetch()?;
        let stored = self.store.object.stored_digest()?;
        let remote = before
            .remote
            .as_ref()
            .and_then(|remote| remote.digest)
            .filter(|remote| remote.stored == stored)
            .context(CHANGED)?;
        self.seen = Some(Seen {
            headers,
            stored,
            computed: remote.computed,
            share,
        });
        Ok(bytes)
    }

    fn back_up(&mut self, original: &[u8]) -> Result<()> {
        self.backup = Some(
            self.store
                .journal()
                .context("this user has no data folder; give --backup-dir")?
                .back_up(original)?,
        );
        Ok(())
    }

    fn commit(&mut self, new: Vec<u8>, digest: StateDigest) -> Result<Receipt> {
        let Some((
            Seen {
                headers: Some(headers),
                stored,
                share,
                ..
            },
            journal,
        )) = self.seen.take().zip(self.store.journal())
        else {
            bail!(CHANGED)
        };
        let object = &self.store.object;
        let tags = object.tags()?;
        ensure!(!was_interrupted(), INTERRUPTED);
        stored
            .map(|stored| journal.begin(stored, digest))
            .transpose()?;
        let written = object.overwrite(new, &headers, tags);
        drop(share);
        // A write whose answer was lost has still happened, and its retry then fails the condition.
        if let Err(refusal) = written {
            match self.current_digest() {
                Ok(current) if current == Some(digest) => {}
                Ok(_) => return Err(refusal.into()),
                Err(_) => bail!(
                    "{refusal}\nit is not known whether the write arrived; run the same fix again, which finishes either case. The original is in {}",
                    self.backup.as_deref().unwrap_or_default()
                ),
            }
        }
        let mut receipt = Receipt {
            backup: self.backup.take(),
            unfinished: self.finish(digest, &journal),
            ..Receipt::default()
        };
        receipt.version_id = headers.version_id.filter(|id| id != "null");
        if object.location.table.is_none() && !object.location.from_backend {
            receipt.notes.push(
                "no table was given, so if the backend has a `dynamodb_table`, its digest must now be set to this one"
                    .into(),
            );
        }
        Ok(receipt)
    }

    fn mend_digest(&mut self) -> Result<Receipt> {
        let computed = self.seen.take().context(CHANGED)?.computed;
        ensure!(!was_interrupted(), INTERRUPTED);
        self.store.object.set_digest(computed)?;
        self.store.journal().inspect(Journal::end);
        Ok(Receipt::default())
    }

    fn release(self: Box<Self>) -> Result<()> {
        self.held.release()
    }
}
