//! The one sequence that replaces a state: lock, read again, back up, rewrite, verify, commit, release.
//!
//! Nothing is committed unless the state is still the one that was planned from, and unless the new
//! bytes parse to exactly the wanted state. A group of files takes the locks of all its states and
//! checks them before it writes the first, so the steps are methods of a [`HeldState`].

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::store::{LockAttempt, Locked, OpenElsewhere, Receipt, Store};
use crate::io::atomic::CHANGED;
use crate::io::backup::BackupPlace;
use crate::io::interrupts;
use crate::model::stored::Snapshot;
use crate::state::StateDocument;
use crate::state::rewrite::Rewrite;
use crate::value::hash::{Fingerprint, StateDigest};
use crate::value::parallel::side_by_side;
use crate::value::source::{Encoding, decode};

/// Terraform tries a lock again after one second, and then waits twice as long each time up to 16.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(16);
/// How often a pause looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

pub struct Replacement<'a> {
    /// The reading that the plan was made from.
    pub before: &'a Snapshot,
    /// None if only the digest that the backend keeps is to change.
    pub wanted: Option<&'a StateDocument>,
    pub lock_timeout: Duration,
    pub backup_place: Option<&'a BackupPlace>,
    /// Whether to fill in [`Replaced::original_digests`], which takes another pass over the bytes.
    pub hash_original: bool,
}

pub struct Replaced {
    pub receipt: Receipt,
    /// What the store holds now.
    pub document: StateDocument,
    /// None if the state is missing or empty.
    pub digest: Option<StateDigest>,
    /// The digests that the remote state may have from which the original was downloaded.
    pub original_digests: Vec<StateDigest>,
}

/// A state whose locks are ours. Whatever fails, [`Self::release`] must follow.
pub struct HeldState<'a> {
    locked: Box<dyn Locked + 'a>,
    replacement: Replacement<'a>,
    is_backed_up: bool,
}

impl<'a> HeldState<'a> {
    pub fn lock(store: &'a dyn Store, replacement: Replacement<'a>) -> Result<Self> {
        Ok(Self {
            locked: lock(store, replacement.lock_timeout)?,
            replacement,
            is_backed_up: false,
        })
    }

    /// Fails unless the state is unchanged and can be backed up. Its bytes are not kept, since the
    /// states of a group may not fit into memory together.
    pub fn check(&mut self) -> Result<()> {
        let checked = self.read().and_then(|original| self.back_up(&original));
        self.locked.free_memory();
        checked
    }

    /// `may_stop` says whether Ctrl-C still keeps the state from being written.
    pub fn write(&mut self, may_stop: bool) -> Result<Replaced> {
        let replaced = match self.replacement.wanted {
            Some(wanted) => self.rewrite(wanted, may_stop),
            None => self.repair_digest(may_stop),
        };
        self.locked.free_memory();
        replaced
    }

    pub fn release(self) -> Result<()> {
        self.locked.release()
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let before = self.replacement.before;
        let original = self.locked.read(before)?;
        ensure!(
            Fingerprint::of(&original) == before.document.fingerprint,
            CHANGED
        );
        Ok(original)
    }

    fn back_up(&mut self, original: &[u8]) -> Result<()> {
        if self.replacement.wanted.is_some() && !self.is_backed_up {
            self.locked
                .back_up(original, self.replacement.backup_place)?;
            self.is_backed_up = true;
        }
        Ok(())
    }

    fn repair_digest(&mut self, may_stop: bool) -> Result<Replaced> {
        let original = self.read()?;
        if may_stop {
            interrupts::check()?;
        }

        Ok(Replaced {
            receipt: self.locked.repair_digest()?,
            document: self.replacement.before.document.clone(),
            digest: digest_of(&original),
            original_digests: Vec::new(),
        })
    }

    fn rewrite(&mut self, wanted: &StateDocument, may_stop: bool) -> Result<Replaced> {
        let original = self.read()?;
        let before = &self.replacement.before.document;
        let hash_original = self.replacement.hash_original;

        // Each of these steps takes a pass over what may be a gigabyte.
        let ((rewrite, original_digests), backed_up) = side_by_side(
            || {
                let digests = hash_original.then(|| digests_before_download(&original));
                (Rewrite::new(&original, before, wanted), digests)
            },
            || self.back_up(&original),
        );
        backed_up?;

        let rewrite = rewrite?;
        let new = rewrite.apply(original)?;
        let (digest, document) = side_by_side(
            || StateDigest::of(&new),
            || self.verify_and_begin_commit(&rewrite, &new, may_stop),
        );
        let document = document?;

        Ok(Replaced {
            receipt: self.locked.commit(new, digest)?,
            document,
            digest: Some(digest),
            original_digests: original_digests.unwrap_or_default(),
        })
    }

    fn verify_and_begin_commit(
        &mut self,
        rewrite: &Rewrite,
        new: &[u8],
        may_stop: bool,
    ) -> Result<StateDocument> {
        let (verified, prepared) =
            side_by_side(|| rewrite.verify(new), || self.locked.prepare(new));
        prepared?;
        let document = verified?;

        if may_stop {
            interrupts::check()?;
        }
        self.locked.begin_commit(new)?;
        Ok(document)
    }
}

fn lock(store: &dyn Store, timeout: Duration) -> Result<Box<dyn Locked + '_>> {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let refusal = match store.try_lock()? {
            LockAttempt::Taken(locked) => return Ok(locked),
            LockAttempt::HeldBy(holder) => anyhow!(
                "it is locked by {}; wait for that to finish, or give --lock-timeout",
                holder.describe_holder()
            ),
            LockAttempt::OpenElsewhere => anyhow!(OpenElsewhere),
        };

        let time_left = timeout.saturating_sub(start.elapsed());
        if time_left.is_zero() {
            return Err(refusal);
        }

        sleep_unless_interrupted(pause.min(time_left));
        interrupts::check()?;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn sleep_unless_interrupted(duration: Duration) {
    let end = Instant::now() + duration;
    while Instant::now() < end && !interrupts::was_interrupted() {
        thread::sleep(POLL);
    }
}

/// The digest that Terraform expects for a stored state. An empty one has none.
pub fn digest_of(bytes: &[u8]) -> Option<StateDigest> {
    (!bytes.is_empty()).then(|| StateDigest::of(bytes))
}

/// The digests that a downloaded file may have had in its backend. There can be two, because
/// PowerShell's `>` changes both the encoding and the line endings of what it saves.
fn digests_before_download(file: &[u8]) -> Vec<StateDigest> {
    let mut digests = vec![StateDigest::of(file)];
    if Encoding::of(file) != Encoding::Utf8 {
        let as_stored = decode(file).replace("\r\n", "\n");
        digests.push(StateDigest::of(as_stored.as_bytes()));
    }
    digests
}
