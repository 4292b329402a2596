//! Makes one finding of a cause that many roots share, so that it does not drown the rest.
//!
//! A rule reports a [`part`] for each root, and then [`join`]s them. Each part becomes a related
//! location of the summary.

use crate::model::Model;
use crate::model::finding::{Finding, Location, Related, Severity, SummarisedPlace, Summary};
use crate::model::root::Root;

/// What is kept of a [`part`] once it has been placed. A large estate has very many.
pub struct Part {
    place: SummarisedPlace,
    severity: Severity,
    line: Related,
}

impl From<Finding> for Part {
    fn from(mut finding: Finding) -> Self {
        Self {
            place: SummarisedPlace {
                root: finding.roots.swap_remove(0),
                cause: finding.topic,
                is_mistake: !finding.help.is_empty(),
            },
            severity: finding.severity,
            line: Related {
                location: finding.location,
                message: finding.message,
            },
        }
    }
}

/// One line of a summary, whose topic is the cause that it is counted under, and which has a help only if a change to the
/// code can mend it. It names the root, unless its location already shows which root it is.
pub fn part(root: &Root, location: Location, reason: &str) -> Finding {
    let path = location.path.real();
    let is_in_root_folder = path == root.dir.real() || path.parent() == Some(root.dir.real());

    let message = if is_in_root_folder {
        reason.to_owned()
    } else {
        format!("for {}, {reason}", root.dir)
    };
    Finding::new(Severity::Warning, location, message)
}

/// One finding that lists all the `parts`, at the location of the first. There must be at least
/// one. `headline` makes the message from the number of roots.
pub fn join(mut parts: Vec<Part>, headline: fn(usize) -> String) -> Finding {
    parts.sort_by_key(|part| !part.place.is_mistake);
    let mut roots: Vec<_> = parts.iter().map(|part| part.place.root.clone()).collect();
    roots.sort();
    roots.dedup();

    let first = &parts[0];
    let mut summary = Finding::new(
        first.severity,
        first.line.location.clone(),
        headline(roots.len()),
    );
    summary.roots = roots;
    let places;
    (places, summary.related) = parts
        .into_iter()
        .map(|part| (part.place, part.line))
        .unzip();
    summary.summary = Some(Box::new(Summary { headline, places }));
    summary
}

/// The roots of a summary that [`join`] made, in the order of the model.
pub fn affected_roots<'a>(model: &'a Model, summary: &Finding) -> Vec<&'a Root> {
    model
        .roots
        .iter()
        .filter(|root| summary.roots.binary_search(&root.dir).is_ok())
        .collect()
}
