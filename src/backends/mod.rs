//! The places where states are kept, behind one interface, and the sequence that replaces a state
//! in any of them.

pub mod budget;
pub mod local;
pub mod redirect;
pub mod s3;

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use crate::io::files;
use crate::model::stored::Snapshot;
use crate::state::lock_info::LockInfo;
use crate::state::{StateDocument, rewrite};
use crate::value::hash::{Fingerprint, StateDigest};
use crate::value::shell::Shell;
use crate::value::source::{Encoding, decode};

pub const INTERRUPTED: &str = "interrupted, so it was not written";

pub trait Store: Send + Sync {
    /// Reads the state without locking it.
    fn read(&self) -> Result<Snapshot>;

    /// Takes the locks that Terraform takes here, or says who has them.
    fn try_lock(&self) -> Result<Result<Box<dyn Locked + '_>, LockInfo>>;
}

/// A state that is ours until it is released.
pub trait Locked: Send {
    /// Reads the bytes again. Fails if anything else that `before` saw has changed.
    fn read(&mut self, before: &Snapshot) -> Result<Vec<u8>>;

    fn back_up(&mut self, original: &[u8]) -> Result<()>;

    /// Does whatever can be done before the new bytes are known to be right. Nothing is visible yet.
    fn stage(&mut self, _new: &[u8]) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self, new: Vec<u8>, digest: StateDigest) -> Result<Receipt>;

    /// Brings a digest that is kept apart from the state in line with it.
    fn mend_digest(&mut self) -> Result<Receipt> {
        bail!("no digest is kept for this state")
    }

    fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct S3Options {
    pub backup_dir: Option<PathBuf>,
    /// False for `--lock=false`.
    pub lock: bool,
    pub shell: Shell,
}

/// An object under a prefix.
pub struct Listed {
    pub key: String,
    pub size: u64,
}

#[derive(Default)]
pub struct Receipt {
    pub backup: Option<String>,
    /// The S3 version that holds the original.
    pub version_id: Option<String>,
    pub notes: Vec<String>,
    /// What is left to do although the state was written.
    pub unfinished: Option<String>,
}

pub struct Replaced {
    pub receipt: Receipt,
    pub document: StateDocument,
    pub digest: Option<StateDigest>,
    /// The digests that a remote copy of the original may have, if they were asked for.
    pub original_digests: Vec<StateDigest>,
}

pub struct Replacement<'a> {
    pub before: &'a Snapshot,
    /// None if only the stored digest is to change.
    pub wanted: Option<&'a StateDocument>,
    pub lock_timeout: Duration,
    pub hash_original: bool,
}

pub fn replace(store: &dyn Store, replacement: &Replacement) -> Result<Replaced> {
    let mut locked = lock(store, replacement.lock_timeout)?;
    let outcome = replace_locked(&mut *locked, replacement);
    match (outcome, locked.release()) {
        (outcome, Ok(())) => outcome,
        (Ok(mut replaced), Err(stuck)) => {
            let earlier = replaced
                .receipt
                .unfinished
                .take()
                .map(|earlier| earlier + "\n");
            replaced.receipt.unfinished = Some(format!("{}{stuck:#}", earlier.unwrap_or_default()));
            Ok(replaced)
        }
        (Err(error), Err(stuck)) => bail!("{error:#}\n{stuck:#}"),
    }
}

/// Tries again after 1 s, then twice as long each time up to 16 s, as Terraform does.
fn lock(store: &dyn Store, timeout: Duration) -> Result<Box<dyn Locked + '_>> {
    let (start, mut pause) = (Instant::now(), Duration::from_secs(1));
    loop {
        let holder = match store.try_lock()? {
            Ok(locked) => return Ok(locked),
            Err(holder) => holder,
        };
        let left = timeout.saturating_sub(start.elapsed());
        ensure!(
            !left.is_zero(),
            "it is locked by {}; wait for that to finish, or give --lock-timeout",
            holder.holder()
        );
        let wake = Instant::now() + pause.min(left);
        while Instant::now() < wake && !s3::was_interrupted() {
            thread::sleep(Duration::from_millis(50));
        }
        pause = (pause * 2).min(Duration::from_secs(16));
    }
}

fn replace_locked(
    locked: &mut dyn Locked,
    Replacement {
        before,
        wanted,
        hash_original,
        ..
    }: &Replacement,
) -> Result<Replaced> {
    let original = locked.read(before)?;
    let before = &before.document;
    ensure!(
        Fingerprint::of(&original) == before.fingerprint,
        files::CHANGED
    );
    let Some(wanted) = wanted else {
        let digest = digest_of(&original);
        return Ok(Replaced {
            receipt: locked.mend_digest()?,
            document: before.clone(),
            digest,
            original_digests: Vec::new(),
        });
    };
    let (original_digests, backed_up) = beside(
        || {
            if *hash_original {
                digests(&original)
            } else {
                Vec::new()
            }
        },
        || locked.back_up(&original),
    );
    backed_up?;
    let new = rewrite::rewrite(original, before, wanted)?;
    let (digest, (document, staged)) = beside(
        || StateDigest::of(&new),
        || {
            beside(
                || rewrite::verify(&new, before, wanted),
                || locked.stage(&new),
            )
        },
    );
    let document = staged.and(document)?;
    Ok(Replaced {
        receipt: locked.commit(new, digest)?,
        document,
        digest: Some(digest),
        original_digests,
    })
}

/// An empty object has no digest.
fn digest_of(bytes: &[u8]) -> Option<StateDigest> {
    (!bytes.is_empty()).then(|| StateDigest::of(bytes))
}

/// PowerShell's `>` changes both the encoding and the line endings of what it downloads.
fn digests(original: &[u8]) -> Vec<StateDigest> {
    let as_downloaded =
        (Encoding::of(original) != Encoding::Utf8).then(|| decode(original).replace("\r\n", "\n"));
    [original]
        .into_iter()
        .chain(as_downloaded.as_deref().map(str::as_bytes))
        .map(StateDigest::of)
        .collect()
}

/// Runs two jobs at once. A pool is of no use here: a thread that holds part of the memory budget
/// must not pick up other work that waits for it.
fn beside<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (handle, second) = (scope.spawn(first), second());
        (
            handle
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            second,
        )
    })
}
