//! Goes through the findings, and gives a hold to each whose fix could leave a root worse off.
//!
//! The first reason that is found is the one that is reported. Pins come late, so that a finding
//! which names `--move-pins` has nothing else in its way. Only the lack of a lock comes after them,
//! because that fails the run, and so must be all that keeps a state from being written.

use std::collections::HashMap;

use rayon::prelude::*;

use super::ignored::IgnoredFiles;
use super::listings::Listings;
use super::{
    environments, files, last_apply, locks, no_change, old_code, pins, remote, sharing, unrehearsed,
};
use crate::config::declare;
use crate::load::Session;
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, StateEdit, Step};
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::repair::decisions::Decisions;
use crate::repair::places::BackupPlaces;
use crate::repair::users::Users;
use crate::repair::{pipelines, tool_move};
use crate::value::memo::Memo;
use crate::value::path::FilePath;

pub fn review(session: &Session, model: &Model, decisions: &Decisions, findings: &mut [Finding]) {
    findings.par_iter_mut().for_each(|finding| {
        finding.fix.take_if(|fix| no_change::changes_nothing(fix));
    });
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return;
    }

    let reviewer = Reviewer {
        session,
        model,
        decisions,
        users: Users::new(model),
        ignored: IgnoredFiles::among(findings),
        listings: Listings::new(model, BackupPlaces::new(session.options)),
        unknown_sources: sharing::units_of_unknown_source(model),
        why_not_writable: Memo::default(),
    };
    findings.par_iter_mut().for_each(|finding| {
        if let Some(hold) = reviewer.hold_for(finding) {
            finding.hold = Some(hold);
        }
    });

    hold_states_whole(findings);

    // A conversion takes a state straight to the target, past the releases that would convert it.
    for finding in findings {
        if finding.offered_fix().is_some_and(Fix::converts_state) {
            finding.stops.clear();
        }
    }
}

struct Reviewer<'a> {
    session: &'a Session<'a>,
    model: &'a Model,
    decisions: &'a Decisions,
    users: Users<'a>,
    ignored: IgnoredFiles,
    listings: Listings<'a>,
    unknown_sources: Vec<&'a Root>,
    /// Many fixes change one file, and the answer costs several system calls.
    why_not_writable: Memo<FilePath, Option<&'static str>>,
}

impl Reviewer<'_> {
    fn hold_for(&self, finding: &Finding) -> Option<Hold> {
        let fix = finding.offered_fix()?;
        let written = files_written(fix);
        let roots = self
            .users
            .roots(fix.steps.iter().map(Step::path).chain(&written));

        let Self { model, session, .. } = *self;
        let policy = session.policy;
        let is_forced = fix.migration.is_none() && policy.is_chosen(finding.rule);
        let of_roots =
            |ask: &dyn Fn(&Root) -> Option<Hold>| roots.iter().find_map(|root| ask(root));

        self.for_files(fix, &written)
            .or_else(|| of_roots(&for_unfinished_repair))
            .or_else(|| of_roots(&|root| old_code::hold(model, policy, finding, root)))
            .or_else(|| self.ignored.hold(fix))
            .or_else(|| {
                self.listings
                    .hold(&written)
                    .filter(|_| policy.writes_in_place)
            })
            .or_else(|| sharing::hold(fix, &written, &roots))
            .or_else(|| sharing::hold_for_unknown_source(fix, &self.unknown_sources))
            .or_else(|| sharing::hold_for_other_roots(finding, fix, &roots))
            .or_else(|| sharing::hold_for_roots_outside(fix, &roots))
            .or_else(|| last_apply::hold(model, fix, &roots))
            .or_else(|| of_roots(&|root| environments::hold(fix, root, is_forced)))
            .or_else(|| locks::hold(policy, fix))
            .or_else(|| of_roots(&|root| remote::hold_for_remote_runs(model, fix, root)))
            .or_else(|| of_roots(&|root| self.as_decided(fix, root)))
            .or_else(|| of_roots(&|root| pins::hold_if_unclear(model, fix, root)))
            .or_else(|| of_roots(&|root| pins::hold(fix, root)))
            .or_else(|| {
                let mut units = self.unknown_sources.iter();
                units.find_map(|unit| {
                    pins::hold(fix, unit).filter(|_| roots.iter().any(|root| unit.may_follow(root)))
                })
            })
            .or_else(|| of_roots(&|root| tool_move::hold_for_pins(fix, root)))
            .or_else(|| of_roots(&|root| pipelines::hold(model, policy, fix, root)))
            .or_else(|| {
                let mut paths = fix.steps.iter().map(Step::path);
                paths.find_map(|path| unrehearsed::hold(policy, &self.users, path))
            })
            .or_else(|| of_roots(&|root| pins::hold_for_provider(fix, root)))
            .or_else(|| remote::hold_without_lock(session, &written))
    }

    fn for_files(&self, fix: &Fix, written: &[FilePath]) -> Option<Hold> {
        // An execute bit can be set on a file that is read-only.
        let only_sets_bits = matches!(fix.steps.as_slice(), [Step::MakeExecutable { .. }]);

        for path in written {
            let reason = if only_sets_bits {
                files::why_out_of_reach(self.session, &self.users, path)
            } else {
                self.why_not_writable.get(path.clone(), || {
                    files::why_not_writable(self.session, &self.users, path)
                })
            };
            if let Some(reason) = reason {
                let hold = Hold::because(format!("a file that it must change {reason}"));
                return Some(hold.at(path));
            }
        }
        if let Some(path) = written
            .iter()
            .find(|path| self.model.unnamed_states.contains(path))
        {
            let reason = "the state belongs to an environment that was not named; name it with --environments";
            return Some(Hold::because(reason).at(path));
        }

        // A text file is replaced, so its other names keep what they had.
        let states = fix
            .steps
            .iter()
            .filter(|step| matches!(step, Step::State { .. }));
        let linked = states
            .map(Step::path)
            .find(|path| files::has_other_names(self.session, path))?;
        let reason = "the state has other hard links; turn them into copies or symbolic links, or give --out";
        Some(Hold::because(reason).at(linked))
    }

    fn as_decided(&self, fix: &Fix, root: &Root) -> Option<Hold> {
        if let Some(hold) = self.decisions.held.get(&root.dir) {
            return Some(hold.clone());
        }

        if let Some(why) = self.decisions.keeps_tool.get(&root.dir)
            && tool_move::is_part_of_move(fix, root)
        {
            let reason = format!(
                "a root moves to {} whole or not at all, and {why}",
                root.release.tool
            );
            return Some(Hold::because(reason).at(&root.dir));
        }

        let removed = self.decisions.capped.get(&root.dir)?;
        if fix.since.terraform_or_tofu() < removed.version() {
            return None;
        }
        let reason = format!(
            "the result needs {}, and a root still uses something that {} removed; change that first",
            pins::oldest_release(&fix.since),
            removed.removed_in
        );
        Some(Hold::because(reason).at(Location::unquoted(&removed.span)))
    }
}

/// Nothing is built on a half-made repair. One that this run can finish comes first in its plan.
fn for_unfinished_repair(root: &Root) -> Option<Hold> {
    let repair = root.unfinished_repair.as_ref()?;
    let why = repair.rest.as_ref().err()?;

    let reason = format!("an earlier repair is unfinished, and {why}");
    Some(Hold::because(reason).at(&repair.record))
}

/// Every file that a fix would write or create.
fn files_written(fix: &Fix) -> Vec<FilePath> {
    fix.steps
        .iter()
        .map(|step| match step {
            Step::Declare { module, name, .. } => declare::file_for(module, name),
            Step::Append { source, .. } => source.path.clone(),
            _ => step.path().clone(),
        })
        .collect()
}

/// A state with some addresses repaired and others not suits no release. So if one new address is
/// held, all those for the same state are, and with them the other states that their fixes change.
fn hold_states_whole(findings: &mut [Finding]) {
    let mut held_states: HashMap<FilePath, Hold> = HashMap::new();

    loop {
        let known = held_states.len();
        for finding in findings.iter_mut() {
            let states = states_given_addresses(finding);
            if finding.hold.is_none() {
                finding.hold = states
                    .iter()
                    .find_map(|path| held_states.get(path))
                    .cloned();
            }
            if let Some(hold) = &finding.hold {
                for path in states {
                    held_states.entry(path).or_insert_with(|| hold.clone());
                }
            }
        }

        if held_states.len() == known {
            return;
        }
    }
}

fn states_given_addresses(finding: &Finding) -> Vec<FilePath> {
    let steps = finding.fix.iter().flat_map(|fix| &fix.steps);
    steps
        .filter_map(|step| match step {
            Step::State {
                path,
                edit: StateEdit::ReplaceProvider { .. },
            } => Some(path.clone()),
            _ => None,
        })
        .collect()
}
