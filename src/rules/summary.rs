//! Makes one finding of a cause that many roots share, so that it does not drown the rest.

use crate::model::finding::{Finding, Location, Severity};
use crate::model::root::Root;

/// One line of a summary. It names the root unless the place already does.
pub fn part(root: &Root, location: Location, reason: &str) -> Finding {
    let is_inside = location.path.real() == root.dir.real()
        || location.path.real().parent() == Some(root.dir.real());
    Finding::new(
        Severity::Warning,
        location,
        if is_inside {
            reason.to_owned()
        } else {
            format!("for {}, {reason}", root.dir)
        },
    )
}

/// One finding that lists the others, at the place of the first.
pub fn join(parts: Vec<Finding>, message: impl Fn(usize) -> String) -> Finding {
    let mut roots: Vec<_> = parts.iter().flat_map(|part| part.roots.clone()).collect();
    roots.sort();
    roots.dedup();
    let finding = Finding::new(
        parts[0].severity,
        parts[0].location.clone(),
        message(roots.len()),
    );
    Finding {
        roots,
        related: parts
            .into_iter()
            .map(|part| (part.location, part.message))
            .collect(),
        ..finding
    }
}
