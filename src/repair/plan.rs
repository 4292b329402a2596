//! Works out what `fix` would do, by making the fixes in memory and judging the result, until
//! nothing more can be fixed. That is why one run is enough, and a second changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::config::module::Module;
use crate::load::{Overlay, Session};
use crate::lockfile::change::{self, LockChange};
use crate::model::finding::Finding;
use crate::model::fix::{ProviderReplacement, StateEdit, Step};
use crate::model::stored::{Snapshot, StateFile};
use crate::model::{Model, resolve};
use crate::rules;
use crate::state::Content;
use crate::state::rewrite::Difference;
use crate::syntax::view::SyntaxTree;
use crate::value::edit::{self, Edit};
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::{Encoding, Source};

/// One fix can uncover another, as when a new `source` needs a lock entry, but never this many in a row.
const MOST_ROUNDS: usize = 8;

/// The model and what the rules say about it.
pub struct Diagnosis {
    pub model: Model,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn of(session: &Session, overlay: &Overlay) -> Self {
        let model = session.load(overlay);
        Self {
            findings: rules::run(&model, session.policy),
            model,
        }
    }
}

#[derive(Default)]
pub struct Plan {
    pub overlay: Overlay,
    /// The changed text files as they were read.
    pub originals: BTreeMap<FilePath, Arc<Source>>,
    /// Files to make executable: on disk, and in git's index.
    pub executables: BTreeMap<FilePath, (bool, bool)>,
    /// Where each new provider string of each state came from.
    pub bases: BTreeMap<(FilePath, String), String>,
}

impl Plan {
    /// The plan, and the diagnosis once it is carried out if that differs from `before`.
    pub fn make(session: &Session, before: &Diagnosis) -> (Self, Option<Diagnosis>) {
        let (mut plan, mut after) = (Self::default(), None);
        for _ in 0..MOST_ROUNDS {
            if !plan.absorb(session, after.as_ref().unwrap_or(before)) {
                break;
            }
            after = Some(Diagnosis::of(session, &plan.overlay));
        }
        plan.originals
            .retain(|path, original| original.bytes() != plan.overlay.files[path]);
        (plan, after)
    }

    pub fn is_empty(&self) -> bool {
        self.originals.is_empty() && self.overlay.states.is_empty() && self.executables.is_empty()
    }

    /// Takes in the fixes of one diagnosis, and says whether anything changed.
    fn absorb(&mut self, session: &Session, Diagnosis { model, findings }: &Diagnosis) -> bool {
        let mut round = Round::default();
        let mut state_fixes: BTreeMap<&FilePath, Vec<&StateEdit>> = BTreeMap::new();
        let known_executables = self.executables.len();
        for fix in findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .flat_map(|fix| &fix.steps)
        {
            match fix {
                Step::State { path, edit: fix } => state_fixes.entry(path).or_default().push(fix),
                Step::MakeExecutable { path, bits } => {
                    self.executables
                        .insert(path.clone(), (bits.on_disk, bits.in_git_index));
                }
                _ => round.add(fix),
            }
        }
        self.overlay.executable = self.executables.keys().cloned().collect();
        let mut changed = self.executables.len() > known_executables;
        for (source, bytes) in round
            .results()
            .filter(|(source, bytes)| source.bytes() != bytes)
        {
            self.overlay.files.insert(source.path.clone(), bytes);
            self.originals.entry(source.path.clone()).or_insert(source);
            changed = true;
        }
        let policy = session.policy;
        for file in model.states.iter().filter(|file| file.in_scope) {
            let mut fixes = state_fixes.remove(&file.path).unwrap_or_default();
            if policy.prune_empty
                && policy.scope.may_fix(&file.path)
                && resolve::write_blocker(model, policy, file).is_none()
            {
                fixes.push(&StateEdit::Prune);
            }
            changed |= !fixes.is_empty() && self.change_state(file, &fixes);
        }
        changed
    }

    fn change_state(&mut self, file: &StateFile, fixes: &[&StateEdit]) -> bool {
        let mut new = Snapshot::clone(&file.snapshot);
        for fix in fixes {
            match (fix, &mut new.document.content) {
                (
                    StateEdit::ReplaceProvider {
                        replacements: moves,
                        basis,
                    },
                    Content::State(state),
                ) => {
                    let mut seen = BTreeSet::new();
                    for ProviderReplacement {
                        entry: index,
                        from,
                        to,
                    } in moves
                    {
                        state.replace_provider(*index, &from.text, to);
                        if seen.insert(&to.text) {
                            self.bases
                                .insert((file.path.clone(), to.text.clone()), basis.clone());
                        }
                    }
                }
                (StateEdit::Prune, Content::State(state)) => state.drop_empty_entries(),
                (StateEdit::Digest, _) => new
                    .remote
                    .iter_mut()
                    .flat_map(|remote| &mut remote.digest)
                    .for_each(|digest| digest.stored = digest.computed),
                (StateEdit::Reencode, _) => new.document.encoding = Encoding::Utf8,
                (StateEdit::ReplaceProvider { .. } | StateEdit::Prune, _) => {}
            }
        }
        let differs = rewrites(&file.snapshot, &new);
        let changed = differs || fixes.iter().any(|fix| matches!(fix, StateEdit::Digest));
        if differs {
            new.document.encoding = Encoding::Utf8;
        }
        if changed {
            self.overlay.states.insert(file.path.clone(), Arc::new(new));
        }
        changed
    }
}

/// Whether getting from one to the other takes new bytes.
pub fn rewrites(before: &Snapshot, after: &Snapshot) -> bool {
    let states = before.document.state().zip(after.document.state());
    before.document.encoding != after.document.encoding
        || states.is_some_and(|(old, new)| !Difference::between(old, new).is_empty())
}

/// The fixes to text files in one round. One that overlaps an earlier one waits for the next round.
#[derive(Default)]
struct Round<'a> {
    edits: BTreeMap<FilePath, (Arc<Source>, Vec<Edit>)>,
    reencoded: BTreeSet<FilePath>,
    declarations: BTreeMap<&'a FilePath, (&'a Module, BTreeMap<String, Declaration>)>,
    locks: BTreeMap<&'a FilePath, (&'a Arc<Source>, Tool, Vec<LockChange>)>,
}

impl<'a> Round<'a> {
    fn add(&mut self, fix: &'a Step) {
        match fix {
            Step::Edit { source, edits } => self.add_edits(source, edits),
            Step::Reencode(source) => {
                self.add_edits(source, &[]);
                self.reencoded.insert(source.path.clone());
            }
            Step::Declare {
                module,
                name,
                declaration,
            } => {
                let entry = self
                    .declarations
                    .entry(&module.dir)
                    .or_insert((module, BTreeMap::new()))
                    .1
                    .entry(name.clone())
                    .or_default();
                entry.source = entry.source.take().or(declaration.source.clone());
                entry.versions.extend(declaration.versions.iter().cloned());
            }
            Step::Lock {
                source,
                tool,
                changes,
            } => {
                let (_, _, all) =
                    self.locks
                        .entry(&source.path)
                        .or_insert((source, *tool, Vec::new()));
                let new: Vec<LockChange> = changes
                    .iter()
                    .filter(|change| !all.contains(change))
                    .cloned()
                    .collect();
                all.extend(new);
            }
            Step::State { .. } | Step::MakeExecutable { .. } => {}
        }
    }

    fn add_edits(&mut self, source: &Arc<Source>, edits: &[Edit]) {
        let (_, all) = self
            .edits
            .entry(source.path.clone())
            .or_insert((Arc::clone(source), Vec::new()));
        if !edits
            .iter()
            .any(|edit| all.iter().any(|earlier| earlier.overlaps(edit)))
        {
            all.extend(edits.iter().cloned());
        }
    }

    fn results(mut self) -> impl Iterator<Item = (Arc<Source>, Vec<u8>)> {
        for (module, declarations) in std::mem::take(&mut self.declarations).into_values() {
            declare::edits(module, &declarations)
                .iter()
                .for_each(|(source, edits)| self.add_edits(source, edits));
        }
        let edited = self.edits.into_values().filter_map(move |(source, edits)| {
            let text = edit::apply(&source.text, edits);
            let bytes = if self.reencoded.contains(&source.path) {
                text.into()
            } else {
                source.encode(&text)
            };
            // No edit may cost a file its syntax.
            let is_sound = SyntaxTree::parse(&Source::new(source.path.clone(), Vec::clone(&bytes)))
                .is_ok()
                || SyntaxTree::parse(&source).is_err();
            is_sound.then_some((source, bytes))
        });
        let locks = self.locks.into_values().map(|(source, tool, changes)| {
            (
                Arc::clone(source),
                source.encode(&change::apply(source, &changes, tool)),
            )
        });
        edited.chain(locks)
    }
}
