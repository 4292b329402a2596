//! The one sequence that replaces a state: lock, read again, back up, rewrite, verify, commit, release.
//!
//! Nothing is committed unless the state is still the one that was planned from, and unless the new
//! bytes parse to exactly the wanted state. A group of files takes the locks of all its states and
//! checks them before it writes the first, so the steps are methods of a [`HeldState`].

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;

use super::store::{LockAttempt, Locked, OpenElsewhere, Receipt, Store};
use crate::io::atomic::CHANGED;
use crate::io::backup::BackupPlace;
use crate::io::interrupts;
use crate::model::stored::Snapshot;
use crate::state::mend::as_mended;
use crate::state::rewrite::Rewrite;
use crate::state::{self, StateDocument};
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
    pub content: NewContent<'a>,
    pub lock_timeout: Duration,
    pub backup_place: Option<&'a BackupPlace>,
    /// Whether to fill in [`Replaced::original_digests`], which takes another pass over the bytes.
    pub hash_original: bool,
}

#[derive(Clone, Copy)]
pub enum NewContent<'a> {
    /// The state stays. The backend is to keep this digest of it, or none.
    Digest(Option<StateDigest>),
    /// A changed copy of the state that was read.
    Edited(&'a StateDocument),
    /// The bytes of any state that loads.
    Restored(&'a [u8]),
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
        let replaced = match self.replacement.content {
            NewContent::Digest(digest) => self.set_digest(digest, may_stop),
            NewContent::Edited(wanted) => self.rewrite(wanted, may_stop),
            NewContent::Restored(bytes) => self.restore(bytes, may_stop),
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
        if !matches!(self.replacement.content, NewContent::Digest(_)) && !self.is_backed_up {
            self.locked
                .back_up(original, self.replacement.backup_place)?;
            self.is_backed_up = true;
        }
        Ok(())
    }

    fn set_digest(&mut self, digest: Option<StateDigest>, may_stop: bool) -> Result<Replaced> {
        let original = self.read()?;
        if may_stop {
            interrupts::check()?;
        }

        Ok(Replaced {
            receipt: self.locked.set_digest(digest)?,
            document: self.replacement.before.document.clone(),
            digest: digest_of(&original),
            original_digests: Vec::new(),
        })
    }

    fn restore(&mut self, new: &[u8], may_stop: bool) -> Result<Replaced> {
        let original = self.read()?;
        self.back_up(&original)?;
        drop(original);

        let verify = || {
            let document = state::parse(new);
            ensure!(
                document.state().is_some(),
                "what was to be restored does not load"
            );
            Ok(document)
        };
        let document = self.verify_and_begin_commit(verify, new, may_stop)?;
        let digest = StateDigest::of(new);

        Ok(Replaced {
            receipt: self.locked.commit(new.to_vec(), digest)?,
            document,
            digest: Some(digest),
            original_digests: Vec::new(),
        })
    }

    fn rewrite(&mut self, wanted: &StateDocument, may_stop: bool) -> Result<Replaced> {
        let mut original = self.read()?;
        let hash_original = self.replacement.hash_original;
        let original_digests = hash_original.then(|| digests_before_download(&original));

        let mended;
        let mut before = &self.replacement.before.document;
        if wanted.times_mended > 0 {
            self.back_up(&original)?;
            original = as_mended(original, wanted)?;
            mended = state::parse(&original);
            before = &mended;
        }

        // Each of these steps takes a pass over what may be a gigabyte.
        let (rewrite, backed_up) = side_by_side(
            || Rewrite::new(&original, before, wanted),
            || self.back_up(&original),
        );
        backed_up?;

        let rewrite = rewrite?;
        let new = rewrite.apply(original)?;
        let (digest, document) = side_by_side(
            || StateDigest::of(&new),
            || self.verify_and_begin_commit(|| rewrite.verify(&new), &new, may_stop),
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
        verify: impl FnOnce() -> Result<StateDocument> + Send,
        new: &[u8],
        may_stop: bool,
    ) -> Result<StateDocument> {
        let (verified, prepared) = side_by_side(verify, || self.locked.prepare(new));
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
            LockAttempt::HeldBy(holder) => {
                let step = store
                    .how_to_free(&holder)
                    .map(|step| format!("\nif you are sure that its holder is dead, {step}"));
                anyhow!(
                    "it is locked by {}; wait for that to finish, or give --lock-timeout{}",
                    holder.describe_holder(Timestamp::now()),
                    step.unwrap_or_default()
                )
            }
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
