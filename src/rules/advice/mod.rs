//! The next steps and fixes that several rules share.

mod lock;
mod state;

pub use self::lock::*;
pub use self::state::*;

use semver::Version;

use crate::model::finding::{Finding, Location, Severity};
use crate::model::plugins::Stocked;
use crate::model::root::{Root, Term};
use crate::rules::Cx;
use crate::value::words::and;

pub fn through_0_12(finding: Finding) -> Finding {
    finding.stop(Version::new(0, 12, 31), "run `0.12upgrade`, and apply")
}

pub fn through_0_13(finding: Finding) -> Finding {
    finding.stop(Version::new(0, 13, 7), "apply, or repair the state with `terraform-doctor fix` instead")
}

/// A command line that runs the release in this root.
pub fn in_root(cx: &Cx, root: &Root, arguments: &[&str]) -> String {
    cx.policy.shell.command(root.command_words().iter().map(String::as_str).chain(arguments.iter().copied()))
}

/// Constraints that no version satisfies together, reported at the deepest of them.
pub fn clash(what: &str, terms: &[Term]) -> Option<Finding> {
    let (last, others) = terms.split_last()?;
    let requires = |term: &Term| format!("{} requires {}", term.node.path, term.span.text());
    let message = format!("no version of {what} satisfies {}", and(terms.iter().map(|term| term.span.text())));
    let finding = Finding::new(Severity::Error, last.span, message).label(requires(last));
    Some(others.iter().fold(finding, |finding, term| finding.related(term.span, requires(term))))
}

/// One line of a summary. It names the root unless the place already does.
pub fn part(root: &Root, location: Location, reason: &str) -> Finding {
    let is_inside = location.path.real() == root.dir.real() || location.path.real().parent() == Some(root.dir.real());
    Finding::new(
        Severity::Warning,
        location,
        if is_inside { reason.to_owned() } else { format!("for {}, {reason}", root.dir) },
    )
}

/// One finding that lists the others, at the place of the first.
pub fn summary(parts: Vec<Finding>, message: impl Fn(usize) -> String) -> Finding {
    let mut roots: Vec<_> = parts.iter().flat_map(|part| part.roots.clone()).collect();
    roots.sort();
    roots.dedup();
    let finding = Finding::new(parts[0].severity, parts[0].location.clone(), message(roots.len()));
    Finding { roots, related: parts.into_iter().map(|part| (part.location, part.message)).collect(), ..finding }
}

/// Whether `init` would pick this vendored package on a platform that matters.
pub fn is_used(cx: &Cx, root: &Root, package: &Stocked) -> bool {
    let allowed = root.constraint(&package.provider);
    let stock =
        root.vendored.packages.iter().map(|(other, _)| other).filter(|other| other.provider == package.provider);
    let locked = root.lock.as_ref().filter(|_| !root.release.is_0_13()).and_then(|lock| lock.entry(&package.provider));
    let picked = locked
        .map(|entry| &entry.version)
        .or(stock.map(|other| &other.version).filter(|version| allowed.allows(version)).max());
    let matters = cx.policy.platforms.is_empty() || cx.policy.platforms.contains(&package.platform);
    root.needs.contains_key(&package.provider) && picked == Some(&package.version) && matters
}
