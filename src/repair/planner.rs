//! Works out a plan by making the fixes in memory and judging the result, until nothing more can be fixed.
//!
//! One fix can uncover another, as when a new `source` needs a lock entry. Planning to this fixed
//! point is why one `fix` is enough, and why a second changes nothing.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::diagnosis::Diagnosis;
use super::plan::{Plan, PlannedChange, StateChange, TextChange, needs_new_bytes};
use super::round::Round;
use crate::load::Session;
use crate::model::fix::{ExecuteBits, StateEdit, Step};
use crate::model::policy::Policy;
use crate::model::stored::{Snapshot, StateFile};
use crate::model::{Model, resolve};
use crate::state::Content;
use crate::value::path::FilePath;
use crate::value::source::Encoding;

/// No chain of fixes is this long. The limit only keeps two fixes that undo each other from looping.
const MOST_ROUNDS: usize = 8;

pub struct Planned {
    pub plan: Plan,
    /// The diagnosis once the plan is carried out. None if there was nothing to fix.
    pub after: Option<Diagnosis>,
}

pub fn make_plan(session: &Session, before: &Diagnosis) -> Planned {
    let mut planner = Planner {
        plan: Plan::default(),
        policy: session.policy,
        made_progress: false,
    };
    let mut after = None;

    for _ in 0..MOST_ROUNDS {
        planner.made_progress = false;
        planner.add_fixes(after.as_ref().unwrap_or(before));
        if !planner.made_progress {
            break;
        }
        after = Some(Diagnosis::with_overlay(session, &planner.plan.overlay()));
    }

    let mut plan = planner.plan;
    plan.changes
        .retain(|_, change| !matches!(change, PlannedChange::Text(text) if is_unchanged(text)));
    Planned { plan, after }
}

struct Planner<'a> {
    plan: Plan,
    policy: &'a Policy,
    /// Whether the current round has changed anything.
    made_progress: bool,
}

impl Planner<'_> {
    fn add_fixes(&mut self, diagnosis: &Diagnosis) {
        let round = Round::merge(
            diagnosis
                .findings
                .iter()
                .filter_map(|finding| finding.offered_fix())
                .collect(),
        );

        let mut state_edits: HashMap<&FilePath, Vec<&StateEdit>> = HashMap::new();
        for fix in &round.fixes {
            self.plan.order.link(&round.files_of(fix));
            for step in &fix.steps {
                match step {
                    Step::State { path, edit } => state_edits.entry(path).or_default().push(edit),
                    Step::MakeExecutable { path, bits } => self.make_executable(path, *bits),
                    Step::Edit { .. }
                    | Step::Reencode(_)
                    | Step::Declare { .. }
                    | Step::Lock { .. } => {}
                }
            }
        }

        for text in round.texts {
            self.change_text(text);
        }

        let model = &diagnosis.model;
        for file in model.states.iter().filter(|file| file.in_scope) {
            let mut edits = state_edits.remove(&file.path).unwrap_or_default();
            if self.should_prune(model, file) {
                edits.push(&StateEdit::Prune);
            }
            if !edits.is_empty() {
                self.change_state(file, &edits);
            }
        }
    }

    /// `--prune-empty` applies to every state that may be written, whether or not a rule reported it.
    fn should_prune(&self, model: &Model, file: &StateFile) -> bool {
        self.policy.prune_empty
            && self.policy.scope.may_fix(&file.path)
            && resolve::write_blocker(model, self.policy, file).is_none()
    }

    fn make_executable(&mut self, path: &FilePath, bits: ExecuteBits) {
        let earlier = self
            .plan
            .changes
            .insert(path.clone(), PlannedChange::MakeExecutable(bits));
        self.made_progress |= earlier.is_none();
    }

    fn change_text(&mut self, text: TextChange) {
        if is_unchanged(&text) {
            return;
        }
        self.made_progress = true;

        // In a later round `text.before` is an earlier round's result, not what is on disk.
        match self.plan.changes.get_mut(&text.before.path) {
            Some(PlannedChange::Text(planned)) => planned.after = text.after,
            _ => {
                self.plan
                    .changes
                    .insert(text.before.path.clone(), PlannedChange::Text(text));
            }
        }
    }

    fn change_state(&mut self, file: &StateFile, edits: &[&StateEdit]) {
        let mut after = Snapshot::clone(&file.snapshot);
        for edit in edits {
            edit_snapshot(&mut after, edit);
        }

        if needs_new_bytes(&file.snapshot, &after) {
            // Terraform reads no other encoding, so any rewrite also converts.
            after.document.encoding = Encoding::Utf8;
        } else if !edits.iter().any(|edit| matches!(edit, StateEdit::Digest)) {
            return;
        }
        self.made_progress = true;

        let mut change = match self.plan.changes.remove(&file.path) {
            Some(PlannedChange::State(earlier)) => StateChange {
                after: Arc::new(after),
                ..earlier
            },
            _ => StateChange {
                before: Arc::clone(&file.snapshot),
                after: Arc::new(after),
                bases: BTreeMap::new(),
            },
        };
        for edit in edits {
            record_bases(&mut change.bases, edit);
        }
        self.plan
            .changes
            .insert(file.path.clone(), PlannedChange::State(change));
    }
}

fn is_unchanged(text: &TextChange) -> bool {
    text.before.bytes() == text.after.bytes()
}

fn edit_snapshot(snapshot: &mut Snapshot, edit: &StateEdit) {
    match (edit, &mut snapshot.document.content) {
        (StateEdit::ReplaceProvider { replacements, .. }, Content::State(state)) => {
            for replacement in replacements {
                state.replace_provider(replacement.entry, &replacement.from.text, &replacement.to);
            }
        }
        (StateEdit::Prune, Content::State(state)) => state.drop_empty_entries(),
        (StateEdit::ReplaceProvider { .. } | StateEdit::Prune, _) => {}
        (StateEdit::Reencode, _) => snapshot.document.encoding = Encoding::Utf8,
        (StateEdit::Digest, _) => {
            if let Some(digests) = snapshot.digest_mut() {
                digests.stored = digests.computed;
            }
        }
    }
}

fn record_bases(bases: &mut BTreeMap<String, String>, edit: &StateEdit) {
    let StateEdit::ReplaceProvider {
        replacements,
        basis,
    } = edit
    else {
        return;
    };
    for replacement in replacements {
        // Thousands of entries may get the same string.
        if bases.get(&replacement.to.text) != Some(basis) {
            bases.insert(replacement.to.text.clone(), basis.clone());
        }
    }
}
