//! Judges whether the roots that a plan takes to other provider versions have arrived, and says why others stay.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::Model;
use crate::model::finding::Finding;
use crate::model::hold::{Hold, HoldKind};
use crate::model::root::Root;
use crate::rules::provider::provider_upgrade;
use crate::value::path::FilePath;

/// Adds to `staying` each of the `upgraded` roots that `init` would not take to a checked version, or that would
/// lack a repair. `after` and `findings` are those of the plan's result.
pub fn check(
    after: &Model,
    findings: &[Finding],
    upgraded: &BTreeSet<FilePath>,
    staying: &mut BTreeMap<FilePath, String>,
) {
    let mut held: HashMap<&FilePath, &Hold> = HashMap::new();
    for finding in findings.iter().filter(|finding| {
        finding
            .fix
            .as_ref()
            .is_some_and(|fix| fix.provider_since.is_some())
    }) {
        held.extend(
            finding
                .hold
                .iter()
                .flat_map(|hold| finding.roots.iter().map(move |root| (root, hold))),
        );
    }

    for root in after
        .roots
        .iter()
        .filter(|root| upgraded.contains(&root.dir))
    {
        let lacks_repair = || {
            held.get(&root.dir)
                .map(|hold| format!("a repair that it needs is held: {}", hold.reason))
        };
        if let Some(reason) = why_not_there(root).or_else(lacks_repair) {
            staying.insert(root.dir.clone(), reason);
        }
    }
}

fn why_not_there(root: &Root) -> Option<String> {
    if let Some((_, request)) = root.pending_upgrades().next() {
        return Some(format!(
            "`init` would not choose {}; check that its mirror or registry has it",
            request.label()
        ));
    }

    root.versions
        .iter()
        .filter(|(_, versions)| versions.upgrade.is_some())
        .find_map(|(provider, versions)| {
            Some(format!(
                "the version of {} that it would get was not checked: {}",
                provider.short(),
                versions.lack()?
            ))
        })
}

/// Puts the reason why a root stays into the findings that wait for its move.
pub fn explain(staying: &BTreeMap<FilePath, String>, findings: &mut [Finding]) {
    for finding in findings {
        let Some(reason) = finding.roots.iter().find_map(|root| staying.get(root)) else {
            continue;
        };

        match &mut finding.hold {
            Some(hold) if hold.kind == HoldKind::ProviderVersion => {
                hold.reason = format!(
                    "the result needs a newer provider, and the root stays, since {reason}"
                );
            }
            None if finding.rule == provider_upgrade::RULE.id => {
                finding.hold = Some(Hold::new(HoldKind::ProviderVersion, reason));
            }
            _ => {}
        }
    }
}
