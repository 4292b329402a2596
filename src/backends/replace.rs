//! The one sequence that replaces a state: lock, read again, back up, rewrite, verify, commit, release.
//!
//! Nothing is committed unless the state is still the one that was planned from, and unless the new
//! bytes parse to exactly the wanted state. The locks are released whatever fails.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::store::{LockAttempt, Locked, Receipt, Store};
use crate::io::atomic::CHANGED;
use crate::io::interrupts;
use crate::model::stored::Snapshot;
use crate::state::{StateDocument, rewrite};
use crate::value::hash::{Fingerprint, StateDigest};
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

pub fn replace(store: &dyn Store, replacement: &Replacement) -> Result<Replaced> {
    let mut locked = lock(store, replacement.lock_timeout)?;
    let outcome = replace_locked(&mut *locked, replacement);

    let Err(still_locked) = locked.release() else {
        return outcome;
    };
    match outcome {
        Ok(mut replaced) => {
            replaced.receipt.unfinished = Some(match replaced.receipt.unfinished {
                Some(earlier) => format!("{earlier}\n{still_locked:#}"),
                None => format!("{still_locked:#}"),
            });
            Ok(replaced)
        }
        Err(error) => bail!("{error:#}\n{still_locked:#}"),
    }
}

fn lock(store: &dyn Store, timeout: Duration) -> Result<Box<dyn Locked + '_>> {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let holder = match store.try_lock()? {
            LockAttempt::Taken(locked) => return Ok(locked),
            LockAttempt::HeldBy(holder) => holder,
        };

        let time_left = timeout.saturating_sub(start.elapsed());
        ensure!(
            !time_left.is_zero(),
            "it is locked by {}; wait for that to finish, or give --lock-timeout",
            holder.describe_holder()
        );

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

fn replace_locked(locked: &mut dyn Locked, replacement: &Replacement) -> Result<Replaced> {
    let before = &replacement.before.document;
    let original = locked.read(replacement.before)?;
    ensure!(Fingerprint::of(&original) == before.fingerprint, CHANGED);

    let Some(wanted) = replacement.wanted else {
        return Ok(Replaced {
            receipt: locked.repair_digest()?,
            document: before.clone(),
            digest: digest_of(&original),
            original_digests: Vec::new(),
        });
    };

    let (original_digests, backed_up) = side_by_side(
        || {
            if replacement.hash_original {
                digests_before_download(&original)
            } else {
                Vec::new()
            }
        },
        || locked.back_up(&original),
    );
    backed_up?;

    // Hashing, verifying and staging each take a pass over what may be a gigabyte.
    let new = rewrite::rewrite(original, before, wanted)?;
    let (digest, (verified, staged)) = side_by_side(
        || StateDigest::of(&new),
        || {
            side_by_side(
                || rewrite::verify(&new, before, wanted),
                || locked.stage(&new),
            )
        },
    );
    staged?;
    let document = verified?;

    Ok(Replaced {
        receipt: locked.commit(new, digest)?,
        document,
        digest: Some(digest),
        original_digests,
    })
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

/// Runs two jobs at once. `rayon::join` will not do: while it waits it picks up other work, which
/// may need the memory budget that this thread holds.
fn side_by_side<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        match first.join() {
            Ok(first) => (first, second),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
