//! Writes the files that share a fix, together or not at all.
//!
//! Every state is locked and checked and every text is staged before the first file changes. They
//! are then put in place in the order of the fix's steps. If one fails even so, the earlier texts
//! are put back, last first, so that each moment is one that the order allows. A state is never put
//! back, so once one may have been written, the files before it stay and a second run finishes.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};

use super::outcome::{Outcome, Written};
use super::plan::{PlannedChange, StateChange};
use super::writer::{StagedFile, Writer};
use crate::backends::{HeldState, MaybeWritten, OpenElsewhere, Store};
use crate::io::atomic::WrittenText;
use crate::io::backup::Backup;
use crate::io::interrupts;
use crate::model::hold::Hold;
use crate::value::path::FilePath;

/// Returns one outcome for each of the files, which are given in the order in which to write them.
pub fn write_group(writer: &Writer, paths: &[&FilePath]) -> Vec<Outcome> {
    let stores: Stores = paths
        .iter()
        .filter(|path| matches!(writer.change(path), PlannedChange::State(_)))
        .map(|&path| (path, writer.store(path)))
        .collect();
    let mut group = Group {
        writer,
        paths,
        stores: &stores,
        states: BTreeMap::new(),
        staged: BTreeMap::new(),
        undoable: Vec::new(),
        has_written_state: false,
        outcomes: BTreeMap::new(),
    };

    if let Err(stop) = group.stage().and_then(|()| group.put_in_place()) {
        group.give_up(stop);
    }
    group.release()
}

type Stores<'a> = BTreeMap<&'a FilePath, Arc<dyn Store>>;

struct Group<'a> {
    writer: &'a Writer<'a>,
    paths: &'a [&'a FilePath],
    stores: &'a Stores<'a>,
    states: BTreeMap<&'a FilePath, LockedState<'a>>,
    staged: BTreeMap<&'a FilePath, StagedFile<'a>>,
    /// In the order in which they were written.
    undoable: Vec<Undoable<'a>>,
    has_written_state: bool,
    outcomes: BTreeMap<&'a FilePath, Outcome>,
}

struct LockedState<'a> {
    held: HeldState<'a>,
    change: &'a StateChange,
}

struct Undoable<'a> {
    path: &'a FilePath,
    text: WrittenText<'a>,
}

/// The file at which a group stopped, and why.
struct Stop<'a> {
    path: &'a FilePath,
    cause: Error,
}

impl<'a> Group<'a> {
    fn stage(&mut self) -> Result<(), Stop<'a>> {
        for &path in self.paths {
            self.stage_one(path).map_err(|cause| Stop { path, cause })?;
        }
        Ok(())
    }

    fn stage_one(&mut self, path: &'a FilePath) -> Result<()> {
        interrupts::check()?;
        self.writer.check_inside_inputs(path)?;

        let staged = match self.writer.change(path) {
            PlannedChange::State(change) => return self.stage_state(path, change),
            PlannedChange::Text(change) => self.writer.stage_text(path, change)?,
            PlannedChange::MakeExecutable(bits) => StagedFile::MakeExecutable(*bits),
        };
        self.staged.insert(path, staged);
        Ok(())
    }

    fn stage_state(&mut self, path: &'a FilePath, change: &'a StateChange) -> Result<()> {
        let mut held = self.writer.lock_state(path, change, &*self.stores[path])?;

        // Writing checks the state too, which for the first file is early enough.
        let checked = if path == self.paths[0] {
            Ok(())
        } else {
            held.check()
        };
        self.states.insert(path, LockedState { held, change });
        checked
    }

    fn put_in_place(&mut self) -> Result<(), Stop<'a>> {
        if self.paths.len() > 1 {
            interrupts::defer();
        }

        for &path in self.paths {
            let written = match self.staged.remove(path) {
                Some(staged) => self.put_file(path, staged),
                None => self.put_state(path),
            };
            let written = written.map_err(|cause| Stop { path, cause })?;
            self.outcomes.insert(path, Outcome::new(path, Ok(written)));
        }
        Ok(())
    }

    fn put_file(&mut self, path: &'a FilePath, staged: StagedFile<'a>) -> Result<Written> {
        let Some(text) = staged.put_in_place(path)? else {
            return Ok(Written::default());
        };

        let backup = text.backup.as_ref().map(Backup::shown);
        self.undoable.push(Undoable { path, text });
        Ok(Written {
            backup,
            ..Written::default()
        })
    }

    fn put_state(&mut self, path: &FilePath) -> Result<Written> {
        let state = self.states.get_mut(path).expect("every file was staged");

        // After the first state there is no way back, so Ctrl-C waits for the rest.
        let replaced = state.held.write(!self.has_written_state);
        self.has_written_state |= match &replaced {
            Ok(_) => true,
            Err(error) => error.is::<MaybeWritten>(),
        };
        Ok(self.writer.record_state(path, state.change, replaced?))
    }

    /// Puts back what can be, and gives every file that is not written its reason.
    fn give_up(&mut self, stop: Stop<'a>) {
        if !self.has_written_state {
            self.undo(stop.path);
        }

        if stop.cause.is::<OpenElsewhere>() && self.outcomes.is_empty() {
            let hold = Hold::because(OpenElsewhere.to_string()).at(stop.path);
            for &path in self.paths {
                self.outcomes
                    .insert(path, Outcome::held(path, hold.clone()));
            }
            return;
        }

        self.outcomes
            .insert(stop.path, Outcome::new(stop.path, Err(stop.cause)));
        for &path in self.paths {
            self.outcomes.entry(path).or_insert_with(|| {
                let cause = anyhow!("it shares a fix with {}, which was not written", stop.path);
                Outcome::new(path, Err(cause))
            });
        }
    }

    /// A text that cannot be put back may need those before it, so they stay too.
    fn undo(&mut self, failed: &FilePath) {
        while let Some(Undoable { path, text }) = self.undoable.pop() {
            if let Err(cause) = text.undo() {
                let what = format!(
                    "it was written, and could not be put back after {failed} failed; run fix again to finish"
                );
                return self.add_failure(path, cause.context(what));
            }
            self.outcomes.remove(path);
        }
    }

    fn release(mut self) -> Vec<Outcome> {
        while let Some((path, state)) = self.states.pop_first() {
            if let Err(still_locked) = state.held.release() {
                self.add_failure(path, still_locked);
            }
        }
        self.outcomes.into_values().collect()
    }

    fn add_failure(&mut self, path: &FilePath, cause: Error) {
        if let Some(outcome) = self.outcomes.get_mut(path) {
            outcome.add_failure(cause);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use crate::cli::testing::TestRepository;
    use crate::io::backup_folder::BACKUP_FOLDER;
    use crate::repair::order::WriteOrder;
    use crate::repair::{ApplyOptions, apply, make_plan};

    const STATE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");
    const TEXT: &str = "locals {\n  a = list(1)\n}\n";

    fn original(name: &str) -> &'static str {
        if name.ends_with(".tf") { TEXT } else { STATE }
    }

    /// Repairs files with sorted names as one group, with `interfere` between the plan and its writing.
    /// Returns those that were written, having checked that the outcomes agree with the disk.
    fn written(names: &[&'static str], interfere: impl Fn(&TestRepository)) -> Vec<&'static str> {
        let files: Vec<_> = names.iter().map(|name| (*name, original(name))).collect();
        let repository = TestRepository::new(&files);
        let settings = repository.settings("", "");
        let session = settings.session();

        let mut plan = make_plan(&session, None).plan;
        let paths: Vec<_> = plan.changes.keys().cloned().collect();
        plan.order = WriteOrder::default();
        plan.order.link(&paths);

        interfere(&repository);
        let options = ApplyOptions {
            out: None,
            lock_timeout: Duration::ZERO,
            back_up_text: true,
            upload_to: None,
        };
        let outcomes = apply(&session, &plan, &options);
        assert_eq!(outcomes.len(), names.len());

        let mut written = Vec::new();
        for (&name, outcome) in names.iter().zip(outcomes) {
            let is_written = !repository.read(name).starts_with(original(name));
            assert_eq!(outcome.written.is_some(), is_written, "{name}");
            assert_eq!(outcome.failure.is_none(), is_written, "{name}");
            assert_eq!(has_backup(&repository, name), is_written, "{name}");
            written.extend(is_written.then_some(name));
        }
        written
    }

    fn has_backup(repository: &TestRepository, name: &str) -> bool {
        let place = repository.path(BACKUP_FOLDER).join(name);
        fs::read_dir(place.parent().unwrap()).is_ok_and(|entries| entries.count() > 0)
    }

    /// Makes the write of the file in `folder` fail, but only after it was staged.
    fn block_backup(repository: &TestRepository, folder: &str) {
        repository.write(&format!("{BACKUP_FOLDER}/{folder}"), "");
    }

    const GROUP: [&str; 5] = ["a/x.tf", "b/x.tf", "c/x.tfstate", "d/x.tfstate", "e/x.tf"];

    #[test]
    fn a_group_may_hold_several_states() {
        assert_eq!(written(&GROUP, |_| {}), GROUP);
    }

    #[test]
    fn nothing_is_written_if_any_file_has_changed() {
        for name in GROUP {
            let edited = format!("{}\n", original(name));
            assert!(written(&GROUP, |repository| repository.write(name, &edited)).is_empty());
        }
    }

    #[test]
    fn nothing_is_written_if_any_file_has_become_read_only() {
        for name in GROUP {
            let written = written(&GROUP, |repository| {
                let mut permissions = fs::metadata(repository.path(name)).unwrap().permissions();
                permissions.set_readonly(true);
                fs::set_permissions(repository.path(name), permissions).unwrap();
            });
            assert!(written.is_empty());
        }
    }

    #[test]
    fn texts_are_put_back_if_a_later_write_fails() {
        for folder in ["b", "c"] {
            assert!(written(&GROUP, |repository| block_backup(repository, folder)).is_empty());
        }
    }

    #[test]
    fn texts_stay_once_a_state_is_written() {
        let written = written(&GROUP, |repository| block_backup(repository, "d"));
        assert_eq!(written, GROUP[..3]);
    }
}
