//! Adds lock files to the model. A root without one gets an empty one, to which entries can be added.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::inputs::Found;
use super::loader::Loader;
use super::root::tool_that_wrote;
use crate::backends::Origin;
use crate::config::names::LOCK_FILE;
use crate::io::disk::EntryKind;
use crate::lockfile::{self, LockFile};
use crate::model::Model;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::value::path::FilePath;
use crate::value::source::Source;

impl Loader<'_> {
    /// A lock file that was given by name is judged with the configuration beside it.
    pub fn add_lock_owners(&self, model: &mut Model, found: &Found) {
        let owned: HashSet<FilePath> = model
            .roots
            .iter()
            .filter_map(|root| root.lock.as_ref())
            .map(|lock| lock.source.path.clone())
            .collect();

        for path in found
            .locks
            .iter()
            .filter(|path| path.name() == LOCK_FILE && !owned.contains(path))
        {
            let Some(dir) = path.real().parent() else {
                continue;
            };
            let dir = self.files.disk.name(dir);
            if self.files.folder(&dir).has_configuration() {
                self.root_for_context(model, &dir);
            }
        }
    }

    pub fn add_locks(&self, model: &mut Model, found: &Found) {
        let mut locks: Vec<Lock> = model
            .roots
            .iter()
            .enumerate()
            .filter_map(|(index, root)| self.lock_of_root(model, index, root, found))
            .collect();

        let mut users: HashMap<FilePath, usize> = HashMap::new();
        for lock in locks.iter().filter(|lock| lock.exists) {
            *users.entry(lock.file.source.path.clone()).or_default() += 1;
        }
        for lock in &mut locks {
            lock.shared |= users
                .get(&lock.file.source.path)
                .is_some_and(|users| *users > 1);
        }

        let config_root = model
            .roots
            .iter()
            .position(|root| Some(&root.dir) == self.options.config_dir.as_ref());
        locks.par_extend(
            found
                .locks
                .par_iter()
                .filter(|path| !users.contains_key(path))
                .filter_map(|path| self.read_loose_lock_file(path))
                .map(|file| self.new_lock(model, file, config_root)),
        );

        model.locks = locks;
        let needs = &self.policy.needs;
        if needs.contains(&Need::Upgrades) {
            self.add_upgrades(model);
        }
        if needs.contains(&Need::PackageHashes) || needs.contains(&Need::TemplateMigration) {
            for lock in &mut model.locks {
                let root = lock.root.map(|index| &model.roots[index]);
                lock.on_tofus_registry = self.on_tofus_registry(lock, root);
            }
            self.add_coverage(model);
        }
    }

    /// None if the root's lock file is not among the inputs, or could not be read.
    fn lock_of_root(
        &self,
        model: &Model,
        index: usize,
        root: &Root,
        found: &Found,
    ) -> Option<Lock> {
        let folder = self.files.folder(&root.dir);
        let Some(entry) = folder.entry(LOCK_FILE) else {
            return root.in_scope.then(|| self.missing_lock(model, index));
        };

        let file = root
            .lock
            .as_ref()
            .filter(|file| found.locks.contains(&file.source.path))?;
        let mut lock = self.new_lock(model, Arc::clone(file), Some(index));
        lock.shared = entry.kind == EntryKind::Link;
        Some(lock)
    }

    fn missing_lock(&self, model: &Model, root: usize) -> Lock {
        let empty = Source::new(model.roots[root].dir.join(LOCK_FILE), Vec::new());
        let mut lock = self.new_lock(model, Arc::new(lockfile::parse(empty)), Some(root));
        lock.exists = false;
        lock
    }

    fn read_loose_lock_file(&self, path: &FilePath) -> Option<Arc<LockFile>> {
        let source = match self.options.origin(path) {
            Origin::Stdin(bytes) if !self.files.overlay.texts.contains_key(path) => {
                Source::new(path.clone(), bytes.to_vec())
            }
            _ => self.files.read(path)?,
        };
        Some(self.shared.parsed.lock_file(source))
    }

    fn new_lock(&self, model: &Model, file: Arc<LockFile>, root: Option<usize>) -> Lock {
        let release = match model.root(root) {
            Some(root) => root.release.clone(),
            None => self.policy.release(tool_that_wrote(&file)),
        };
        Lock {
            file,
            exists: true,
            shared: false,
            root,
            release,
            coverage: BTreeMap::new(),
            addable: BTreeMap::new(),
            not_addable: BTreeMap::new(),
            upgrades: BTreeMap::new(),
            on_tofus_registry: BTreeMap::new(),
        }
    }
}
