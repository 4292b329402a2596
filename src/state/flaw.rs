//! What can be wrong with a state whose JSON is sound.
//!
//! A flaw names an entry or an output, and never a value.

use std::sync::Arc;

use super::cursor::Cursor;
use super::resources::AbsResourceAddr;
use crate::value::edit::Edit;
use crate::value::source::Position;

#[derive(Clone)]
pub struct Flaw {
    pub kind: FlawKind,
    pub position: Position,
    pub subject: FlawSubject,
    /// Whether mending the state removes it.
    pub has_cure: bool,
    offset: usize,
}

#[derive(Clone)]
pub enum FlawSubject {
    Entry(Arc<AbsResourceAddr>),
    Output(String),
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FlawKind {
    Framing,
    SameObjectTwice,
    TwoObjects,
    ModuleAddress,
    Dependency,
    DeposedKey,
    Output,
    CheckAddress,
    InstanceKey,
    Mode,
    Status,
    Private,
    SensitivePaths,
    FieldType,
    NullAttributes,
    ResourcesMisspelt,
    ResourcesTwice,
    Cycle,
    NoLineage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Refused,
    /// The state loads, and a plan creates objects that exist.
    LosesObjects,
    /// The state loads, and most plans work.
    Latent,
}

impl FlawKind {
    pub fn effect(self) -> Effect {
        match self {
            Self::NullAttributes | Self::ResourcesMisspelt | Self::ResourcesTwice => {
                Effect::LosesObjects
            }
            Self::Cycle | Self::NoLineage => Effect::Latent,
            _ => Effect::Refused,
        }
    }

    /// A clause about the state.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Framing => "it is wrapped in the aws-chunked framing of its upload",
            Self::SameObjectTwice => "it holds the same instance twice",
            Self::TwoObjects => "it holds two different objects at one address",
            Self::ModuleAddress => "an entry's `module` is not the address of a module",
            Self::Dependency => "a dependency is not the address of a resource",
            Self::DeposedKey => "a deposed key does not have eight characters",
            Self::Output => "an output has no type, or a value that does not fit its type",
            Self::CheckAddress => "`check_results` has an invalid address",
            Self::InstanceKey => "an `index_key` is neither a number nor a string",
            Self::Mode => "a resource has a `mode` other than managed and data",
            Self::Status => "an instance has a `status` other than tainted",
            Self::Private => "an instance's `private` is not base64",
            Self::SensitivePaths => "an instance's `sensitive_attributes` are not a list of paths",
            Self::FieldType => "a field has the wrong JSON type",
            Self::NullAttributes => "an instance's `attributes` are null",
            Self::ResourcesMisspelt => "its entries are in a field that is not named `resources`",
            Self::ResourcesTwice => "it has the field `resources` twice",
            Self::Cycle => "its dependencies form a cycle",
            Self::NoLineage => "it has no `lineage`",
        }
    }

    /// What mending does about it.
    pub fn cure(self) -> Option<&'static str> {
        Some(match self {
            Self::Framing => "the framing is cut off",
            Self::SameObjectTwice => "the second copy is dropped",
            Self::ModuleAddress => "the module's address is corrected",
            Self::Dependency => {
                "a dependency loses its key, or else is dropped until the next apply records it"
            }
            Self::DeposedKey => {
                "the deposed object gets a valid key, and the next apply destroys it"
            }
            Self::Output => "the output is dropped, and readers lack it until the next apply",
            Self::CheckAddress => "the results of checks are dropped until the next apply",
            Self::Cycle => {
                "the dependencies within the cycle are dropped, so its members are destroyed in any order"
            }
            _ => return None,
        })
    }
}

impl FlawSubject {
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Entry(address) => Some(address.to_string()),
            Self::Output(name) => Some(format!("output.{name}")),
            Self::File => None,
        }
    }
}

/// The flaws that one reading finds, and the edits that cure some of them.
#[derive(Default)]
pub(super) struct Flaws {
    found: Vec<Flaw>,
    cures: Vec<(FlawKind, Edit)>,
}

impl Flaws {
    pub fn add(&mut self, kind: FlawKind, offset: usize, subject: FlawSubject) {
        self.push(kind, offset, subject, false);
    }

    /// One cure may serve several flaws, and then only one of them brings it.
    pub fn add_cured(
        &mut self,
        kind: FlawKind,
        offset: usize,
        subject: FlawSubject,
        cure: impl IntoIterator<Item = Edit>,
    ) {
        self.add_cure(kind, cure);
        self.push(kind, offset, subject, true);
    }

    pub fn add_cure(&mut self, kind: FlawKind, cure: impl IntoIterator<Item = Edit>) {
        self.cures.extend(cure.into_iter().map(|edit| (kind, edit)));
    }

    fn push(&mut self, kind: FlawKind, offset: usize, subject: FlawSubject, has_cure: bool) {
        self.found.push(Flaw {
            kind,
            position: Position { line: 1, column: 1 },
            subject,
            has_cure,
            offset,
        });
    }

    /// The flaws in the order of the file, and the cures. A cycle counts only in a state that loads.
    pub fn placed(mut self, buffer: &[u8]) -> (Vec<Flaw>, Vec<Edit>) {
        if self
            .found
            .iter()
            .any(|flaw| flaw.kind.effect() == Effect::Refused)
        {
            self.found.retain(|flaw| flaw.kind != FlawKind::Cycle);
            self.cures.retain(|(kind, _)| *kind != FlawKind::Cycle);
        }

        let mut cursor = Cursor::new(buffer);
        self.found.sort_by_key(|flaw| flaw.offset);
        for flaw in &mut self.found {
            flaw.position = cursor.advance(flaw.offset);
        }
        (
            self.found,
            self.cures.into_iter().map(|(_, edit)| edit).collect(),
        )
    }
}
