//! For each file and module folder, the roots that a change to it would reach.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::model::Model;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::value::path::FilePath;

pub struct Users<'a> {
    model: &'a Model,
    /// Indexes into the model's roots.
    by_path: HashMap<&'a FilePath, Vec<usize>>,
    states: HashMap<&'a FilePath, &'a StateFile>,
}

impl<'a> Users<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut by_path: HashMap<&FilePath, Vec<usize>> = HashMap::new();

        for (index, root) in model.roots.iter().enumerate() {
            let states = model.states_of(root).map(|file| &file.path);
            let programs = root.vendored.programs();
            for path in root
                .paths_used()
                .into_iter()
                .chain(states)
                .chain(programs)
                .chain([&root.dir])
            {
                by_path.entry(path).or_default().push(index);
            }
        }

        // These include the lock files that do not exist yet.
        for lock in &model.locks {
            let users = by_path.entry(&lock.file.source.path).or_default();
            users.extend(lock.root);
        }

        // Terraform may be run with `-state=states/prod.tfstate`.
        let by_folder: HashMap<&Path, usize> = model
            .roots
            .iter()
            .map(|root| root.dir.real())
            .zip(0..)
            .collect();
        for file in model.states.iter().filter(|file| file.root.is_none()) {
            let mut above = file.path.on_disk().into_iter().flat_map(Path::ancestors);
            let users = by_path.entry(&file.path).or_default();
            users.extend(above.find_map(|folder| by_folder.get(folder)));
        }

        let states = model.states.iter().map(|file| (&file.path, file)).collect();
        Self {
            model,
            by_path,
            states,
        }
    }

    pub fn state_at(&self, path: &FilePath) -> Option<&'a StateFile> {
        self.states.get(path).copied()
    }

    /// The indexes of the roots that use any of the paths.
    pub fn indexes<'p>(&self, paths: impl IntoIterator<Item = &'p FilePath>) -> BTreeSet<usize> {
        let users = paths.into_iter().filter_map(|path| self.by_path.get(path));
        users.flatten().copied().collect()
    }

    /// The roots that use any of the paths.
    pub fn roots<'p>(&self, paths: impl IntoIterator<Item = &'p FilePath>) -> Vec<&'a Root> {
        let indexes = self.indexes(paths).into_iter();
        indexes.map(|index| &self.model.roots[index]).collect()
    }
}
