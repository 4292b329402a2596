//! Puts the reason why a root's pins stay into the findings that are about those pins.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::edits::pins_in_the_way;
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::hold::{Hold, HoldKind};
use crate::model::root::Root;
use crate::value::path::FilePath;

/// `unmoved` has the reason for each root that stays. Returns the roots for which a finding now gives it.
pub fn explain<'a>(
    model: &Model,
    unmoved: &'a BTreeMap<FilePath, String>,
    findings: &mut [Finding],
) -> BTreeSet<&'a FilePath> {
    let roots = model.roots.iter();
    let staying: HashMap<&FilePath, &Root> = roots
        .filter(|root| unmoved.contains_key(&root.dir))
        .map(|root| (&root.dir, root))
        .collect();

    let mut explained = BTreeSet::new();
    for finding in findings {
        let is_held_by_pin = finding
            .hold
            .as_ref()
            .is_some_and(|hold| hold.kind == HoldKind::Pin);
        let concerned: Vec<(&FilePath, &String)> = finding
            .roots
            .iter()
            .filter_map(|dir| staying.get(dir))
            .filter(|root| is_held_by_pin || is_at_a_pin(finding.origin(), root))
            .filter_map(|root| unmoved.get_key_value(&root.dir))
            .collect();
        let Some(&(_, reason)) = concerned.first() else {
            continue;
        };

        let with_that_reason = concerned.iter().filter(|(_, other)| *other == reason);
        explained.extend(with_that_reason.map(|(dir, _)| *dir));

        match &mut finding.hold {
            Some(hold) => hold.reason += &format!("; the pins stay, since {reason}"),
            None => finding.hold = Some(Hold::new(HoldKind::Pin, reason)),
        }
    }
    explained
}

fn is_at_a_pin(location: &Location, root: &Root) -> bool {
    pins_in_the_way(root).iter().any(|pin| {
        pin.span.source.path == location.path && Some(pin.span.position()) == location.position
    })
}
