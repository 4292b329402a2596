//! Keeps a record of a plan for as long as it is being written, and takes up what a record has left.
//!
//! After a kill, the files alone do not show what was to come: a half-rewritten root may have no finding
//! at all. With the record, a scan knows that the root is not ready, and `fix` makes the same changes.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::outcome::Outcome;
use super::places::BackupPlaces;
use super::plan::{Plan, PlannedChange, TextChange};
use crate::io::atomic;
use crate::io::backup_folder::BackupFolder;
use crate::io::staged::{folder_of, is_staging_folder, remove_staging_folder};
use crate::load::fingerprint_of_neighbours;
use crate::model::Model;
use crate::model::unfinished::{
    PendingChange, RECORD_PREFIX, Record, RecordedChange, RecordedFile,
};
use crate::value::hash::Fingerprint;
use crate::value::path::{FilePath, relative, slashed};

const FINISHES_EARLIER_RUN: &str = "this plan includes the rest of a `fix` that was stopped";

type Group<'a> = &'a [&'a FilePath];

/// One record on the disk, and the groups of files that it has.
pub struct KeptRecord<'a> {
    path: PathBuf,
    plan: &'a Plan,
    groups: Vec<Group<'a>>,
}

/// Writes a record into each work tree that the plan changes. One file is replaced in one step, and
/// needs none.
pub fn keep<'a>(
    plan: &'a Plan,
    groups: &'a [Vec<&'a FilePath>],
    places: &BackupPlaces,
) -> Result<Vec<KeptRecord<'a>>> {
    let mut by_folder: BTreeMap<BackupFolder, Vec<Group>> = BTreeMap::new();
    for group in groups.iter().filter(|_| plan.changes.len() > 1) {
        let local = group.iter().find(|path| !path.is_remote());
        if let Some(folder) = places.usual_folder(local.unwrap_or(&group[0])) {
            by_folder.entry(folder).or_default().push(group);
        }
    }

    let mut records = Vec::new();
    for (folder, groups) in by_folder {
        let record = match (KeptRecord::new(&folder, plan, &groups), &places.chosen) {
            (Err(_), Some(chosen)) => KeptRecord::new(chosen, plan, &groups),
            (record, _) => record,
        };
        records.push(
            record.context("nothing was changed, because no record of the repair could be kept")?,
        );
    }
    Ok(records)
}

impl<'a> KeptRecord<'a> {
    fn new(folder: &BackupFolder, plan: &'a Plan, groups: &[Group<'a>]) -> Result<Self> {
        let name = format!("{RECORD_PREFIX}{}.json", uuid::Uuid::new_v4().simple());
        let record = Self {
            path: folder.create(Path::new(""))?.join(name),
            plan,
            groups: groups.to_vec(),
        };

        record.write()?;
        Ok(record)
    }

    /// Leaves in the record only the groups that a failure stopped part of the way. Should that not work,
    /// the next run still finds out from the files what is left.
    pub fn close(mut self, outcomes: &[Outcome]) {
        let written = outcomes.iter().filter(|outcome| outcome.written.is_some());
        let written: HashSet<&FilePath> = written.map(|outcome| &outcome.path).collect();

        self.groups.retain(|group| {
            let count = group.iter().filter(|path| written.contains(*path)).count();
            (1..group.len()).contains(&count)
        });

        if self.groups.is_empty() {
            let _ = fs::remove_file(&self.path);
        } else {
            let _ = self.write();
        }
    }

    fn write(&self) -> Result<()> {
        let groups = self.groups.iter().map(|group| {
            let files = group.iter();
            files.filter_map(|path| self.recorded(path)).collect()
        });
        let record = Record {
            groups: groups.collect(),
            neighbours: self.neighbours(),
        };
        atomic::write_private(&self.path, &serde_json::to_vec(&record)?)
    }

    fn neighbours(&self) -> BTreeMap<String, String> {
        let paths = self.groups.iter().copied().flatten();
        let recorded: HashSet<&Path> = paths.filter_map(|path| path.on_disk()).collect();
        let folders: HashSet<&Path> = recorded.iter().filter_map(|path| path.parent()).collect();

        let fingerprint =
            |folder| fingerprint_of_neighbours(folder, |path| recorded.contains(path));
        let folders = folders.into_iter();
        folders
            .map(|folder| {
                (
                    slashed(&relative(folder, folder_of(&self.path))),
                    fingerprint(folder),
                )
            })
            .collect()
    }

    /// None for a change that leaves the file's bytes as they are, and that no other depends on.
    fn recorded(&self, path: &FilePath) -> Option<RecordedFile> {
        let (before, change) = match &self.plan.changes[path] {
            PlannedChange::Text(text) => (
                Fingerprint::of(text.before.bytes()),
                RecordedChange::Text(BASE64_STANDARD.encode(text.after.bytes())),
            ),
            PlannedChange::State(state) if state.rewrites() => (
                state.before.document.fingerprint,
                RecordedChange::StateEdits(state.edits.clone()),
            ),
            PlannedChange::State(_) | PlannedChange::MakeExecutable(_) => return None,
        };

        Some(RecordedFile {
            path: match path.on_disk() {
                Some(real) => slashed(&relative(real, self.path.parent()?)),
                None => path.shown().to_owned(),
            },
            before: before.to_string(),
            change,
        })
    }
}

/// A plan of the changes that stopped runs have left, and that this one can make.
pub fn rest_of_stopped_runs(model: &Model) -> Plan {
    let mut plan = Plan::default();

    for rest in model.unfinished.iter().flat_map(|repair| &repair.rest) {
        let mut paths = Vec::new();
        for change in rest {
            paths.push(add_change(&mut plan, model, change));
        }

        plan.order.link(&paths);
        plan.migrated.extend(paths);
        plan.notices.insert(FINISHES_EARLIER_RUN.to_owned());
    }
    plan
}

/// Returns the file's path. A run that was stopped twice has left the same change in two records.
fn add_change(plan: &mut Plan, model: &Model, change: &PendingChange) -> FilePath {
    match change {
        PendingChange::Text { before, after } => {
            plan.change_text(TextChange {
                before: Arc::clone(before),
                after: Arc::clone(after),
            });
            before.path.clone()
        }
        PendingChange::State { file, edits } => {
            let file = &model.states[*file];
            plan.changes.remove(&file.path);
            plan.change_state(file, &Vec::from_iter(edits));
            file.path.clone()
        }
    }
}

/// Deletes what stopped runs have left, and that is of no use.
pub fn remove_litter(model: &Model) {
    for path in &model.litter {
        if is_staging_folder(path.name()) {
            remove_staging_folder(path.real());
        } else {
            let _ = fs::remove_file(path.real());
        }
    }
}
