//! Makes a plan that leaves no root worse than it was.
//!
//! It drafts a plan, judges the result, and holds what did harm. It then drafts again from the files
//! as they are, until a draft passes. Most runs need one draft.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::check::{Trial, hold_unparsable};
use super::decisions::{Decisions, Moved};
use super::diagnosis::Diagnosis;
use super::draft::{Draft, draft};
use super::move_pins::{PinMove, arrivals, providers};
use super::plan::{Plan, PlannedChange};
use super::rehearsal::Rehearsal;
use super::{move_pins, pipelines, record};
use crate::load::{Overlay, Session};
use crate::model::Failure;
use crate::model::hold::HoldKind;
use crate::value::path::FilePath;
use crate::verify::Verifier;

pub struct Planned {
    /// The diagnosis of the inputs as they are.
    pub before: Diagnosis,
    pub plan: Plan,
    /// The diagnosis once the plan is carried out. None if there was nothing to fix.
    pub after: Option<Diagnosis>,
    pub decisions: Decisions,
    /// What to know about the plan, such as the pins that it leaves.
    pub notices: Vec<String>,
    /// The states that would be written if only they could be locked.
    pub failures: Vec<Failure>,
    /// What to know before each remote state is written.
    pub notes: HashMap<FilePath, Vec<String>>,
}

/// With a `verifier`, the real binary must also pass each root that the plan reaches.
pub fn make_plan(session: &Session, verifier: Option<&Verifier>) -> Planned {
    let mut decisions = Decisions::default();

    loop {
        let mut before = Diagnosis::for_plan(session, &Overlay::default(), &decisions);

        // What a stopped run has left was judged by that run, so the drafts start where it ends.
        let rest = record::rest_of_stopped_runs(&before.model);
        let resumed =
            (!rest.is_empty()).then(|| Diagnosis::for_plan(session, &rest.overlay(), &decisions));
        let start = resumed.as_ref().unwrap_or(&before);

        let mut moves = move_pins::choose(session, &start.model, &mut decisions);
        let upgrades = providers::choose(
            session,
            &start.model,
            &start.findings,
            &mut decisions.not_upgraded,
        );
        let moved = Moved {
            to_target: roots_of(&moves),
            upgraded: roots_of(&upgrades),
        };
        moves.extend(upgrades);
        let Draft {
            plan,
            after,
            refused,
        } = draft(session, rest, start, &moves, &decisions);

        let decided = decisions.count();
        hold_unparsable(&start.model, &refused, &moved, &mut decisions);
        if let Some(after) = &after {
            arrivals::check(
                &after.model,
                &after.findings,
                &moved.upgraded,
                &mut decisions.not_upgraded,
            );
            let trial = Trial {
                policy: session.policy,
                plan: &plan,
                before: &start.model,
                after: &after.model,
                moved: &moved,
            };
            trial.check(&mut decisions);
        }
        if decisions.count() > decided {
            continue;
        }

        let mut after = after.or(resumed);
        lift_pin_holds(&mut before, &moved);
        let failures = refusals(after.as_ref().unwrap_or(&before));

        if let Some(verifier) = verifier {
            let rehearsal = Rehearsal {
                session,
                verifier,
                plan: &plan,
                after: &after.as_ref().unwrap_or(&before).model,
            };
            rehearsal.check(&moved, &mut decisions);
            if decisions.count() > decided {
                continue;
            }

            let results = rehearsal.results(&decisions);
            for diagnosis in after.iter_mut().chain([&mut before]) {
                diagnosis.add_verifications(session, results.clone());
            }
        }

        let mut unexplained = decisions.unmoved.clone();
        for Diagnosis { model, findings } in after.iter_mut().chain([&mut before]) {
            arrivals::explain(&decisions.not_upgraded, findings);
            for dir in move_pins::explain(model, &decisions.unmoved, findings) {
                unexplained.remove(dir);
            }
        }

        let result = &after.as_ref().unwrap_or(&before).model;
        let mut notices = move_pins::notices(result, &moved.to_target, &unexplained);
        notices.extend(pipelines::notices(&plan, result, &moved.to_target));
        notices.extend(plan.notices.iter().map(ToString::to_string));
        return Planned {
            failures,
            notes: notes_of_stores(session, &plan),
            before: before.for_report(session),
            plan,
            after: after.map(|after| after.for_report(session)),
            decisions,
            notices,
        };
    }
}

fn roots_of(moves: &[PinMove]) -> BTreeSet<FilePath> {
    moves
        .iter()
        .flat_map(|group| group.roots.iter().cloned())
        .collect()
}

fn refusals(left: &Diagnosis) -> Vec<Failure> {
    let holds = left
        .findings
        .iter()
        .filter_map(|finding| finding.hold.as_ref());
    let failures: BTreeSet<Failure> = holds
        .filter(|hold| hold.kind == HoldKind::NoLock)
        .filter_map(|hold| Some(Failure::new(&hold.place.as_ref()?.path, &hold.reason)))
        .collect();
    failures.into_iter().collect()
}

fn notes_of_stores(session: &Session, plan: &Plan) -> HashMap<FilePath, Vec<String>> {
    let stores: Vec<_> = plan
        .changes
        .iter()
        .filter(|(_, change)| matches!(change, PlannedChange::State(state) if state.rewrites()))
        .filter_map(|(path, _)| Some((path, session.remote_store(path)?)))
        .collect();

    let mut notes = HashMap::new();
    if !stores.is_empty() {
        let asked = stores.par_iter().with_max_len(1);
        session.in_parallel(|| {
            notes.par_extend(asked.map(|(path, store)| ((*path).clone(), store.notes_for_plan())))
        });
    }
    notes
}

/// What only the pins of the moved roots held is repaired by the plan after all.
fn lift_pin_holds(
    before: &mut Diagnosis,
    Moved {
        to_target: moved,
        upgraded,
    }: &Moved,
) {
    let Diagnosis { model, findings } = before;
    let roots = model.roots.iter().filter(|root| moved.contains(&root.dir));
    let states = roots.flat_map(|root| model.states_of(root).map(|file| &file.path));
    let freed: HashSet<&FilePath> = states.chain(moved).collect();

    for finding in findings {
        if finding.roots.iter().any(|root| upgraded.contains(root)) {
            finding
                .hold
                .take_if(|hold| hold.kind == HoldKind::ProviderVersion);
        }
        if finding
            .roots
            .iter()
            .chain(&finding.states)
            .any(|path| freed.contains(path))
        {
            finding.hold.take_if(|hold| hold.kind == HoldKind::Pin);
        }
    }
}
