//! Gives each root its environments, and finds the ones that the user has not named.
//!
//! A root whose backend block leaves the state's place open is run with some file for
//! `-backend-config`. While such a file is not read, a state may be unseen, and the root is not ready.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::backend::{BackendSources, MissingFile};
use super::environment_patterns::EnvironmentPattern;
use super::loader::Loader;
use super::options::BackendFlag;
use super::walk::is_passed_over;
use crate::config::backend::{self, Arguments, BackendConfig};
use crate::config::names::{self, BACKEND_FILE_ENDINGS};
use crate::io::disk::EntryKind;
use crate::known::backends::{place_arguments, place_names};
use crate::known::features::{self, Feature};
use crate::model::environment::Environment;
use crate::model::root::Root;
use crate::model::scope::PathKind;
use crate::value::limits::FOLDER_DEPTH;
use crate::value::path::FilePath;

/// A larger file is not taken for one of backend settings.
const SETTINGS_BYTES: u64 = 16 << 10;

/// Files by their path from some folder.
type FilesByName = BTreeMap<String, FilePath>;

impl Loader<'_> {
    pub fn add_environments(&self, roots: &mut [Root]) {
        // A file that no root has is more likely misspelt than meant for other roots.
        let are_files_meant = self.flag_files().all(|path| {
            let mut dirs = roots.iter().map(|root| &root.dir);
            dirs.any(|dir| self.find_flag_file(dir, path).is_some())
        });

        roots.par_iter_mut().for_each(|root| {
            if let Some(written) = BackendSources::of(root).as_written() {
                self.add_to_root(root, &written, are_files_meant);
            }
        });
    }

    fn add_to_root(&self, root: &mut Root, written: &BackendConfig, are_files_meant: bool) {
        let Some(arguments) = place_arguments(&written.kind) else {
            return;
        };
        let is_usable = written.sets_all(arguments.required);

        if is_usable && are_files_meant && self.flag_files().next().is_some() {
            root.backend =
                self.complete_backend(&BackendSources::of(root), MissingFile::IsPassedOver);
        }

        root.environments = self.read_environments(root);
        for index in 0..root.environments.len() {
            if root.environments[index].backend.is_none() {
                root.miss_state(Some(index), "its file could not be read".into());
            }
        }

        let is_complete = is_usable && written.sets_all(arguments.optional);
        if !is_complete || !root.environments.is_empty() {
            root.unread_environments = self.unread_files(root, written);
        }

        // A unit is itself one environment.
        let is_named = is_complete
            || root.unit.is_some()
            || !root.environments.is_empty()
            || self.flags_name_a_state(root, written);
        root.may_have_other_states = !is_named || !root.unread_environments.is_empty();
    }

    /// Whether `--backend-config` gives an argument that says where the state is, and that the block lacks.
    pub fn flags_name_a_state(&self, root: &Root, written: &BackendConfig) -> bool {
        let sources = BackendSources::of(root);
        let given = self.arguments_from_flags(&sources, written, MissingFile::IsPassedOver);
        completes(&given, written)
    }

    pub fn flag_files(&self) -> impl Iterator<Item = &Path> {
        self.options
            .backend_config
            .iter()
            .filter_map(|flag| match flag {
                BackendFlag::File(path) => Some(path.as_path()),
                BackendFlag::Argument { .. } => None,
            })
    }

    fn read_environments(&self, root: &Root) -> Vec<Environment> {
        let named = self.named_files(&root.dir);
        let files: Vec<FilePath> = named.values().cloned().collect();

        let mut name_counts: HashMap<&str, usize> = HashMap::new();
        for path in named.keys() {
            *name_counts.entry(without_ending(path)).or_default() += 1;
        }

        let mut environments = Vec::new();
        for (path, file) in &named {
            let arguments = self.read_arguments_file(file);
            let name = Some(without_ending(path)).filter(|name| name_counts[name] == 1);
            environments.push(Environment {
                name: name.unwrap_or(path).to_owned(),
                file: file.clone(),
                backend: arguments.and_then(|found| self.backend_with(root, found, &files)),
                states: Vec::new(),
                state_not_read: None,
            });
        }
        environments
    }

    /// The root's backend in the environment that has these arguments. `all_files` are those of all
    /// its environments.
    pub fn backend_with(
        &self,
        root: &Root,
        arguments: Arguments,
        all_files: &[FilePath],
    ) -> Option<BackendConfig> {
        // What the last `init` cached belongs to one environment, with its locks and credentials.
        let sources = BackendSources {
            cached: None,
            other_environments: all_files,
            ..BackendSources::of(root)
        };

        let mut backend = self.complete_backend(&sources, MissingFile::HidesTheState)?;
        backend.arguments.extend(arguments);
        Some(backend)
    }

    /// The files that `--environments` names for a root, by their path from its folder.
    fn named_files(&self, dir: &FilePath) -> FilesByName {
        let mut named = FilesByName::new();
        for pattern in &self.options.environments {
            named.extend(self.matching_files(dir, pattern));
        }

        named.retain(|_, file| !self.policy.scope.is_excluded(file, PathKind::File));
        named
    }

    fn matching_files(&self, dir: &FilePath, pattern: &EnvironmentPattern) -> FilesByName {
        let up = "../".repeat(pattern.levels_up);
        let Some(start) = self.files.disk.resolve_folder(dir, &up) else {
            return FilesByName::new();
        };

        let files = self.files_below(&start, pattern.levels_down.min(FOLDER_DEPTH));
        files
            .into_iter()
            .filter(|(path, _)| pattern.matches(path))
            .map(|(path, file)| (format!("{up}{path}"), file))
            .collect()
    }

    /// The patterns on the command line that match no file of any root, and so may be misspelt.
    pub fn idle_patterns(&self, roots: &[Root]) -> Vec<&str> {
        // The roots that a change affects may be any few.
        if self.options.changes.is_some() {
            return Vec::new();
        }

        let patterns = self.options.environments.iter();
        patterns
            .filter(|pattern| {
                let mut dirs = roots.iter().map(|root| &root.dir);
                dirs.all(|dir| self.matching_files(dir, pattern).is_empty())
            })
            .filter_map(|pattern| pattern.typed.as_deref())
            .collect()
    }

    /// The files of backend settings in and below the root, and beside its environments, that nobody named.
    fn unread_files(&self, root: &Root, written: &BackendConfig) -> Vec<FilePath> {
        let mut read: HashSet<FilePath> = self
            .flag_files()
            .filter_map(|path| self.find_flag_file(&root.dir, path))
            .collect();
        read.extend(root.environments.iter().map(|found| found.file.clone()));

        let mut files =
            BTreeSet::from_iter(self.files_below(&root.dir, FOLDER_DEPTH).into_values());
        let mut kinds = HashSet::new();
        for file in root
            .environments
            .iter()
            .map(|environment| &environment.file)
        {
            if kinds.insert((file.real().parent(), file.real().extension())) {
                files.extend(self.files_like(file));
            }
        }

        files.retain(|file| !read.contains(file) && self.has_backend_settings(file, root, written));
        files.into_iter().collect()
    }

    /// The files beside an environment's that have its ending.
    fn files_like(&self, named: &FilePath) -> Vec<FilePath> {
        let Some(folder) = named.real().parent() else {
            return Vec::new();
        };

        let beside = self.files_below(&self.files.disk.name(folder), 0);
        beside
            .into_values()
            .filter(|file| file.real().extension() == named.real().extension())
            .collect()
    }

    /// Whether a file says where a state lies. One that sets only the root's variables is for `-var-file`.
    fn has_backend_settings(&self, file: &FilePath, root: &Root, written: &BackendConfig) -> bool {
        let name = file.name();
        if BACKEND_FILE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
        {
            return true;
        }

        let is_small =
            || fs::metadata(file.real()).is_ok_and(|found| found.len() <= SETTINGS_BYTES);
        if names::is_one_of(name, &names::CONFIGURATION) || !is_small() {
            return false;
        }

        let places = place_names(&written.kind);
        let text = self.files.disk.read(file);
        if !text.is_ok_and(|source| places.iter().any(|name| source.text.contains(name))) {
            return false;
        }

        let arguments = self.peek_arguments(file).unwrap_or_default();
        let is_setting = |name: &String| {
            let backend = &written.kind;
            features::known(Feature::BackendArgument { backend, name }).is_some()
        };
        let is_variable = |name: &String| root.module().variable(name).is_some();

        places.iter().any(|name| arguments.contains_key(*name))
            && arguments.keys().all(is_setting)
            && !arguments.keys().all(is_variable)
    }

    /// The arguments in a file that nobody named. One that does not parse is no failure.
    pub fn peek_arguments(&self, file: &FilePath) -> Option<Arguments> {
        backend::parse_arguments(&self.files.disk.read(file).ok()?).ok()
    }

    /// The files in a folder and up to `levels` below it. A folder that has a backend or a unit of its
    /// own is another root, and keeps its files to itself.
    fn files_below(&self, dir: &FilePath, levels: usize) -> FilesByName {
        let folder = self.files.folder(dir);
        let mut files = FilesByName::new();

        for entry in &folder.entries {
            let name = entry.text();
            let path = folder.path_of(entry);

            if entry.kind == EntryKind::Folder {
                if levels > 0 && !is_passed_over(self.files, &path) && !self.is_other_root(&path) {
                    let inner = self.files_below(&path, levels - 1).into_iter();
                    files.extend(inner.map(|(rest, file)| (format!("{name}/{rest}"), file)));
                }
            // macOS keeps a file's attributes in `._NAME` on other systems' disks.
            } else if !name.starts_with("._")
                && (entry.kind == EntryKind::File || path.real().is_file())
            {
                files.insert(name.into_owned(), path);
            }
        }
        files
    }

    fn is_other_root(&self, dir: &FilePath) -> bool {
        let folder = self.files.folder(dir);
        let files = self.modules.configuration(&folder);
        folder.unit_file().is_some() || files.iter().any(|named| named.file.backend.is_some())
    }
}

fn completes(given: &Arguments, written: &BackendConfig) -> bool {
    let mut places = place_names(&written.kind).into_iter();
    places.any(|name| given.contains_key(name) && !written.sets_all(&[name]))
}

/// A file's path without its ending, unless another of the files would then have the same name.
fn without_ending(path: &str) -> &str {
    let from_root = path.trim_start_matches("../");
    match from_root.rsplit_once('.') {
        Some((stem, ending)) if !stem.is_empty() && !ending.contains('/') => stem,
        _ => from_root,
    }
}
