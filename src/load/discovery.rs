//! Decides which folders are roots.
//!
//! A folder with configuration is a root if nothing calls it, or if it shows a sign of being run:
//! a backend, a lock file or a state. A Terragrunt unit is a root too. Every folder with
//! configuration ends up in the tree of at least one root.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::inputs::Found;
use super::loader::Loader;
use crate::config::file::ConfigFile;
use crate::config::names::{
    CONFIGURATION, LOCK_FILE, STACK_FILE, STATE_FILE, UNIT_FILES, WORKSPACE_DIR,
};
use crate::config::terragrunt::Unit;
use crate::io::disk::Folder;
use crate::model::Model;
use crate::model::root::Root;
use crate::model::scope::{PathKind, Scope};
use crate::modules::ModuleSource;
use crate::value::path::FilePath;

/// What decides whether a folder is a root.
struct FolderSummary<'a> {
    folder: &'a Folder,
    /// The other folders that its files and tests call, under either tool.
    calls: Vec<FilePath>,
    backend: BackendBlock,
    unit: Option<Arc<Unit>>,
    /// The folder that its unit runs.
    unit_source: Option<FilePath>,
}

#[derive(Clone, Copy)]
enum BackendBlock {
    Absent,
    /// As in `backend "s3" {}`, which Terragrunt or `-backend-config` fills in.
    Empty,
    WithArguments,
}

impl Loader<'_> {
    /// Reads the roots among the folders that were walked.
    pub fn add_roots(&self, model: &mut Model, found: &Found) {
        let dirs = self.root_folders(&found.folders, &self.policy.scope);
        model.roots = self.read_roots(&dirs);
        model
            .roots
            .par_iter_mut()
            .for_each(|root| self.take_as_input(root));

        let called: HashSet<FilePath> = model.roots.iter().flat_map(called_dirs).collect();
        for root in model
            .roots
            .iter_mut()
            .filter(|root| called.contains(&root.dir))
        {
            let was_run =
                root.cached_backend.is_some() || has_run_files(&self.files.folder(&root.dir));
            root.is_also_called = root.unit.is_none() && !was_run;
        }
    }

    /// Those of `folders` that are roots, in order of path.
    pub fn root_folders(&self, folders: &[Arc<Folder>], scope: &Scope) -> Vec<FilePath> {
        let folders: Vec<FolderSummary> = folders
            .par_iter()
            .map(|folder| self.summarise(folder))
            .filter(|summary| summary.has_anything_to_report(scope))
            .collect();
        let graph = CallGraph::new(&folders);

        let mut dirs: Vec<&FilePath> = folders
            .iter()
            .filter(|summary| summary.is_root(&graph))
            .map(|summary| &summary.folder.path)
            .collect();
        dirs.extend(graph.entries_to_unreached_cycles(&folders, &dirs));
        dirs.sort();
        dirs.into_iter().cloned().collect()
    }

    fn summarise<'a>(&self, folder: &'a Folder) -> FolderSummary<'a> {
        let files = self.modules.files_of_either_tool(folder);
        let backend = match files.iter().find_map(|file| file.backend.as_ref()) {
            None => BackendBlock::Absent,
            Some(backend) if backend.arguments.is_empty() => BackendBlock::Empty,
            Some(_) => BackendBlock::WithArguments,
        };

        let unit = self.modules.unit(folder);
        let unit_source = unit
            .as_ref()
            .and_then(|unit| self.modules.unit_source(&folder.path, unit));

        let generated = unit.iter().flat_map(|unit| &unit.generated);
        let generated: Vec<_> = generated
            .filter_map(|file| file.parsed().cloned())
            .collect();
        let mut calls = self.called_folders(&folder.path, &files);
        calls.extend(self.called_folders(unit_source.as_ref().unwrap_or(&folder.path), &generated));

        FolderSummary {
            folder,
            calls,
            backend,
            unit,
            unit_source,
        }
    }

    fn called_folders(&self, dir: &FilePath, files: &[Arc<ConfigFile>]) -> Vec<FilePath> {
        let mut called = Vec::new();
        for call in files.iter().flat_map(|file| &file.calls) {
            // A test may call the module that it tests, which does not make that any less a root.
            if let Some(ModuleSource::Local(path) | ModuleSource::BarePath(path)) =
                call.source.as_deref().map(ModuleSource::parse)
                && let Some(callee) = self.files.disk.resolve_folder(dir, &path)
                && callee != *dir
            {
                called.push(callee);
            }
        }
        called
    }
}

impl FolderSummary<'_> {
    /// A pattern such as `old/**` excludes a folder's files and not the folder. It is then no root,
    /// or it would be called ready because all its findings are hidden. It stays one if it was asked
    /// for, or if modules inside it are checked through it.
    fn has_anything_to_report(&self, scope: &Scope) -> bool {
        let dir = self.folder.path.real();

        self.has_included_configuration(scope)
            || scope.inputs.iter().any(|input| input == dir)
            || self.calls.iter().any(|callee| {
                callee.real().starts_with(dir) && !scope.is_excluded(callee, PathKind::Folder)
            })
    }

    fn has_included_configuration(&self, scope: &Scope) -> bool {
        let folder = self.folder;
        folder
            .files(&CONFIGURATION)
            .chain(UNIT_FILES.iter().filter_map(|name| folder.entry(name)))
            .chain(folder.entry(STACK_FILE))
            .any(|entry| !scope.is_excluded(&folder.path.join(&entry.name), PathKind::File))
    }

    fn is_root(&self, graph: &CallGraph) -> bool {
        if self.is_unit(graph) {
            return true;
        }
        self.folder.has_configuration()
            && (self.shows_signs_of_running(graph) || !graph.called.contains(&self.folder.path))
    }

    /// Whether Terragrunt has something to run here, or may have if its files could be read.
    fn is_unit(&self, graph: &CallGraph) -> bool {
        let Some(unit) = &self.unit else {
            return false;
        };
        if graph.included.contains(self.folder.path.real()) {
            return false;
        }

        // A folder that has no `terragrunt.hcl` has a stack file.
        unit.source.is_some()
            || !unit.unreadable.is_empty()
            || unit.broken_include.is_some()
            || self.folder.unit_file().is_none()
            || self.folder.has_configuration()
    }

    fn shows_signs_of_running(&self, graph: &CallGraph) -> bool {
        let has_own_backend = match self.backend {
            BackendBlock::Absent => false,
            BackendBlock::Empty => !graph.unit_sources.contains(&self.folder.path),
            BackendBlock::WithArguments => true,
        };
        has_own_backend || has_run_files(self.folder)
    }
}

/// Whether a folder holds something that running Terraform there leaves behind.
fn has_run_files(folder: &Folder) -> bool {
    [LOCK_FILE, STATE_FILE, WORKSPACE_DIR]
        .iter()
        .any(|name| folder.has(name))
}

/// The folders of the modules that a root calls, without those that only its tests call.
fn called_dirs(root: &Root) -> impl Iterator<Item = FilePath> {
    let called = &root.tree.nodes[1..root.tree.called];
    called.iter().map(|node| node.module.dir.clone())
}

/// Which folders use which.
#[derive(Default)]
struct CallGraph<'a> {
    calls: HashMap<&'a FilePath, &'a [FilePath]>,
    /// The folders that a module call or a unit's `source` leads to.
    called: HashSet<&'a FilePath>,
    unit_sources: HashSet<&'a FilePath>,
    /// The folders whose `terragrunt.hcl` other units include. Such a file is not a unit itself.
    included: HashSet<&'a Path>,
}

impl<'a> CallGraph<'a> {
    fn new(folders: &'a [FolderSummary]) -> Self {
        let mut graph = Self::default();
        for summary in folders {
            graph.calls.insert(&summary.folder.path, &summary.calls);
            graph
                .called
                .extend(summary.calls.iter().chain(&summary.unit_source));
            graph.unit_sources.extend(&summary.unit_source);

            let included_files = summary.unit.iter().flat_map(|unit| &unit.included);
            graph.included.extend(
                included_files
                    .filter(|path| UNIT_FILES.iter().any(|name| path.ends_with(name)))
                    .filter_map(|path| path.parent()),
            );
        }
        graph
    }

    /// Modules that only call each other are all called, so none of them is a root and they would
    /// go unchecked. This picks the first of each such group.
    fn entries_to_unreached_cycles(
        &self,
        folders: &'a [FolderSummary],
        roots: &[&'a FilePath],
    ) -> Vec<&'a FilePath> {
        let mut reached = HashSet::new();
        for start in roots.iter().chain(&self.unit_sources) {
            self.reach_from(start, &mut reached);
        }

        let mut entries = Vec::new();
        for folder in folders.iter().map(|summary| summary.folder) {
            if !reached.contains(&folder.path) && folder.has_configuration() {
                entries.push(&folder.path);
                self.reach_from(&folder.path, &mut reached);
            }
        }
        entries
    }

    fn reach_from(&self, start: &'a FilePath, reached: &mut HashSet<&'a FilePath>) {
        let mut waiting = vec![start];
        while let Some(dir) = waiting.pop() {
            if reached.insert(dir)
                && let Some(callees) = self.calls.get(dir)
            {
                waiting.extend(callees.iter());
            }
        }
    }
}
