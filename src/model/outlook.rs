//! What the next plan would do with the objects of one state, and the moves that would save some of them.
//!
//! `refactoring` works these facts out. They hold addresses and places, and never a stored value.

use std::borrow::Cow;
use std::collections::HashSet;

use super::evaluation::Basis;
use crate::config::refactoring::Malformed;
use crate::state::State;
use crate::state::values::ObjectIndex;
use crate::value::addr::{Endpoint, InstanceAddr};
use crate::value::source::Span;

#[derive(Default)]
pub struct Outlook {
    /// In the order of the file. An object that has none stays at its address, as far as is known.
    pub outcomes: Vec<Outcome>,
    pub proposals: Vec<Proposal>,
}

pub struct Outcome {
    pub object: ObjectIndex,
    /// Its address after the moves, if that is another one.
    pub moved_to: Option<Box<InstanceAddr>>,
    /// False if it has not moved, or only as the tool implies.
    pub is_moved_by_block: bool,
    pub fate: Fate,
}

pub enum Fate {
    /// It is kept, or nothing shows that it is not.
    Stays,
    /// It is given another resource type, if its provider agrees.
    Converted,
    /// It leaves the state and goes on running, with the `removed` block that says so.
    Forgotten(Option<Span>),
    Destroyed(Box<Loss>),
}

pub struct Loss {
    pub cause: Cause,
    /// The block that has no such key, or the `moved` or `removed` block that has a part in it.
    pub place: Option<Span>,
    pub basis: Basis,
    /// How many calls lead to the module that lacks the object's block, call or key.
    pub depth: usize,
    /// The `prevent_destroy` that stops the plan instead.
    pub protected_by: Option<Span>,
    /// The `import` block that names the same object.
    pub imported_by: Option<Span>,
    /// Its new address, and the index of the proposal that would take it there.
    pub saved_at: Option<(InstanceAddr, usize)>,
    /// Some new addresses that may be meant for it, if none is known to be.
    pub candidates: Vec<InstanceAddr>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    BlockGone,
    CallGone,
    KindOfKey,
    KeyGone,
    MoveMisses,
    MoveBlocked,
    Removed,
    Deposed,
    /// It is replaced, which is recorded only where `prevent_destroy` stops that.
    Tainted,
}

/// A `moved` block for the root module.
pub struct Proposal {
    pub from: Endpoint,
    pub to: Endpoint,
    pub evidence: Evidence,
    /// The value of `to` in a block that misses. It is corrected, and no block is added.
    pub corrects: Option<Span>,
    /// The `import` block whose place it takes.
    pub replaces: Option<Span>,
    /// Whether it reaches into a module of another package.
    pub crosses_packages: bool,
    /// Why it must not be written, as a clause that follows "because".
    pub doubt: Option<&'static str>,
}

/// What shows that an object and a new address belong together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Import,
    History,
    ModuleFits,
    Values,
    /// A `moved` block names the resource, which has gained or lost `count`.
    MovedBlock,
}

/// Why a plan refuses a `moved`, `removed` or `import` block.
pub struct Fault {
    /// None for a move that is only proposed.
    pub span: Option<Span>,
    pub message: String,
    /// What the tool prints, where that does not depend on the details.
    pub error: Option<&'static str>,
    pub help: &'static str,
    pub other: Option<(Span, &'static str)>,
    /// False if it rests on a default, or stands in a module that may have no instances.
    pub is_certain: bool,
}

impl Fault {
    /// One for each place, and a certain one if there is any.
    pub fn without_repeats(mut faults: Vec<Self>) -> Vec<Self> {
        let mut seen = HashSet::new();
        faults.sort_by_key(|fault| !fault.is_certain);
        faults.retain(|fault| {
            seen.insert(
                fault
                    .span
                    .as_ref()
                    .map(|span| (span.source.path.clone(), span.range.start)),
            )
        });
        faults
    }
    /// The block's own code and the error, which tell it from other faults however it is worded.
    pub fn subject(&self) -> String {
        let from_start = self
            .span
            .as_ref()
            .map_or("", |span| &span.source.text[span.range.start..]);
        let code: String = from_start
            .split('}')
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        format!("{code}\n{}", self.error.unwrap_or_default())
    }
}

impl From<Malformed> for Fault {
    fn from(malformed: Malformed) -> Self {
        Self {
            span: Some(malformed.span),
            message: malformed.message,
            error: malformed.error,
            help: malformed.help,
            other: None,
            is_certain: true,
        }
    }
}

impl Loss {
    pub fn new(cause: Cause) -> Self {
        Self {
            cause,
            place: None,
            basis: Basis::default(),
            depth: 0,
            protected_by: None,
            imported_by: None,
            saved_at: None,
            candidates: Vec::new(),
        }
    }
}

impl Outcome {
    pub fn loss(&self) -> Option<&Loss> {
        match &self.fate {
            Fate::Destroyed(loss) => Some(loss),
            _ => None,
        }
    }

    /// The `removed` block that takes it out of the state.
    pub fn removed_by(&self) -> Option<&Span> {
        match &self.fate {
            Fate::Forgotten(block) => block.as_ref(),
            Fate::Destroyed(loss) if loss.cause == Cause::Removed => loss.place.as_ref(),
            _ => None,
        }
    }

    /// Its address after the moves.
    pub fn address(&self, state: &State) -> Option<Cow<'_, InstanceAddr>> {
        match &self.moved_to {
            Some(address) => Some(Cow::Borrowed(address)),
            None => state.address_of(self.object).map(Cow::Owned),
        }
    }
}

impl Outlook {
    /// The outcomes of the instances of the entry with this index.
    pub fn of_entry(&self, entry: usize) -> &[Outcome] {
        let start = self
            .outcomes
            .partition_point(|outcome| outcome.object.0 < entry);
        let count = self.outcomes[start..].partition_point(|outcome| outcome.object.0 == entry);
        &self.outcomes[start..start + count]
    }

    pub fn losses(&self) -> impl Iterator<Item = (&Outcome, &Loss)> {
        self.outcomes
            .iter()
            .filter_map(|outcome| Some((outcome, outcome.loss()?)))
    }

    /// The losses that no `prevent_destroy` stops.
    pub fn destroys(&self) -> impl Iterator<Item = (&Outcome, &Loss)> {
        self.losses()
            .filter(|(_, loss)| loss.protected_by.is_none())
    }
}
