//! For each file and module folder, the roots that a change to it would reach.

use std::collections::{BTreeSet, HashMap};

use crate::model::Model;
use crate::model::root::Root;
use crate::value::path::FilePath;

pub struct Users<'a> {
    model: &'a Model,
    /// Indexes into the model's roots.
    by_path: HashMap<&'a FilePath, Vec<usize>>,
}

impl<'a> Users<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut by_path: HashMap<&FilePath, Vec<usize>> = HashMap::new();

        for (index, root) in model.roots.iter().enumerate() {
            let states = model.states_of(root).map(|file| &file.path);
            let programs = root.vendored.programs();
            for path in root.paths_used().into_iter().chain(states).chain(programs) {
                by_path.entry(path).or_default().push(index);
            }
        }

        // These include the lock files that do not exist yet.
        for lock in &model.locks {
            let users = by_path.entry(&lock.file.source.path).or_default();
            users.extend(lock.root);
        }

        // Terraform may be run with `-state=states/prod.tfstate`.
        for file in model.states.iter().filter(|file| file.root.is_none()) {
            let users = by_path.entry(&file.path).or_default();
            users.extend(nearest_root_above(model, &file.path));
        }

        Self { model, by_path }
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

fn nearest_root_above(model: &Model, path: &FilePath) -> Option<usize> {
    let real = path.on_disk()?;
    (0..model.roots.len())
        .filter(|&index| real.starts_with(model.roots[index].dir.real()))
        .max_by_key(|&index| model.roots[index].dir.real().as_os_str().len())
}
