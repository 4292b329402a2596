//! Tells each error in a remote module which version would clear it.
//!
//! A module's versions are searched once, for all its errors and all the roots that call it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::search::{Outcome, Search, Upgrade};
use crate::load::Session;
use crate::model::finding::{Finding, Severity};
use crate::model::policy::Policy;
use crate::model::remote_finding::CallInRoot;
use crate::model::tree::RemoteCall;
use crate::value::addr::ModuleAddress;
use crate::value::path::FilePath;
use crate::value::words::count;

/// The roots that one module blocks, with one of their calls to stand for all.
struct Blocked {
    call: Arc<RemoteCall>,
    roots: BTreeSet<FilePath>,
}

/// An address, and the folder that it led to. A range may lead to another copy in each root.
type Module = (ModuleAddress, FilePath);

pub fn name_clearing_versions(session: &Session, findings: &mut [Finding]) {
    let mut outcomes = HashMap::new();
    for (module, blocked) in blocked_by_module(findings) {
        let search = Search {
            session,
            call: &blocked.call,
            address: &module.0,
            roots: &Vec::from_iter(blocked.roots),
        };
        let found = search.run();
        outcomes.insert(module, found);
    }

    for finding in findings.iter_mut() {
        let mut roots_by_outcome: BTreeMap<&Outcome, BTreeSet<FilePath>> = BTreeMap::new();
        for (module, site) in calls_to_clear(finding) {
            let outcome = &outcomes[&module][&site.root];
            roots_by_outcome
                .entry(outcome)
                .or_default()
                .insert(site.root.clone());
        }
        advise(finding, roots_by_outcome, session.policy);
    }
}

fn blocked_by_module(findings: &[Finding]) -> HashMap<Module, Blocked> {
    let mut by_module = HashMap::new();
    for (module, site) in findings.iter().flat_map(calls_to_clear) {
        let blocked = by_module.entry(module).or_insert_with(|| Blocked {
            call: Arc::clone(&site.call),
            roots: BTreeSet::new(),
        });
        blocked.roots.insert(site.root.clone());
    }
    by_module
}

/// The calls of an error in a remote module, if its source is of a kind that has versions to fetch.
fn calls_to_clear(finding: &Finding) -> Vec<(Module, &CallInRoot)> {
    let Some(remote) = finding
        .remote
        .as_ref()
        .filter(|_| finding.severity == Severity::Error)
    else {
        return Vec::new();
    };

    remote
        .calls
        .iter()
        .filter_map(|site| Some(((site.call.address.clone()?, remote.called.clone()), site)))
        .collect()
}

/// What holds for the most roots becomes the help, and what holds for the others a note each.
fn advise(
    finding: &mut Finding,
    outcomes: BTreeMap<&Outcome, BTreeSet<FilePath>>,
    policy: &Policy,
) {
    let mut outcomes = Vec::from_iter(outcomes);
    outcomes.sort_by_key(|(_, roots)| Reverse(roots.len()));
    let Some((((commonest, _), others), remote)) =
        outcomes.split_first().zip(finding.remote.as_mut())
    else {
        return;
    };

    if let Outcome::Clears(upgrade) = commonest {
        remote.upgrade_to = Some(upgrade.written.clone());
    }
    match sentence(commonest) {
        Some(advice) if remote.is_module_alone => finding.help = advice,
        Some(advice) => finding.notes.push(advice),
        None if !policy.online => finding
            .notes
            .push("with --online, the oldest newer version that clears the module is named".into()),
        None => {}
    }

    for (outcome, roots) in others {
        if let Some(advice) = sentence(outcome) {
            finding
                .notes
                .push(format!("for {}: {advice}", some_of(roots)));
        }
    }
}

/// None if nothing was learnt.
fn sentence(outcome: &Outcome) -> Option<String> {
    Some(match outcome {
        Outcome::Clears(upgrade) => format!(
            "move to {}, the oldest newer version that clears the module{}",
            upgrade.written,
            caveats(upgrade)
        ),
        Outcome::DoesNotFit(upgrade, why) => format!(
            "{} is the oldest newer version with no error of its own, but your code must change \
             with it: {why}{}",
            upgrade.written,
            caveats(upgrade)
        ),
        Outcome::NoneClears { newer: 0, .. } => {
            "the module has no newer version; replace it, or have it changed".to_owned()
        }
        Outcome::NoneClears { newer, unread: 0 } => format!(
            "the module has {}, and none clears it; replace it, or have it changed",
            count(*newer, "newer version")
        ),
        Outcome::NoneClears { newer, unread } if unread < newer => format!(
            "no newer version that could be read clears the module; {} could not be",
            count(*unread, "other")
        ),
        Outcome::NoneClears { .. } | Outcome::Unknown => return None,
    })
}

fn caveats(upgrade: &Upgrade) -> String {
    let mut text = String::new();
    if upgrade.is_new_major {
        text += "; that is a new major version, which can destroy objects, so read its changelog and its plan";
    } else {
        text += "; a new version can destroy objects, so read its plan";
    }
    if upgrade.unread > 0 {
        text += &format!(
            "; {} could not be read",
            count(upgrade.unread, "older version")
        );
    }
    text
}

fn some_of(roots: &BTreeSet<FilePath>) -> String {
    let first = roots.first().map(FilePath::shown).unwrap_or_default();
    match roots.len() {
        1 => first.to_owned(),
        all => format!("{first} and {}", count(all - 1, "other root")),
    }
}
