//! Tells whether a change affects a folder itself, and not only through a module that it calls.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::uses::Uses;
use crate::config::names::{
    self, BACKEND_FILE_ENDINGS, CONFIGURATION, LOCK_FILE, STACK_FILE, TESTS, UNIT_FILES,
};
use crate::config::pins::VERSION_FILES;
use crate::config::pipeline::Job;
use crate::io::disk::{EntryKind, Folder};
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::memo::Memo;
use crate::value::path::{normalize, slashed};

/// It may name other tools only, and then the one above it still counts.
const SHARED_VERSION_FILE: &str = ".tool-versions";

pub struct DirectEffects<'a> {
    loader: &'a Loader<'a>,
    changes: &'a Changes,
    /// The folders to which a changed file belongs by its name. They need not exist any longer.
    pub owners: HashSet<&'a Path>,
    /// For each pattern of `--environments`, the folders from which it matches a changed file.
    environment_starts: Vec<HashSet<&'a Path>>,
    /// Those of the pipeline files that have changed.
    jobs: Vec<Arc<Job>>,
    /// Whether the version file of a name that applies in a folder has changed.
    version_files: Memo<(PathBuf, &'static str), bool>,
}

impl<'a> DirectEffects<'a> {
    pub fn new(loader: &'a Loader<'a>, changes: &'a Changes, jobs: Vec<Arc<Job>>) -> Self {
        let mut environment_starts = Vec::new();
        for pattern in &loader.options.environments {
            let starts = changes.paths().flat_map(|path| {
                path.ancestors().skip(1).filter(|start| {
                    path.strip_prefix(start)
                        .is_ok_and(|below| pattern.matches(&slashed(below)))
                })
            });
            environment_starts.push(starts.collect());
        }

        Self {
            loader,
            changes,
            owners: changes
                .paths()
                .flat_map(|path| owners(loader, path))
                .collect(),
            environment_starts,
            jobs,
            version_files: Memo::default(),
        }
    }

    pub fn reach(&self, folder: &Folder, uses: &Uses) -> bool {
        let dir = folder.path.real();

        self.changes.cover(dir)
            || uses.paths.iter().any(|path| self.changes.cover(path))
            || uses
                .written
                .iter()
                .any(|path| self.may_climb_to_a_change(path))
            || changed_links(self.changes, folder)
                .any(|link| !owners(self.loader, &link).is_empty())
            || VERSION_FILES
                .iter()
                .any(|name| self.has_changed_version_file(dir, name))
            || self.has_changed_backend_file(dir)
            || self.jobs.iter().any(|job| job.may_run_in(&folder.path))
    }

    /// Where `../shared/a.tpl` leads depends on the root, so only its end can be compared.
    fn may_climb_to_a_change(&self, written: &str) -> bool {
        written
            .rsplit_once("../")
            .is_some_and(|(_, end)| self.changes.paths().any(|changed| changed.ends_with(end)))
    }

    fn has_changed_version_file(&self, dir: &Path, name: &'static str) -> bool {
        self.version_files.get((dir.to_owned(), name), || {
            let folder = self.loader.files.disk.name(dir);
            let path = dir.join(name);
            let exists = self.loader.files.has(&folder, name);
            if self.changes.cover(&path) || (exists && self.changes.reach(&path)) {
                return true;
            }

            let is_last =
                (exists && name != SHARED_VERSION_FILE) || self.loader.files.has(&folder, ".git");
            !is_last
                && dir
                    .parent()
                    .is_some_and(|parent| self.has_changed_version_file(parent, name))
        })
    }

    fn has_changed_backend_file(&self, dir: &Path) -> bool {
        let options = self.loader.options;
        let mut patterns = options.environments.iter().zip(&self.environment_starts);
        let has_changed_environment = patterns.any(|(pattern, starts)| {
            dir.ancestors()
                .nth(pattern.levels_up)
                .is_some_and(|start| starts.contains(start))
        });

        has_changed_environment
            || self.loader.flag_files().any(|file| {
                let mut bases = [dir, &options.naming.working_dir].into_iter();
                bases.any(|base| self.changes.reach(&normalize(&base.join(file))))
            })
    }

    /// The folders from which one of the `written` paths leads to a changed file. A module may name
    /// a template that lies in the root which calls it.
    pub fn bases_of<'w>(&self, written: impl Iterator<Item = &'w String>) -> Vec<&'a Path> {
        let mut by_name: HashMap<_, HashSet<PathBuf>> = HashMap::new();
        for path in written.map(|text| Path::new(text.trim_start_matches("./"))) {
            by_name
                .entry(path.file_name())
                .or_default()
                .insert(path.to_owned());
        }

        let mut bases = Vec::new();
        for changed in self.changes.paths() {
            let same_name = by_name.get(&changed.file_name()).into_iter().flatten();
            for path in same_name.filter(|path| changed.ends_with(path)) {
                bases.extend(changed.ancestors().nth(path.components().count()));
            }
        }
        bases
    }
}

/// The links in a folder that lead to a changed file.
pub fn changed_links(changes: &Changes, folder: &Folder) -> impl Iterator<Item = PathBuf> {
    let links = folder
        .entries
        .iter()
        .filter(|entry| entry.kind == EntryKind::Link);
    links
        .map(|entry| folder.path.real().join(&entry.name))
        .filter(|link| changes.reach(link))
}

/// The folders that read a file because of its name.
fn owners<'p>(loader: &Loader, path: &'p Path) -> Vec<&'p Path> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let above = path.ancestors().skip(1);

    if names::is_one_of(&name, &TESTS) {
        let is_in_tests_folder = path.with_file_name("").ends_with("tests");
        return above.take(1 + usize::from(is_in_tests_folder)).collect();
    }
    if names::is_one_of(&name, &CONFIGURATION)
        || UNIT_FILES.contains(&&*name)
        || [LOCK_FILE, STACK_FILE].contains(&&*name)
    {
        return above.take(1).collect();
    }

    // These may lie in a folder below their root.
    let is_read_from_above = name.ends_with(".tfstate")
        || names::is_variable_file(&name)
        || BACKEND_FILE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
        || path.iter().any(|part| part == "terraform.d");
    let mut folders = above.filter(|_| is_read_from_above);
    let mut owners = Vec::from_iter(folders.find(|dir| may_be_run(loader, dir)));

    // A root's `workspace_dir` may name any folder, which then has one folder for each workspace.
    if name == "terraform.tfstate" && owners.first().copied() != path.parent() {
        owners.extend(path.ancestors().nth(2));
    }
    owners
}

fn may_be_run(loader: &Loader, dir: &Path) -> bool {
    let disk = loader.files.disk;
    let listed = disk.folder(&disk.name(dir));
    listed.is_ok_and(|folder| folder.has_code())
}
