//! State files: bytes in, a model of their addresses out, and the rewrite that goes back.
//!
//! The model never holds an attribute or output value, and no error quotes the input, so nothing
//! built on it can leak one.

mod entries;
mod json;
pub mod lock_info;
mod old_format;
mod parse;
pub mod provider_ref;
pub mod rewrite;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;

pub use self::parse::parse;
use self::provider_ref::ProviderRef;
use crate::value::addr::{ModulePath, ResourceAddr};
use crate::value::hash::Fingerprint;
use crate::value::source::{Encoding, Position};

/// What was read from something that was expected to be a state.
#[derive(Clone)]
pub struct StateDocument {
    pub content: Content,
    pub encoding: Encoding,
    /// Whether decoding had to replace bytes, so that writing the text back would lose them.
    pub lossy: bool,
    pub fingerprint: Fingerprint,
}

impl StateDocument {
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
    /// Zero bytes, which Terraform reads as no state.
    Empty,
    /// OpenTofu's encrypted envelope.
    Encrypted,
    Damaged(Damage),
    /// A sound file of another kind.
    Other(OtherContent),
}

#[derive(Clone, Debug)]
pub struct Damage {
    pub cause: String,
    pub position: Option<Position>,
    /// Whether the bytes show signs of being a state at all.
    pub resembles_state: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherContent {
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

#[derive(Clone, Debug)]
pub struct State {
    /// The format version, 1 to 4.
    pub format: u64,
    pub writer: Option<Version>,
    pub serial: u64,
    pub resources: Vec<Resource>,
    layout: Layout,
}

/// Where the top-level values lie in the decoded bytes.
#[derive(Clone, Debug, Default)]
struct Layout {
    format: Range<usize>,
    writer: Option<Range<usize>>,
    serial: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct Resource {
    /// Its place in the file, which stays the same when other entries are dropped.
    pub index: usize,
    pub address: Arc<AbsResourceAddr>,
    pub instances: usize,
    /// One, except where OpenTofu's provider `for_each` puts one on each instance.
    pub providers: Vec<ProviderField>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct AbsResourceAddr {
    /// As written, with instance keys; empty in the root module.
    pub module: Box<str>,
    pub resource: ResourceAddr,
}

impl AbsResourceAddr {
    pub fn module_path(&self) -> Option<ModulePath> {
        provider_ref::module_path(&self.module)
    }
}

impl fmt::Display for AbsResourceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.module.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}", self.module, self.resource)
    }
}

#[derive(Clone, Debug)]
pub struct ProviderField {
    pub value: Arc<ProviderText>,
    pub position: Position,
    pub on_instance: bool,
    /// The JSON value with its quotes; empty if the entry has no `provider` at all.
    range: Range<usize>,
}

impl ProviderField {
    pub fn reference(&self) -> Option<&ProviderRef> {
        self.value.parsed.as_ref().ok()
    }
}

/// A `provider` string and what it means. Entries with the same string share one.
#[derive(Debug)]
pub struct ProviderText {
    pub text: String,
    pub parsed: Result<ProviderRef, provider_ref::Invalid>,
}

impl ProviderText {
    pub fn new(text: String) -> Arc<Self> {
        Arc::new(Self {
            parsed: text.parse(),
            text,
        })
    }
}

impl State {
    /// Every `provider` string with its entry.
    pub fn fields(&self) -> impl Iterator<Item = (&Resource, &ProviderField)> {
        self.resources.iter().flat_map(|resource| {
            resource
                .providers
                .iter()
                .map(move |field| (resource, field))
        })
    }

    /// Gives the entry at `index` in the file the provider string `to` wherever it has `from`.
    pub fn replace_provider(&mut self, index: usize, from: &str, to: &Arc<ProviderText>) {
        if let Ok(at) = self
            .resources
            .binary_search_by_key(&index, |resource| resource.index)
        {
            for field in self.resources[at]
                .providers
                .iter_mut()
                .filter(|field| field.value.text == from)
            {
                field.value = Arc::clone(to);
            }
        }
    }

    pub fn drop_empty_entries(&mut self) {
        self.resources.retain(|resource| resource.instances > 0);
    }
}
