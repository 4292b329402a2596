//! What a file that was expected to be a state turned out to be.
//!
//! Parsing never fails: a damaged file, or a file of another kind, is a result like any other.

use std::fmt;
use std::sync::Arc;

use super::damage::Damage;
use super::flaw::Flaw;
use super::resources::State;
use crate::value::hash::{Fingerprint, StateDigest};
use crate::value::source::Encoding;

/// What was read from a file or object that was expected to be a state.
#[derive(Clone)]
pub struct StateDocument {
    pub content: Content,
    pub encoding: Encoding,
    /// Whether decoding had to replace bytes, so that writing the text back would lose them.
    pub lossy: bool,
    /// The fingerprint of the bytes as they are stored, before decoding.
    pub fingerprint: Fingerprint,
    /// In the order of the file. With one that Terraform refuses, the content is damaged.
    pub flaws: Arc<[Flaw]>,
    /// What it would be with those cured, if it would then load.
    pub mended: Option<Arc<StateDocument>>,
    /// If it has aws-chunked framing, the digest of what that holds.
    pub unframed_digest: Option<StateDigest>,
    /// How often a plan has put that in its place. The fingerprint is still that of the stored bytes.
    pub times_mended: usize,
}

impl StateDocument {
    /// Becomes what mending makes of it, if that is known.
    pub fn mend(&mut self) {
        if let Some(mended) = &self.mended {
            *self = Self {
                fingerprint: self.fingerprint,
                times_mended: self.times_mended + 1,
                ..Self::clone(mended)
            };
        }
    }
    /// The state, if the document is a readable one.
    pub fn state(&self) -> Option<&State> {
        match &self.content {
            Content::State(state) => Some(state),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub enum Content {
    State(State),
    /// The file has zero bytes, which Terraform reads as no state.
    Empty,
    /// OpenTofu has encrypted the state.
    Encrypted,
    Damaged(Damage),
    /// The file is intact, but it is not a state.
    Other(OtherContent),
}

impl Content {
    /// A clause that says what it is, unless it is a state that can be read.
    pub fn why_no_state(&self) -> Option<String> {
        match self {
            Self::State(_) => None,
            Self::Empty => Some("it is empty".into()),
            Self::Encrypted => Some("it is encrypted by OpenTofu".into()),
            Self::Damaged(damage) => Some(damage.cause.clone()),
            Self::Other(kind) => Some(format!("it is {kind}")),
        }
    }

    pub fn is_encrypted(&self) -> bool {
        matches!(
            self,
            Self::Encrypted | Self::Damaged(Damage { seal: Some(_), .. })
        )
    }
}

/// A kind of file that is easily mistaken for a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherContent {
    /// `.terraform/terraform.tfstate`, in which `init` records the backend's settings.
    CachedBackend,
    ShowJson,
    PlanJson,
    PlanFile,
}

impl fmt::Display for OtherContent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CachedBackend => {
                "a backend pointer, in which `init` notes where the state is kept"
            }
            Self::ShowJson => "the output of `terraform show -json`",
            Self::PlanJson => "a plan printed by `terraform show -json`",
            Self::PlanFile => "a saved plan or another zip archive",
        })
    }
}
