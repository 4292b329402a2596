//! A state together with what is known of the place where it is stored.

use std::sync::Arc;

use semver::Version;

use super::outlook::{Fate, Outlook};
use super::schema::StoredMisfit;
use crate::state::lock_info::LockInfo;
use crate::state::{Content, ProviderField, Resource, State, StateDocument};
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;

pub struct StateFile {
    pub path: FilePath,
    /// The root whose configuration applies, as an index into the model's roots.
    pub root: Option<usize>,
    /// Set if Terraform itself reads the state from this place. A downloaded copy has none.
    pub workspace: Option<String>,
    /// The index of the first of its root's environments that has it.
    pub environment: Option<usize>,
    /// False if it was read only to learn which providers its root needs. It then gets no findings.
    pub in_scope: bool,
    /// Whether it only lies in a root's folder, and that root's Terraform reads it only with `-state`.
    /// A repair of the root takes it along, and its findings are not the root's.
    pub is_stray: bool,
    /// Whether it was found under a prefix, and is not known to be a root's.
    pub is_listed: bool,
    pub snapshot: Arc<Snapshot>,
    /// It is empty for a state with no root, and where the root's `moved` blocks are refused.
    pub outlook: Outlook,
    /// With `--schemas`, what its root's providers cannot read.
    pub misfits: Vec<StoredMisfit>,
}

/// One reading of a stored state.
#[derive(Clone)]
pub struct Snapshot {
    pub document: StateDocument,
    /// Who had it locked at that moment.
    pub holder: Option<LockInfo>,
    /// None for a file or stdin.
    pub remote: Option<Remote>,
}

/// What a remote backend says about a state, apart from its bytes.
#[derive(Clone, Default)]
pub struct Remote {
    /// A missing state is read as an empty one, since its digest or lock may still be there.
    pub exists: bool,
    /// When it was last written.
    pub modified: Option<String>,
    /// None for a backend that keeps no digest apart from the state.
    pub digest: Option<DigestCheck>,
    /// The release with which the service itself runs the root, if it does and names one.
    pub runs_with: Option<Version>,
    /// The words of the command that frees its lock, if `force-unlock` cannot.
    pub break_lock: Option<Vec<String>>,
    /// What the credentials were not allowed to see, as a sentence.
    pub not_seen: Option<String>,
}

/// The digest of a state, and the one that its backend keeps in order to notice a stale read.
#[derive(Clone, Copy)]
pub struct DigestCheck {
    /// None if the state is missing or empty, for which Terraform accepts no digest at all.
    pub computed: Option<StateDigest>,
    /// None if the backend has none, or none that Terraform would check.
    pub stored: Option<StateDigest>,
    /// Whether our own journal shows that a repair wrote this state and then failed to write its digest.
    pub unfinished: bool,
}

impl StateFile {
    pub fn content(&self) -> &Content {
        &self.snapshot.document.content
    }

    pub fn state(&self) -> Option<&State> {
        self.snapshot.document.state()
    }

    /// The provider strings of its entries, if it is a state that could be read.
    pub fn fields(&self) -> impl Iterator<Item = (&Resource, &ProviderField)> {
        self.state().into_iter().flat_map(State::fields)
    }

    /// The release that last wrote it.
    pub fn writer(&self) -> Option<&Version> {
        self.state()?.writer.as_ref()
    }

    /// Whether `version` or a later release last wrote it.
    pub fn is_from(&self, version: &Version) -> bool {
        self.writer().is_some_and(|writer| writer >= version)
    }

    /// Whether a move gives all the entry's objects another type. Only a plan can tell whether that works.
    pub fn is_converted(&self, entry: &Resource) -> bool {
        let outcomes = self.outlook.of_entry(entry.index).iter();
        outcomes
            .filter(|outcome| matches!(outcome.fate, Fate::Converted))
            .count()
            == entry.instances.len()
    }

    /// Whether it has no bytes, or is as a backend creates a state before the first apply.
    pub fn is_blank(&self) -> bool {
        matches!(self.content(), Content::Empty)
            || (self.path.is_remote() && self.state().is_some_and(State::is_blank))
    }

    /// Whether it may hold providers that cannot be seen.
    pub fn is_opaque(&self) -> bool {
        !matches!(self.content(), Content::State(_) | Content::Empty)
    }
}

impl Snapshot {
    /// The two digests, if Terraform would refuse the state because they differ.
    pub fn digest_mismatch(&self) -> Option<DigestCheck> {
        self.digests().filter(DigestCheck::is_mismatch)
    }

    pub fn digests(&self) -> Option<DigestCheck> {
        self.remote.as_ref()?.digest
    }

    /// The two digests, for a change to them.
    pub fn digest_mut(&mut self) -> Option<&mut DigestCheck> {
        self.remote.as_mut()?.digest.as_mut()
    }
}

impl Remote {
    /// What a person needs in order to judge whether the object is the latest state.
    pub fn describe(&self, state: Option<&State>) -> Option<String> {
        let time = self.modified.as_ref()?;
        Some(match state {
            Some(state) => format!(
                "the object has serial {} and was written at {time}",
                state.serial
            ),
            None => format!("the object was written at {time}"),
        })
    }
}

impl DigestCheck {
    pub fn is_mismatch(&self) -> bool {
        self.stored.is_some() && self.stored != self.computed
    }
}
