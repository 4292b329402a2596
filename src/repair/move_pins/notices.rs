//! Says what `--move-pins` left: the roots that stay, and the pins that it does not edit.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::pins::Pin;
use crate::model::Model;
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::value::path::FilePath;
use crate::value::words::and;

/// How many of the roots that stay for one reason are named.
const ROOTS_NAMED: usize = 5;

/// `after` is the model once the plan is carried out. `unexplained` has the roots that stay, and that have
/// no finding which says why.
pub fn notices(
    after: &Model,
    moved: &BTreeSet<FilePath>,
    unexplained: &BTreeMap<FilePath, String>,
) -> Vec<String> {
    let mut notices = about_unmoved_roots(unexplained);

    let mut leftovers = BTreeSet::new();
    for root in after.roots.iter().filter(|root| moved.contains(&root.dir)) {
        let pins = after.jobs.pins_in(&root.dir).chain(&root.pins);
        leftovers.extend(pins.filter_map(|pin| about_leftover_pin(root, pin)));
    }
    notices.extend(leftovers);
    notices
}

fn about_unmoved_roots(unmoved: &BTreeMap<FilePath, String>) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (dir, reason) in unmoved {
        by_reason.entry(reason).or_default().push(dir.to_string());
    }

    let mut notices = Vec::new();
    for (reason, mut roots) in by_reason {
        if roots.len() > ROOTS_NAMED + 1 {
            let more = roots.split_off(ROOTS_NAMED).len();
            roots.push(format!("{more} more"));
        }
        notices.push(format!(
            "--move-pins leaves the pins of {}, because {reason}",
            and(roots)
        ));
    }
    notices
}

fn about_leftover_pin(root: &Root, pin: &Pin) -> Option<String> {
    let target = &root.release;
    if pin.tool == target.tool && pin.allowed.allows(&target.version) {
        return None;
    }

    Some(format!(
        "{} installs {} {} and is not edited; it must make way for {target}",
        Location::unquoted(&pin.span),
        pin.tool,
        pin.label()
    ))
}
