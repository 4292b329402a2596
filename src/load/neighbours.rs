//! Finds the neighbours: roots that are not among the inputs, but use a file or module that is.
//!
//! A repair must not break them either. They are looked for in the git work tree of each input, and
//! in the folders that are excluded. They get no findings, and their states are not read.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::loader::Loader;
use super::options::Input;
use super::walk::walk;
use crate::io::git;
use crate::model::Model;
use crate::model::root::Root;
use crate::model::scope::Scope;
use crate::value::path::FilePath;

impl Loader<'_> {
    /// The folders of the neighbours of the roots in `model`.
    pub fn find_neighbours(&self, model: &Model) -> Vec<FilePath> {
        let everything = Scope {
            inputs: Vec::new(),
            excludes: Vec::new(),
        };
        let mut folders: Vec<_> = self
            .folders_to_search()
            .iter()
            .flat_map(|top| walk(self.files, &everything, top))
            .collect();
        folders.sort_by(|a, b| a.path.cmp(&b.path));
        folders.dedup_by(|a, b| a.path == b.path);

        let known: HashSet<&FilePath> = model.roots.iter().map(|root| &root.dir).collect();
        self.root_folders(&folders, &everything)
            .into_par_iter()
            .filter(|dir| !known.contains(dir) && self.uses_an_input(&self.read_root(dir)))
            .collect()
    }

    pub fn add_neighbours(&self, model: &mut Model, dirs: &[FilePath]) {
        for mut root in self.read_roots(dirs) {
            root.state_not_read = Some("it lies outside the inputs".into());
            model.roots.push(root);
        }
    }

    /// For each input folder, the top of its work tree, or else the folder itself.
    fn folders_to_search(&self) -> BTreeSet<FilePath> {
        let inputs = self.options.inputs.iter().filter_map(Input::folder);
        inputs
            .map(|input| match git::work_tree_of(input.real()) {
                Some(top) => self.files.disk.name(top),
                None => input.clone(),
            })
            .collect()
    }

    fn uses_an_input(&self, root: &Root) -> bool {
        let used = root.paths_used();
        root.may_run_other_modules() || used.iter().any(|path| self.policy.scope.may_fix(path))
    }
}
