//! Finds the oldest newer version that clears a remote module, for each root that calls it.
//!
//! The versions are tried upward and never bisected, because a blocker that one release removes may
//! come back in a later one. A version clears the module if the rules find no error in it or below it,
//! and no new error in the root that calls it.

use std::collections::BTreeMap;

use crate::config::index::BlockAddress;
use crate::load::{Session, Variant};
use crate::model::Model;
use crate::model::finding::{Finding, Severity};
use crate::model::root::Root;
use crate::model::tree::RemoteCall;
use crate::modules::{Freshness, NewerVersion, NewerVersions};
use crate::rules;
use crate::value::addr::ModuleAddress;
use crate::value::path::FilePath;

/// The most versions that are fetched ahead of the one on trial.
const MOST_AHEAD: usize = 8;

/// What the newer versions hold for one root.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Clears(Upgrade),
    /// The oldest version that has no error of its own, and the error that the root would get with it.
    DoesNotFit(Upgrade, String),
    NoneClears {
        newer: usize,
        unread: usize,
    },
    /// No list of versions could be had.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Upgrade {
    /// What the user would write as `version` or `ref`.
    pub written: String,
    pub is_new_major: bool,
    /// How many older versions were passed over because they could not be read whole.
    pub unread: usize,
}

/// One module at one version, and the roots that it blocks.
pub struct Search<'a> {
    pub session: &'a Session<'a>,
    pub call: &'a RemoteCall,
    pub address: &'a ModuleAddress,
    pub roots: &'a [FilePath],
}

/// What one version does to one root.
enum Trial {
    Clear,
    /// It has an error whoever calls it.
    Blocked,
    Misfit(String),
    Unread,
}

impl Search<'_> {
    /// The list in the cache is tried first, so that a run which finds its answer there asks nobody.
    pub fn run(&self) -> BTreeMap<FilePath, Outcome> {
        let mut outcomes = self.same_for_all(&Outcome::Unknown);
        let mut tried = None;

        for freshness in [Freshness::Cached, Freshness::Fresh] {
            let versions = self.session.newer_versions(self.call, freshness);
            if let Some(versions) = versions.filter(|versions| Some(versions) != tried.as_ref()) {
                outcomes = self.go_upward(&versions);
                tried = Some(versions);
            }
            if outcomes
                .values()
                .all(|outcome| matches!(outcome, Outcome::Clears(_)))
            {
                break;
            }
        }
        outcomes
    }

    fn same_for_all(&self, outcome: &Outcome) -> BTreeMap<FilePath, Outcome> {
        let roots = self.roots.iter();
        roots.map(|root| (root.clone(), outcome.clone())).collect()
    }

    fn go_upward(&self, versions: &NewerVersions) -> BTreeMap<FilePath, Outcome> {
        let errors_today =
            self.errors_in(&self.session.load_variant(self.roots, Variant::AsWritten));
        let mut outcomes = BTreeMap::new();
        let mut open = self.roots.to_vec();
        let mut unread = 0;

        for (index, newer) in versions.newer.iter().enumerate() {
            if open.is_empty() {
                break;
            }
            self.fetch_ahead(&versions.newer, index);

            // What is wrong with the version itself shows in any one root.
            match self.try_version(newer, &open[..1], &errors_today)[0] {
                Trial::Blocked => continue,
                Trial::Unread => {
                    unread += 1;
                    continue;
                }
                Trial::Clear | Trial::Misfit(_) => {}
            }

            let upgrade = Upgrade {
                written: newer.written.clone(),
                is_new_major: newer.version.major > versions.current.major,
                unread,
            };
            for (root, trial) in open
                .iter()
                .zip(self.try_version(newer, &open, &errors_today))
            {
                match trial {
                    Trial::Clear => {
                        outcomes.insert(root.clone(), Outcome::Clears(upgrade.clone()));
                    }
                    Trial::Misfit(why) if !outcomes.contains_key(root) => {
                        outcomes.insert(root.clone(), Outcome::DoesNotFit(upgrade.clone(), why));
                    }
                    Trial::Misfit(_) | Trial::Blocked | Trial::Unread => {}
                }
            }
            open.retain(|root| !matches!(outcomes.get(root), Some(Outcome::Clears(_))));
        }

        let newer = versions.newer.len();
        let mut all = self.same_for_all(&Outcome::NoneClears { newer, unread });
        all.extend(outcomes);
        all
    }

    /// The further the search has come, the further ahead it fetches.
    fn fetch_ahead(&self, newer: &[NewerVersion], index: usize) {
        let starts_batch = index.is_power_of_two() || index.is_multiple_of(MOST_AHEAD);
        if starts_batch && index > 1 {
            let batch = newer[index..].iter().take(index.min(MOST_AHEAD));
            self.session
                .fetch_ahead(batch.map(|version| &version.address).collect());
        }
    }

    /// The result for each of `dirs`, in their order.
    fn try_version(
        &self,
        newer: &NewerVersion,
        dirs: &[FilePath],
        today: &[Finding],
    ) -> Vec<Trial> {
        let variant = Variant::Replacing {
            from: self.address,
            to: &newer.address,
        };
        let model = self.session.load_variant(dirs, variant);
        let errors = self.errors_in(&model);
        let replacement = variant.replacement(self.address);

        let mut trials = Vec::new();
        for root in &model.roots {
            let own = errors
                .iter()
                .filter(|error| error.roots.contains(&root.dir));
            trials.push(judge(root, replacement.as_ref(), own.collect(), today));
        }
        trials
    }

    fn errors_in(&self, model: &Model) -> Vec<Finding> {
        let mut findings = rules::run(model, self.session.policy);
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
    }
}

fn judge(
    root: &Root,
    tried: Option<&ModuleAddress>,
    errors: Vec<&Finding>,
    today: &[Finding],
) -> Trial {
    let mut calls = root.tree.remote_calls.iter();
    let Some(call) = calls.find(|call| call.address.as_ref() == tried) else {
        return Trial::Unread;
    };
    let called = &root.tree.nodes[call.callee].module.dir;

    let mut misfit = None;
    for error in errors {
        let remote = error
            .remote
            .as_ref()
            .filter(|remote| remote.called == *called);
        if remote.is_some_and(|remote| remote.is_module_alone) {
            return Trial::Blocked;
        }

        let mut related = error.related.iter();
        let involves_it =
            remote.is_some() || related.any(|other| leads_to(root, call, &other.location.path));
        if involves_it || !today.iter().any(|known| known.has_same_cause(error)) {
            misfit = misfit.or(Some(error.message.clone()));
        }
    }

    if !is_read_whole(root, call.callee) {
        return Trial::Unread;
    }
    let misfit = misfit.or_else(|| missing_output(root, call.callee));
    misfit.map_or(Trial::Clear, Trial::Misfit)
}

/// Says which output a caller reads and the module in the node `callee` lacks.
fn missing_output(root: &Root, callee: usize) -> Option<String> {
    let outputs = root.tree.nodes[callee].module.outputs();

    for caller in &root.tree.nodes {
        let calls = caller.children.iter().filter(|(_, node)| **node == callee);
        for (name, _) in calls {
            // In `module.a.key.id`, the first name is a key of `for_each`.
            let is_repeated = caller.module.calls[name].repetition.is_some();
            let address = BlockAddress::Module(name.clone());

            for reference in caller.module.index().references_to(&address) {
                let mut names = reference
                    .attributes
                    .iter()
                    .take(1 + usize::from(is_repeated));
                if let Some(first) = reference.attributes.first()
                    && !names.any(|name| outputs.contains_key(name.as_str()))
                {
                    return Some(format!("module.{name} has no output `{first}`"));
                }
            }
        }
    }
    None
}

fn leads_to(root: &Root, call: &RemoteCall, path: &FilePath) -> bool {
    let calls = root.tree.remote_calls_to(path);
    calls.iter().any(|other| other.callee == call.callee)
}

/// Whether a node and all below it were read.
fn is_read_whole(root: &Root, start: usize) -> bool {
    let reached = root.tree.reached_from(start, |_| true);

    reached
        .iter()
        .map(|&index| &root.tree.nodes[index])
        .all(|node| node.module.is_complete() && node.children.len() == node.module.calls.len())
}
