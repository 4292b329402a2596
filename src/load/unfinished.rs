//! Reads the records that a stopped `fix` left, and compares each with the files on the disk.
//!
//! A record is looked for in the backup folder of each folder at or above a root, and in `--backup-dir`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::inputs::Found;
use super::loader::Loader;
use super::options::Input;
use crate::config::names;
use crate::io::backup_folder::{BACKUP_FOLDER, BackupFolder};
use crate::io::files::{self, SizeLimit};
use crate::io::staged::{folder_of, is_staging_folder};
use crate::model::Model;
use crate::model::unfinished::{
    PendingChange, RECORD_PREFIX, Record, RecordedChange, RecordedFile, UnfinishedRepair,
};
use crate::value::hash::Fingerprint;
use crate::value::path::{FilePath, normalize};
use crate::value::source::Source;

/// One file of a record, as it is now.
struct Compared {
    path: FilePath,
    progress: Progress,
}

enum Progress {
    Pending(PendingChange),
    /// It has the old text, but the configuration beside it has changed.
    Overtaken,
    /// It has the new text.
    Done,
    /// It is a state that has changed in any way. The rules then judge it anew.
    Changed,
    /// It has neither the old text nor the new.
    Edited,
    /// It is a state that this run did not read.
    NotRead,
}

impl Compared {
    /// Whether its change may still have to be made.
    fn is_open(&self) -> bool {
        matches!(
            self.progress,
            Progress::Pending(_) | Progress::Overtaken | Progress::NotRead
        )
    }
    fn is_pending(&self) -> bool {
        matches!(self.progress, Progress::Pending(_) | Progress::Overtaken)
    }
}

/// The states of a model, by the real path of a local one and the URL of a remote one.
type StateIndexes<'a> = HashMap<&'a Path, usize>;

impl Loader<'_> {
    pub fn add_unfinished_repairs(&self, model: &mut Model, found: &Found) {
        let mut repair_of_path = HashMap::new();

        for folder in &found.folders {
            let entries = folder.entries.iter();
            let staging = entries.filter(|entry| is_staging_folder(&entry.text()));
            model
                .litter
                .extend(staging.map(|entry| folder.path.join(&entry.name)));
        }

        for path in self.in_backup_folders(model) {
            if is_staging_folder(path.name()) {
                model.litter.push(path.clone());
            }
            if !is_record(path.name()) {
                continue;
            }
            let groups = match self.compare_record(model, &path) {
                Ok(groups) => groups,
                Err(error) => {
                    self.files.fail(&path, error.context(
                        "this record of a stopped `fix` cannot be read; check the files that it was changing, and delete it",
                    ));
                    continue;
                }
            };

            // If no file has changed, the repair was never begun or has been undone.
            let is_begun = groups.iter().flatten().any(|file| !file.is_pending());
            let known = model.unfinished.len();

            for group in groups
                .iter()
                .filter(|group| is_begun && is_unfinished(group) && !self.plan_finishes(group))
            {
                let repair = Arc::new(UnfinishedRepair {
                    record: path.clone(),
                    rest: self.rest_of(model, group),
                });
                for path in group
                    .iter()
                    .flat_map(|file| self.paths_reaching(&file.path))
                {
                    repair_of_path.insert(path, Arc::clone(&repair));
                }
                model.unfinished.push(repair);
            }

            if model.unfinished.len() == known {
                model.litter.push(path);
            }
        }

        if !repair_of_path.is_empty() {
            mark_roots(model, &repair_of_path);
        }
    }

    /// Whether this is the loading of a plan's result, and that plan has the changes that were left.
    fn plan_finishes(&self, group: &[Compared]) -> bool {
        let overlay = self.files.overlay;
        let mut open = group.iter().filter(|file| file.is_open()).peekable();

        open.peek().is_some()
            && edited_before_its_turn(group).is_none()
            && open.all(|file| {
                overlay.texts.contains_key(&file.path) || overlay.states.contains_key(&file.path)
            })
    }

    /// What lies directly in the folders in which a record can be.
    fn in_backup_folders(&self, model: &Model) -> Vec<FilePath> {
        let inputs = self.options.inputs.iter().filter_map(Input::on_disk);
        let mut above: BTreeSet<&Path> = BTreeSet::new();
        for path in inputs.chain(model.roots.iter().map(|root| &root.dir)) {
            for folder in path.real().ancestors() {
                if !above.insert(folder) {
                    break;
                }
            }
        }

        let usual = above.into_iter().map(|folder| folder.join(BACKUP_FOLDER));
        let chosen = self.options.backup_dir.clone().map(BackupFolder::chosen);
        let folders = usual.chain(chosen.map(|folder| folder.path.real().to_owned()));

        let entries = folders.flat_map(fs::read_dir).flatten().flatten();
        let paths: BTreeSet<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths
            .iter()
            .map(|path| self.files.disk.name(path))
            .collect()
    }

    fn compare_record(&self, model: &Model, path: &FilePath) -> Result<Vec<Vec<Compared>>> {
        files::inspect(path.real(), SizeLimit::STATE)?;
        let reader = BufReader::new(File::open(path.real())?);
        // The parser's own message could quote the file.
        let record: Record = serde_json::from_reader(reader)
            .ok()
            .context("it is damaged")?;

        let files = model.states.iter().enumerate();
        let states: StateIndexes = files
            .map(|(index, file)| {
                let url = Path::new(file.path.shown());
                (file.path.on_disk().unwrap_or(url), index)
            })
            .collect();

        let folder = path.real().parent().unwrap_or(path.real());
        let overtaken = folders_with_other_neighbours(&record, folder);
        let compare = |file| {
            let mut compared = self.compare(model, &states, folder, file)?;
            let is_text = matches!(
                compared.progress,
                Progress::Pending(PendingChange::Text { .. })
            );
            if is_text && overtaken.contains(folder_of(compared.path.real())) {
                compared.progress = Progress::Overtaken;
            }
            Ok(compared)
        };
        let groups = record.groups.into_iter();
        groups
            .map(|group| group.into_iter().map(compare).collect())
            .collect()
    }

    fn compare(
        &self,
        model: &Model,
        states: &StateIndexes,
        folder: &Path,
        recorded: RecordedFile,
    ) -> Result<Compared> {
        let real = normalize(&folder.join(&recorded.path));
        let path = self.files.disk.name(&real);
        let is_original = |now: Fingerprint| now.to_string() == recorded.before;

        let edits = match recorded.change {
            RecordedChange::Text(encoded) => {
                let after = Source::new(path.clone(), BASE64_STANDARD.decode(encoded)?);
                let now = self.text_now(&path);
                let progress = if now.bytes() == after.bytes() {
                    Progress::Done
                } else if is_original(Fingerprint::of(now.bytes())) {
                    Progress::Pending(PendingChange::Text { before: now, after })
                } else {
                    Progress::Edited
                };
                return Ok(Compared { path, progress });
            }
            RecordedChange::StateEdits(edits) => edits,
        };

        let url = Path::new(&recorded.path);
        let Some(&file) = states.get(real.as_path()).or(states.get(url)) else {
            let progress = Progress::NotRead;
            return Ok(Compared { path, progress });
        };

        let state = &model.states[file];
        // In the loading of a plan's result, the model has the planned state, which is not yet on the disk.
        let is_pending = is_original(state.snapshot.document.fingerprint)
            || self.files.overlay.states.contains_key(&state.path);
        Ok(Compared {
            path: state.path.clone(),
            progress: if is_pending {
                Progress::Pending(PendingChange::State { file, edits })
            } else {
                Progress::Changed
            },
        })
    }

    /// A file that is not there is empty, as in a plan.
    fn text_now(&self, path: &FilePath) -> Arc<Source> {
        let read = self.files.disk.read(path);
        read.unwrap_or_else(|_| Source::new(path.clone(), Vec::new()))
    }

    fn rest_of(&self, model: &Model, group: &[Compared]) -> Result<Vec<PendingChange>, String> {
        if let Some(file) = edited_before_its_turn(group) {
            return Err(format!("{} has been edited since", file.path));
        }

        let mut rest = Vec::new();
        for Compared { path, progress } in group {
            match progress {
                Progress::Pending(change) if self.may_make(model, path, change) => {
                    rest.push(change.clone());
                }
                Progress::Pending(_) => return Err(format!("{path} is not among the inputs")),
                Progress::NotRead => return Err("one of its states was not read".to_owned()),
                Progress::Overtaken => {
                    return Err(format!("the code beside {path} has been edited since"));
                }
                Progress::Done | Progress::Changed | Progress::Edited => {}
            }
        }
        Ok(rest)
    }

    fn may_make(&self, model: &Model, path: &FilePath, change: &PendingChange) -> bool {
        let is_input = match change {
            PendingChange::Text { .. } => true,
            PendingChange::State { file, .. } => model.states[*file].in_scope,
        };
        is_input && self.policy.writes_in_place && self.policy.scope.may_fix(path)
    }

    /// A file that is yet to be created belongs to no root, but its folder does.
    fn paths_reaching(&self, file: &FilePath) -> Vec<FilePath> {
        let folder = file.on_disk().filter(|real| !real.exists());
        let folder = folder.and_then(Path::parent);

        let mut paths = vec![file.clone()];
        paths.extend(folder.map(|folder| self.files.disk.name(folder)));
        paths
    }
}

/// The fingerprint of the configuration files in a folder, without those that a record has.
pub fn fingerprint_of_neighbours(folder: &Path, is_recorded: impl Fn(&Path) -> bool) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries
        .filter(|entry| {
            names::is_one_of(&entry.file_name().to_string_lossy(), &names::CONFIGURATION)
        })
        .map(|entry| entry.path())
        .filter(|path| !dunce::canonicalize(path).is_ok_and(|real| is_recorded(&real)))
        .collect();
    paths.sort();

    let texts: Vec<Vec<u8>> = paths
        .iter()
        .flat_map(|path| files::read_text(path))
        .collect();
    Fingerprint::of_parts(texts.iter().map(Vec::as_slice)).to_string()
}

/// `home` is the record's own folder.
fn folders_with_other_neighbours(record: &Record, home: &Path) -> HashSet<PathBuf> {
    let files = record.groups.iter().flatten();
    let recorded: HashSet<PathBuf> = files
        .map(|file| normalize(&home.join(&file.path)))
        .collect();

    let folders = record.neighbours.iter();
    folders
        .map(|(folder, then)| (normalize(&home.join(folder)), then))
        .filter(|(folder, then)| {
            fingerprint_of_neighbours(folder, |path| recorded.contains(path)) != **then
        })
        .map(|(folder, _)| folder)
        .collect()
}

fn is_record(name: &str) -> bool {
    name.starts_with(RECORD_PREFIX) && name.ends_with(".json")
}

/// A group is written in order, but `init` or git may since have put its first file back. If it has not been
/// begun and something has changed, its plan is out of date, and the rules must make a new one.
fn is_unfinished(group: &[Compared]) -> bool {
    let Some((first, others)) = group.split_first() else {
        return false;
    };

    let has_new_text = others
        .iter()
        .any(|file| matches!(file.progress, Progress::Done));
    if first.is_pending() && !has_new_text {
        let mut progress = group.iter().map(|file| &file.progress);
        return progress
            .all(|progress| matches!(progress, Progress::Pending(_) | Progress::NotRead));
    }
    group.iter().any(Compared::is_open)
        || (!others.is_empty() && edited_before_its_turn(group).is_some())
}

/// A file that comes before one that is done had been written when it was edited.
fn edited_before_its_turn(group: &[Compared]) -> Option<&Compared> {
    let last_first = group.iter().rev();
    last_first
        .take_while(|file| !matches!(file.progress, Progress::Done | Progress::Changed))
        .find(|file| matches!(file.progress, Progress::Edited))
}

/// A repair that cannot be finished counts before one that can.
fn mark_roots(model: &mut Model, repair_of_path: &HashMap<FilePath, Arc<UnfinishedRepair>>) {
    for index in 0..model.roots.len() {
        let root = &model.roots[index];
        let states = model.states_of(root).map(|file| &file.path);
        let paths = root.paths_used().into_iter().chain(states);

        let repair = paths
            .chain([&root.dir])
            .filter_map(|path| repair_of_path.get(path))
            .min_by_key(|repair| repair.rest.is_ok())
            .cloned();
        model.roots[index].unfinished_repair = repair;
    }
}
