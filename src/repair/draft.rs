//! Drafts a plan by making the fixes in memory and judging the result, until nothing more can be fixed.
//!
//! One fix can uncover another, as when a new `source` needs a lock entry. Planning to this fixed
//! point is why one `fix` is enough, and why a second changes nothing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::decisions::Decisions;
use super::diagnosis::Diagnosis;
use super::holds::{has_other_names, unrehearsed, why_not_writable};
use super::move_pins::{PinEdit, PinMove};
use super::plan::{Plan, PlannedChange, TextChange};
use super::round::Round;
use super::users::Users;
use crate::load::Session;
use crate::model::fix::{ExecuteBits, Fix, StateEdit, Step};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::model::{Model, resolve};
use crate::value::path::FilePath;
use crate::value::release::V0_13;
use crate::value::source::Source;

/// No chain of fixes is this long. The limit only keeps two fixes that undo each other from looping.
const MOST_ROUNDS: usize = 8;

pub struct Draft {
    pub plan: Plan,
    /// The diagnosis once the plan is carried out. None if there was nothing to fix.
    pub after: Option<Diagnosis>,
    /// The files of the fixes that were left out, because their result would not parse.
    pub refused: BTreeSet<FilePath>,
}

/// Adds `moves` to `plan`, and then every fix that is not held. `before` is the diagnosis with `plan` as it is.
pub fn draft(
    session: &Session,
    plan: Plan,
    before: &Diagnosis,
    moves: &[PinMove],
    decisions: &Decisions,
) -> Draft {
    let mut drafter = Drafter {
        plan,
        session,
        decisions,
        refused: BTreeSet::new(),
        made_progress: false,
    };
    let mut after = None;

    if !moves.is_empty() {
        drafter.move_pins(moves);
        after = Some(drafter.diagnose());
    }
    for _ in 0..MOST_ROUNDS {
        drafter.made_progress = false;
        drafter.add_fixes(after.as_ref().unwrap_or(before));
        if !drafter.made_progress {
            break;
        }
        after = Some(drafter.diagnose());
    }

    let mut plan = drafter.plan;
    plan.changes
        .retain(|_, change| !matches!(change, PlannedChange::Text(text) if text.is_unchanged()));
    if let Some(after) = &after {
        let roots = after
            .model
            .roots
            .iter()
            .map(|root| (&root.dir, root))
            .collect();
        for group in moves {
            write_together(&mut plan, group, &after.model, &roots);
        }
    }
    Draft {
        plan,
        after,
        refused: drafter.refused,
    }
}

/// Makes one group of all the files that change for the roots of a move. The states wait for the
/// pins, since an old pin cannot run a new state, and a second run repairs a state under a new pin.
fn write_together(
    plan: &mut Plan,
    group: &PinMove,
    model: &Model,
    roots: &HashMap<&FilePath, &Root>,
) {
    let mut pins: BTreeSet<&FilePath> = group.edits.iter().map(|pin| &pin.source.path).collect();
    pins.extend(
        group
            .locks
            .iter()
            .flat_map(|fix| &fix.steps)
            .map(Step::path),
    );
    let Some(&first) = pins.first() else {
        return;
    };
    pins.iter().for_each(|pin| plan.order.join(first, pin));

    for root in group.roots.iter().filter_map(|dir| roots.get(dir)) {
        let used = root
            .paths_used()
            .into_iter()
            .filter(|path| plan.changes.contains_key(path));
        for path in used.collect::<Vec<_>>() {
            plan.order.join(first, path);
            for state in model.states_of(root).filter(|_| pins.contains(path)) {
                plan.order.link(&[path.clone(), state.path.clone()]);
            }
        }
    }
}

struct Drafter<'a> {
    plan: Plan,
    session: &'a Session<'a>,
    decisions: &'a Decisions,
    refused: BTreeSet<FilePath>,
    /// Whether the current round has changed anything.
    made_progress: bool,
}

impl Drafter<'_> {
    fn diagnose(&self) -> Diagnosis {
        Diagnosis::for_plan(self.session, &self.plan.overlay(), self.decisions)
    }

    fn move_pins(&mut self, moves: &[PinMove]) {
        let mut fixes = Vec::new();
        for PinEdit { source, edit, .. } in moves.iter().flat_map(|group| &group.edits) {
            if source.text.is_empty() {
                self.plan.change_text(TextChange {
                    before: Arc::clone(source),
                    after: Source::new(source.path.clone(), edit.text.clone().into()),
                });
            } else {
                fixes.extend(Fix::edits(source, vec![edit.clone()], Since::ALWAYS));
            }
        }

        let locks = moves.iter().flat_map(|group| &group.locks);
        for text in Round::merge(fixes.iter().chain(locks).collect()).texts {
            self.plan.change_text(text);
        }
    }

    fn add_fixes(&mut self, diagnosis: &Diagnosis) {
        let round = Round::merge(
            diagnosis
                .findings
                .iter()
                .filter_map(|finding| finding.offered_fix())
                .collect(),
        );

        for step in round.refused.iter().flat_map(|fix| &fix.steps) {
            self.refused.insert(step.path().clone());
        }

        let mut state_edits: HashMap<&FilePath, Vec<&StateEdit>> = HashMap::new();
        for fix in &round.fixes {
            let files = round.files_of(fix);
            self.plan.order.link(&files);
            self.plan.notices.extend(fix.notices.iter().cloned());
            if let Some(migration) = &fix.migration {
                self.plan
                    .notices
                    .extend(migration.notices.iter().map(ToString::to_string));
                self.plan.migrated.extend(files.iter().cloned());
            }
            for path in files {
                self.plan.record_need(path, &fix.since);
            }

            for step in &fix.steps {
                match step {
                    Step::State { path, edit } => state_edits.entry(path).or_default().push(edit),
                    Step::MakeExecutable { path, bits } => self.make_executable(path, *bits),
                    Step::Edit { .. }
                    | Step::Reencode(_)
                    | Step::Declare { .. }
                    | Step::Append { .. }
                    | Step::Lock { .. } => {}
                }
            }
        }

        for text in round.texts {
            self.made_progress |= self.plan.change_text(text);
        }

        let model = &diagnosis.model;
        let prunable = self.states_to_prune(model);
        for file in model.states.iter().filter(|file| file.in_scope) {
            let mut edits = state_edits.remove(&file.path).unwrap_or_default();
            if prunable.contains(&file.path) {
                edits.push(&StateEdit::Prune);
            }
            // Mending moves the entries, so any other edit waits for the next round.
            if edits.iter().any(|edit| matches!(edit, StateEdit::Mend)) {
                edits = vec![&StateEdit::Mend];
            }
            if !edits.is_empty() {
                self.made_progress |= self.plan.change_state(file, &edits);
            }
        }
    }

    /// `--prune-empty` applies to every state that may be written, whether or not a rule reported it.
    fn states_to_prune<'m>(&self, model: &'m Model) -> HashSet<&'m FilePath> {
        let policy = self.session.policy;
        if !policy.prune_empty {
            return HashSet::new();
        }

        let users = Users::new(model);
        model
            .states
            .iter()
            .filter(|file| {
                !users
                    .roots([&file.path])
                    .iter()
                    .any(|root| self.keeps_old_state(file, root))
                    && !has_other_names(self.session, &file.path)
                    && why_not_writable(self.session, &users, &file.path).is_none()
                    && unrehearsed::hold(policy, &users, &file.path).is_none()
                    && resolve::write_blocker(model, policy, file).is_none()
            })
            .map(|file| &file.path)
            .collect()
    }

    /// Any rewrite marks a state as one of 0.13 or later.
    fn keeps_old_state(&self, file: &StateFile, root: &Root) -> bool {
        let may_be_pinned = root.unclear_pin().is_some() && !file.is_from(&V0_13);

        may_be_pinned
            || root.pin_below(&Since::SOURCE_ADDRESSES).is_some()
            || self.decisions.held.contains_key(&root.dir)
    }

    fn make_executable(&mut self, path: &FilePath, bits: ExecuteBits) {
        let earlier = self
            .plan
            .changes
            .insert(path.clone(), PlannedChange::MakeExecutable(bits));
        self.made_progress |= earlier.is_none();
    }
}
