//! Reads, locks and replaces a state through the requests of a [`StateObject`].
//!
//! Any request may take effect and lose its answer. So a write that fails counts as done if the new
//! state is there, and a lock that was asked for is always released if it is ours.

use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, bail};

use crate::backends::backend::{RemoteStore, RepairedFile, Upload, WriteOptions};
use crate::backends::backups::{BackupName, NO_BACKUP_FOLDER};
use crate::backends::budget::{self, Reservation};
use crate::backends::store::{LockAttempt, Locked, MaybeWritten, Receipt, Store, our_lock_record};
use crate::backends::versions::{Extent, StoredVersion};
use crate::io::backup::BackupPlace;
use crate::io::http::Reply;
use crate::io::interrupts;
use crate::model::stored::{Remote, Snapshot};
use crate::state::head::HEAD_BYTES;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::{Fingerprint, StateDigest};
use crate::value::path::FilePath;

/// The requests for one state in one kind of service.
pub trait StateObject: Send + Sync + 'static {
    /// What a reading says about the object, and a write needs in order to replace just that one.
    type Version: Send;
    /// How far the taking of its lock has come. The default is that nothing was asked for.
    type Lock: Default + Send;

    /// Whether the service takes no write without the lock, so that `--lock=false` cannot apply.
    const NEEDS_LOCK: bool = false;

    fn path(&self) -> FilePath;

    /// Begins to download the state. None if there is none.
    fn open(&self) -> Result<Option<Opened<Self::Version>>>;

    /// Newest first.
    fn versions(&self) -> Result<Vec<StoredVersion>>;

    /// Begins to download one of those. None if it is not there.
    fn open_version(&self, id: &str) -> Result<Option<Reply>>;

    /// What a scan reports besides the bytes. It may write nothing.
    fn surroundings(&self, version: Option<&Self::Version>) -> Result<Surroundings>;

    fn why_no_lock(&self) -> Option<String> {
        None
    }

    fn notes_for_plan(&self) -> Vec<String> {
        Vec::new()
    }

    /// Takes the lock, or returns its holder. Whatever happens, `unlock` follows.
    fn lock(&self, record: &LockInfo, lock: &mut Self::Lock) -> Result<Option<LockInfo>>;

    /// Replaces the state if it is still `old`, or still missing. `record` is that of our lock, if one is held.
    fn write(
        &self,
        new: NewState,
        old: Option<&Self::Version>,
        record: Option<&LockInfo>,
    ) -> Result<Receipt>;

    /// Releases the lock if it is ours, and never another's.
    fn unlock(&self, record: &LockInfo, lock: &Self::Lock) -> Result<()>;

    /// See [`Store::how_to_free`].
    fn how_to_free(&self, _holder: &LockInfo) -> Option<String> {
        None
    }

    /// What a person must do if `unlock` has failed.
    fn how_to_unlock(&self, record: &LockInfo, lock: &Self::Lock) -> String;
}

pub struct Opened<Version> {
    /// Its body is the state.
    pub reply: Reply,
    pub version: Version,
}

#[derive(Default)]
pub struct Surroundings {
    pub holder: Option<LockInfo>,
    /// Its `exists` is filled in by the store.
    pub remote: Remote,
}

pub struct NewState {
    pub bytes: Vec<u8>,
    pub digest: StateDigest,
}

/// The usual answer of [`StateObject::how_to_unlock`].
pub fn force_unlock(id: &str) -> String {
    format!("run `terraform force-unlock {id}` in its root and workspace")
}

pub struct RestStore<Object> {
    object: Object,
    options: WriteOptions,
}

/// The state as it is now. A missing one has no version and no bytes.
struct Fetched<Version> {
    version: Option<Version>,
    bytes: Vec<u8>,
    memory: Reservation,
}

impl<Object: StateObject> RestStore<Object> {
    pub fn shared(object: Object, options: &WriteOptions) -> Arc<dyn RemoteStore> {
        Arc::new(Self {
            object,
            options: options.clone(),
        })
    }

    fn fetch(&self) -> Result<Fetched<Object::Version>> {
        let opened = self.object.open()?;
        let memory = budget::reserve(opened.as_ref().map_or(0, |opened| opened.reply.size()));

        let (version, bytes) = match opened {
            Some(Opened { reply, version }) => (Some(version), reply.state()?),
            None => (None, Vec::new()),
        };
        Ok(Fetched {
            version,
            bytes,
            memory,
        })
    }

    fn backup_name(&self) -> Result<BackupName> {
        let folder = self.options.backup_dir.as_ref().context(NO_BACKUP_FOLDER)?;
        Ok(BackupName::of_url(folder, self.object.path().shown()))
    }

    fn takes_lock(&self) -> bool {
        self.options.lock || Object::NEEDS_LOCK
    }
}

impl<Object: StateObject> Store for RestStore<Object> {
    fn read(&self) -> Result<Snapshot> {
        let (version, document) = {
            let fetched = self.fetch()?;
            (fetched.version, state::parse(&fetched.bytes))
        };

        let Surroundings { holder, remote } = self.object.surroundings(version.as_ref())?;
        Ok(Snapshot {
            document,
            holder,
            remote: Some(Remote {
                exists: version.is_some(),
                ..remote
            }),
        })
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        Ok(self.fetch()?.bytes)
    }

    fn how_to_free(&self, holder: &LockInfo) -> Option<String> {
        self.object.how_to_free(holder)
    }

    fn versions(&self) -> Result<Vec<StoredVersion>> {
        self.object.versions()
    }

    fn version(&self, id: &str, extent: Extent) -> Result<Option<Vec<u8>>> {
        let read = |reply: Reply| match extent {
            Extent::Whole => reply.state(),
            Extent::Start => reply.start(HEAD_BYTES as u64),
        };
        self.object.open_version(id)?.map(read).transpose()
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        if let Some(why) = self.why_no_lock() {
            bail!(why);
        }
        // These locks never expire, so from here on Ctrl-C must not end the process.
        interrupts::defer();
        interrupts::check()?;

        let mut held = Box::new(LockedObject {
            store: self,
            record: our_lock_record(self.object.path().to_string()),
            lock: Object::Lock::default(),
            version: None,
            memory: None,
            backup: None,
        });
        if !self.takes_lock() {
            return Ok(LockAttempt::Taken(held));
        }

        match self.object.lock(&held.record, &mut held.lock) {
            Ok(None) => Ok(LockAttempt::Taken(held)),
            Ok(Some(holder)) => held.release().map(|()| LockAttempt::HeldBy(holder)),
            Err(error) => match held.release() {
                Ok(()) => Err(error),
                Err(still_locked) => bail!("{error:#}\n{still_locked:#}"),
            },
        }
    }
}

impl<Object: StateObject> RemoteStore for RestStore<Object> {
    fn path(&self) -> FilePath {
        self.object.path()
    }

    fn first_bytes(&self) -> Result<Vec<u8>> {
        match self.object.open()? {
            Some(opened) => opened.reply.start(HEAD_BYTES as u64),
            None => Ok(Vec::new()),
        }
    }

    fn backups(&self) -> Vec<StoredVersion> {
        self.backup_name()
            .map_or(Vec::new(), |name| name.existing())
    }

    fn why_no_lock(&self) -> Option<String> {
        self.object.why_no_lock().filter(|_| self.takes_lock())
    }

    fn notes_for_plan(&self) -> Vec<String> {
        self.object.notes_for_plan()
    }

    fn upload(&self, _: &RepairedFile) -> Upload {
        let note = format!(
            "only this copy is repaired; to repair {} under its lock, run fix with --remote in its root",
            self.path()
        );
        Upload {
            script: None,
            notes: vec![note],
        }
    }
}

struct LockedObject<'a, Object: StateObject> {
    store: &'a RestStore<Object>,
    record: LockInfo,
    lock: Object::Lock,
    /// What was last read under the lock.
    version: Option<Object::Version>,
    memory: Option<Reservation>,
    backup: Option<String>,
}

impl<Object: StateObject> Locked for LockedObject<'_, Object> {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        let fetched = self.store.fetch()?;
        self.version = fetched.version;
        self.memory = Some(fetched.memory);
        Ok(fetched.bytes)
    }

    fn back_up(&mut self, original: &[u8], _: Option<&BackupPlace>) -> Result<()> {
        self.backup = Some(self.store.backup_name()?.back_up(original)?);
        Ok(())
    }

    fn commit(&mut self, bytes: Vec<u8>, digest: StateDigest) -> Result<Receipt> {
        let old = self.version.take();
        let fingerprint = Fingerprint::of(&bytes);
        let record = self.store.takes_lock().then_some(&self.record);
        let written = self
            .store
            .object
            .write(NewState { bytes, digest }, old.as_ref(), record);

        // Reading back needs the memory budget again.
        self.free_memory();
        let fetched = self.store.fetch();
        let is_there = fetched.map(|found| Fingerprint::of(&found.bytes) == fingerprint);

        let receipt = match (written, is_there) {
            (Ok(receipt), is_there) => Receipt {
                unfinished: doubt_after_write(is_there),
                ..receipt
            },
            (Err(_), Ok(true)) => Receipt::default(),
            (Err(error), Ok(false)) => return Err(error),
            (Err(error), Err(_)) => return Err(self.maybe_written(&error)),
        };
        Ok(Receipt {
            backup: self.backup.take(),
            ..receipt
        })
    }

    fn free_memory(&mut self) {
        self.memory = None;
    }

    fn release(self: Box<Self>) -> Result<()> {
        let object = &self.store.object;
        object.unlock(&self.record, &self.lock).map_err(|error| {
            let step = object.how_to_unlock(&self.record, &self.lock);
            anyhow!("our lock may still be held ({error:#}); if it is, {step}")
        })
    }
}

impl<Object: StateObject> LockedObject<'_, Object> {
    fn maybe_written(&self, cause: &Error) -> Error {
        anyhow!(MaybeWritten(format!(
            "{cause:#}\nit is not known whether the write arrived; run the same command again, which finishes \
             either case. The original is in {}",
            self.backup.as_deref().unwrap_or_default()
        )))
    }
}

fn doubt_after_write(is_there: Result<bool>) -> Option<String> {
    match is_there {
        Ok(true) => None,
        Ok(false) => Some(
            "the state was written, but reads back differently: something else may be writing to it; scan it again"
                .into(),
        ),
        Err(error) => Some(format!(
            "the state was written, but could not be read back ({error:#}); scan it again"
        )),
    }
}
