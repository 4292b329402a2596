//! Where a root's states should be and once were, and the states of others that it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::stored::Snapshot;
use crate::value::addr::{InstanceKey, ResourceAddr};
use crate::value::path::FilePath;
use crate::value::source::Span;

/// The name that stands for any workspace in [`Place::others`]. Terraform allows no such name.
pub const ANY_WORKSPACE: &str = "{workspace}";

#[derive(Default)]
pub struct Whereabouts {
    /// For its backend, or for that of each environment, as far as they are known.
    pub places: Vec<Place>,
    pub missing: Vec<MissingState>,
    pub earlier: Vec<EarlierBackend>,
    pub readers: Vec<Reader>,
    /// Set if a state lies where `init` records the backend.
    pub overwritten_pointer: Option<FilePath>,
}

/// Where one backend keeps its states. It is worked out without the network.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// The state of its first workspace.
    pub first: FilePath,
    /// That of [`ANY_WORKSPACE`], if it can have more.
    pub others: Option<FilePath>,
}

/// A workspace whose state is absent, has no bytes, or is blank.
pub struct MissingState {
    pub path: FilePath,
    pub workspace: String,
    pub environment: Option<usize>,
    pub trace: Option<Trace>,
}

/// What shows that there was a state with objects.
#[derive(Clone)]
pub enum Trace {
    /// A version or a backup, with what `restore --from` takes.
    Version {
        id: String,
        objects: usize,
    },
    Digest,
}

/// The backend that a root had, where that differs from the one that it has.
pub struct EarlierBackend {
    pub when: When,
    pub kind: String,
    /// Its first state, if that is known.
    pub place: Option<FilePath>,
    /// Whether it keeps its states somewhere else, and does not just reach them in another way.
    pub is_elsewhere: bool,
    /// The states that lie where the root no longer looks. None unless all were read.
    pub states: Option<Vec<EarlierState>>,
}

pub struct EarlierState {
    pub workspace: String,
    pub path: FilePath,
    pub snapshot: Arc<Snapshot>,
}

/// The `errored.tfstate` of a root.
pub struct ErroredState {
    /// An index into the model's states.
    pub index: usize,
    /// The file does not say which workspace it is of, but that is most likely still selected.
    pub selected_workspace: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    LastInit,
    /// At the commit of `--changed-since`.
    BaseCommit,
}

/// One instance of a `terraform_remote_state`, in one run of its root.
pub struct Reader {
    /// The index of its module in the root's tree.
    pub node: usize,
    pub address: ResourceAddr,
    pub key: InstanceKey,
    pub span: Span,
    pub path: FilePath,
    /// Whether that rests on the environment or a file, and so must not be shown.
    pub is_private: bool,
    /// False if it rests on a default, or the instance may not exist.
    pub is_certain: bool,
    /// Whether the backend makes a blank state where there is none.
    pub creates_state: bool,
    /// The names in its `defaults`. None if they are not known.
    pub defaults: Option<BTreeSet<String>>,
    pub target: ReadState,
}

pub enum ReadState {
    Unread,
    Missing,
    Found(Arc<Snapshot>),
}

impl Place {
    /// Whether the state that is shown under this name is that of one of its further workspaces.
    pub fn has_other(&self, shown: &str) -> bool {
        let ends = self
            .others
            .as_ref()
            .and_then(|others| others.shown().split_once(ANY_WORKSPACE));
        let name = ends.and_then(|(start, end)| shown.strip_prefix(start)?.strip_suffix(end));
        name.is_some_and(|name| !name.contains('/'))
    }
}
