//! What the rules about destroyed objects share: the list of them, and the finding that holds it.

use std::collections::{BTreeMap, HashSet};

use crate::model::finding::{AffectedResource, Finding, Location, LossDetails, Severity};
use crate::model::outlook::{Cause, Loss, Outcome};
use crate::model::stored::StateFile;
use crate::value::source::Span;
use crate::value::words::{clip, count, join};

/// A key may be of any length, and the whole address is in the list.
const LONGEST_NAME: usize = 200;

pub type Lost<'a> = (&'a Outcome, &'a Loss);

/// The objects of a state that one finding is about. There is at least one.
pub struct Losses<'a> {
    pub file: &'a StateFile,
    pub members: Vec<Lost<'a>>,
}

impl<'a> Losses<'a> {
    /// One group for each kind of loss, and within that for each variable on which a guess rests.
    pub fn grouped<K: Ord>(
        file: &'a StateFile,
        all: impl Iterator<Item = Lost<'a>>,
        kind_of: impl Fn(&Loss) -> K,
    ) -> impl Iterator<Item = (K, Self)> {
        let mut groups: BTreeMap<(K, Option<&str>), Vec<Lost>> = BTreeMap::new();
        for (outcome, loss) in all {
            let key = (kind_of(loss), loss.basis.guessed.as_deref());
            groups.entry(key).or_default().push((outcome, loss));
        }
        groups
            .into_iter()
            .map(move |((kind, _), members)| (kind, Self { file, members }))
    }
    /// `headline` is given words such as `a.b` or `a.b and 2 more objects`. It is an error if `is_grave`, unless
    /// it rests on a guess.
    pub fn finding(&self, is_grave: bool, headline: impl FnOnce(&str) -> String) -> Finding {
        let listed: Vec<AffectedResource> =
            self.members.iter().map(|lost| self.listed(lost)).collect();
        let first = clip(&listed[0].address, LONGEST_NAME);
        let objects = match listed.len() - 1 {
            0 => first.into_owned(),
            others => format!("{first} and {}", count(others, "more object")),
        };

        let (outcome, loss) = self.members[0];
        let entry = self
            .file
            .state()
            .and_then(|state| state.object(outcome.object));
        let position = entry
            .and_then(|(entry, _)| entry.providers.first())
            .map(|field| field.position);
        let severity = Severity::error_if(is_grave && loss.basis.is_certain());

        // A baseline that accepts the loss of some objects must not hide that of another.
        let mut addresses: Vec<&str> = listed
            .iter()
            .map(|object| object.address.as_str())
            .collect();
        addresses.sort_unstable();
        let mut finding = Finding::new(
            severity,
            Location::at(&self.file.path, position),
            headline(&objects),
        )
        .about(join(addresses, "\n"));

        finding.resources = listed;
        match &loss.basis.guessed {
            Some(name) => finding.note(format!(
                "this holds only if `plan` is given no other value for var.{name}; if it is, name that file with --var-file"
            )),
            None => finding,
        }
    }

    fn listed(&self, (outcome, loss): &Lost) -> AffectedResource {
        let address = self.file.state().and_then(|state| outcome.address(state));

        AffectedResource {
            address: address
                .map(|address| address.to_string())
                .unwrap_or_default(),
            instances: 1,
            loss: Some(Box::new(LossDetails {
                cause: name_of(loss.cause),
                new_address: loss
                    .saved_at
                    .as_ref()
                    .map(|(address, _)| address.to_string()),
                candidates: loss.candidates.iter().map(ToString::to_string).collect(),
            })),
        }
    }
}

/// The JSON report has these names, so they must not change.
fn name_of(cause: Cause) -> &'static str {
    match cause {
        Cause::BlockGone => "block-gone",
        Cause::CallGone => "call-gone",
        Cause::KindOfKey => "kind-of-key",
        Cause::KeyGone => "key-gone",
        Cause::MoveMisses => "move-misses",
        Cause::MoveBlocked => "move-blocked",
        Cause::Removed => "removed",
        Cause::Deposed => "deposed",
        Cause::Tainted => "tainted",
    }
}

/// Adds each distinct place as a related one.
pub fn with_places<'a>(
    mut finding: Finding,
    places: impl Iterator<Item = &'a Span>,
    message: &str,
) -> Finding {
    let mut seen = HashSet::new();
    for span in places.filter(|span| seen.insert((&span.source.path, span.range.start))) {
        finding = finding.related(span, message);
    }
    finding
}
