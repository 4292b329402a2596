//! Reads each state once in a run, and decides whether what was read counts as a state.
//!
//! Only the parsed addresses are kept. The bytes are dropped, and read again under the lock if the
//! state is to be written.

use std::sync::Arc;

use crate::backends::{Destination, LocalStore, Origin, Redirect, RemoteStore, Store};
use crate::model::Failure;
use crate::model::stored::Snapshot;
use crate::state::Content;
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::source::decode;

/// Under a prefix, a larger object that is not named like a state is sampled before it is fetched.
const SAMPLE_ABOVE: u64 = 1 << 20;

/// A state that the model should have.
pub struct WantedState {
    pub path: FilePath,
    /// None for a file or stdin.
    pub remote: Option<Arc<dyn RemoteStore>>,
    pub expectation: Expectation,
    /// The index of the root's environment that it belongs to, if it belongs to one.
    pub environment: Option<usize>,
    /// Set if it is asked for without credentials, so that a failure only leaves it unread. The text
    /// says how to give some.
    pub if_refused: Option<String>,
    /// The next three become the fields of the same names in `StateFile`.
    pub root: Option<usize>,
    pub workspace: Option<String>,
    pub in_scope: bool,
}

/// How sure it is that something is a state, which decides what happens if it is not.
#[derive(Clone, Copy, PartialEq)]
pub enum Expectation {
    /// The user named it, so anything else is a failure.
    Named,
    /// Its name or place says that it is one, so anything else is a finding.
    Likely,
    /// It is just an object under a prefix, so anything else is passed over.
    AnyObject { size: u64 },
}

#[derive(Default)]
pub struct StateReader {
    snapshots: Memo<FilePath, Result<Arc<Snapshot>, Failure>>,
    samples: Memo<FilePath, Result<bool, Failure>>,
    /// The store through which each remote state was read, and so will be written.
    remote_stores: Memo<FilePath, Arc<dyn RemoteStore>>,
}

impl StateReader {
    /// None for something that turned out not to be a state, and need not have been one.
    /// `origin` is where its bytes are unless it is remote.
    pub fn read(
        &self,
        wanted: &WantedState,
        origin: Origin,
    ) -> Result<Option<Arc<Snapshot>>, Failure> {
        let path = &wanted.path;
        if let Some(remote) = &wanted.remote {
            if !self.is_worth_fetching(wanted, &**remote)? {
                return Ok(None);
            }
            self.remote_stores.get(path.clone(), || Arc::clone(remote));
        }

        let snapshot = self.snapshots.get(path.clone(), || {
            match self.store(origin, path, None).read() {
                Ok(snapshot) => Ok(Arc::new(snapshot)),
                Err(error) => Err(Failure::new(path, error)),
            }
        })?;

        let counts = counts_as_state(&snapshot, wanted.expectation)
            .map_err(|cause| Failure::new(path, cause))?;
        Ok(counts.then_some(snapshot))
    }

    fn is_worth_fetching(
        &self,
        wanted: &WantedState,
        remote: &dyn RemoteStore,
    ) -> Result<bool, Failure> {
        let is_large_unknown =
            matches!(wanted.expectation, Expectation::AnyObject { size } if size > SAMPLE_ABOVE);
        if !is_large_unknown {
            return Ok(true);
        }

        self.samples
            .get(wanted.path.clone(), || match remote.first_bytes() {
                Ok(bytes) => Ok(starts_like_a_state(&bytes)),
                Err(error) => Err(Failure::new(&wanted.path, error)),
            })
    }

    /// The store for a state that was read. A repair of stdin goes to stdout unless `out` is given.
    pub fn store(
        &self,
        origin: Origin,
        path: &FilePath,
        out: Option<&Destination>,
    ) -> Arc<dyn Store> {
        if let Some(remote) = self.remote_stores.known(path) {
            return remote;
        }

        match (origin, out) {
            (Origin::File(path), None) => Arc::new(LocalStore(path)),
            (from, to) => Arc::new(Redirect {
                from,
                to: to.cloned().unwrap_or(Destination::Stdout),
            }),
        }
    }

    pub fn remote_store(&self, path: &FilePath) -> Option<Arc<dyn RemoteStore>> {
        self.remote_stores.known(path)
    }

    pub fn remember(&self, path: &FilePath, snapshot: Snapshot) {
        self.snapshots.set(path.clone(), Ok(Arc::new(snapshot)));
    }
}

fn starts_like_a_state(bytes: &[u8]) -> bool {
    let text = decode(bytes);
    text.trim_start().starts_with('{')
        && (text.contains("\"version\"") || text.contains("\"serial\""))
}

/// Whether the rules should see it. The error is for something that had to be a state.
fn counts_as_state(snapshot: &Snapshot, expectation: Expectation) -> Result<bool, String> {
    // A stale digest or a lock stops Terraform even where there is no state.
    if snapshot.digest_mismatch().is_some() || snapshot.holder.is_some() {
        return Ok(true);
    }

    match (&snapshot.document.content, expectation) {
        (Content::Other(kind), Expectation::Named) => Err(format!(
            "it is {kind}, not a state; give the state file itself, or the root's folder"
        )),
        (Content::Empty, Expectation::Named) => Err(why_empty(snapshot).to_owned()),
        (Content::Empty, _) | (Content::Other(_), Expectation::AnyObject { .. }) => Ok(false),
        (Content::Damaged(damage), Expectation::AnyObject { .. }) => Ok(damage.resembles_state),
        _ => Ok(true),
    }
}

fn why_empty(snapshot: &Snapshot) -> &'static str {
    if snapshot
        .remote
        .as_ref()
        .is_some_and(|remote| !remote.exists)
    {
        "there is no such object; to list a prefix, end it with `/`"
    } else {
        "it is empty, which Terraform takes for no state; if it is a download, that failed"
    }
}
