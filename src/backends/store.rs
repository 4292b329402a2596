//! What every place that holds a state can do. `replace.rs` calls these in the safe order.

use std::fmt;

use anyhow::{Result, bail};

use super::arguments::variable;
use super::versions::{Extent, StoredVersion};
use crate::io::backup::BackupPlace;
use crate::model::stored::Snapshot;
use crate::state::lock_info::LockInfo;
use crate::value::hash::StateDigest;

/// The place of one state. Making one costs nothing: no file is opened and no request is sent.
pub trait Store: Send + Sync {
    /// Reads the state without locking it, so that a scan never gets in Terraform's way.
    fn read(&self) -> Result<Snapshot>;

    /// The bytes that [`Self::read`] would parse now. A missing remote state has none.
    fn bytes(&self) -> Result<Vec<u8>>;

    /// Tries once to take the locks that Terraform takes here.
    fn try_lock(&self) -> Result<LockAttempt<'_>>;

    /// What frees a lock that a scan would not show, as a clause.
    fn how_to_free(&self, _holder: &LockInfo) -> Option<String> {
        None
    }

    /// What the place keeps of the state's past and present, newest first.
    fn versions(&self) -> Result<Vec<StoredVersion>> {
        Ok(Vec::new())
    }

    /// The bytes of one of those, or only their start. None if it is not there.
    fn version(&self, _id: &str, _extent: Extent) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

pub enum LockAttempt<'a> {
    Taken(Box<dyn Locked + 'a>),
    HeldBy(LockInfo),
    /// The lock is free, but see [`OpenElsewhere`].
    OpenElsewhere,
}

/// A state that is ours until it is released. The methods are called in the order written here,
/// except that a state which waits for others is read a second time after its backup.
pub trait Locked: Send {
    /// Reads the bytes again. It fails if anything besides them that `before` saw has changed; the
    /// caller compares the bytes.
    fn read(&mut self, before: &Snapshot) -> Result<Vec<u8>>;

    /// Only a local state has a `place`. A remote store knows its own.
    fn back_up(&mut self, original: &[u8], place: Option<&BackupPlace>) -> Result<()>;

    /// Does whatever can be done while the new bytes are still being verified. Nothing may become
    /// visible to Terraform yet.
    fn prepare(&mut self, _new: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Does the part of `commit` that needs no digest, while that is still being computed. The bytes
    /// have been verified, and `commit` follows unless this fails.
    fn begin_commit(&mut self, _new: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Puts the new bytes in place. An error from this or `begin_commit` means that the old state is
    /// still there, unless it is [`MaybeWritten`].
    fn commit(&mut self, new: Vec<u8>, digest: StateDigest) -> Result<Receipt>;

    /// Called instead of the four above when only the digest that the backend keeps is to change.
    fn set_digest(&mut self, _digest: Option<StateDigest>) -> Result<Receipt> {
        bail!("no digest is kept for this state")
    }

    /// Gives back the memory budget that `read` took. It is called whenever the bytes are dropped.
    fn free_memory(&mut self) {}

    /// Always called, whatever failed before.
    fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// What a store has to say about a write that took place.
#[derive(Default)]
pub struct Receipt {
    /// The file that holds the original.
    pub backup: Option<String>,
    /// The version in the backend that holds the original.
    pub version_id: Option<String>,
    pub notes: Vec<String>,
    /// What is left to do although the state was written. It makes the run fail.
    pub unfinished: Option<String>,
}

/// The error of a write after which the old state may be gone.
#[derive(Debug)]
pub struct MaybeWritten(pub String);

impl fmt::Display for MaybeWritten {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The error for a local state that another program has open. That program would go on with the old
/// file if it were replaced.
#[derive(Debug)]
pub struct OpenElsewhere;

impl fmt::Display for OpenElsewhere {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(
            "another program has the state open; close that, or wait for it with --lock-timeout",
        )
    }
}

/// The record for a lock that this process is about to take on the state at `path`.
pub fn our_lock_record(path: String) -> LockInfo {
    let user = variable("USER").or_else(|| variable("USERNAME"));
    let who = format!(
        "{}@{}",
        user.as_deref().unwrap_or("unknown"),
        gethostname::gethostname().to_string_lossy()
    );
    LockInfo::ours(uuid::Uuid::new_v4().to_string(), who, path)
}
