//! Compares modules with their earlier versions in git, to find the blocks that were renamed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::loader::Loader;
use crate::config::file::ConfigFile;
use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::config::{names, renames};
use crate::io::{git, git_history};
use crate::model::Model;
use crate::model::policy::Need;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Source;

type Blobs = HashMap<PathBuf, Vec<u8>>;

impl Loader<'_> {
    /// Under `--changed-since`, the renames in each module that has changed.
    pub fn add_renames(&self, model: &mut Model, earlier: &HashMap<FilePath, Module>) {
        let nodes = model
            .roots
            .iter()
            .flat_map(|root| &root.tree.nodes)
            .filter(|_| !earlier.is_empty());
        let changed: HashMap<&FilePath, (&Module, &Module)> = nodes
            .filter_map(|node| {
                Some((
                    &node.module.dir,
                    (earlier.get(&node.module.dir)?, &*node.module),
                ))
            })
            .collect();

        model.renames = (changed.into_par_iter())
            .map(|(dir, (before, module))| (dir.clone(), renames::between(before, module)))
            .collect();
    }

    /// Under `--changed-since`, each module that has changed, as it was at that commit. A new one has no files.
    pub fn earlier_modules(&self, model: &Model) -> HashMap<FilePath, Module> {
        let is_needed = [Need::Renames, Need::Places]
            .iter()
            .any(|need| self.policy.needs.contains(need));
        let Some(base) = self.options.base.as_ref().filter(|_| is_needed) else {
            return HashMap::new();
        };

        let mut changed: BTreeMap<&Path, BTreeMap<&Path, (&Module, Tool)>> = BTreeMap::new();
        for root in &model.roots {
            for node in root.tree.nodes.iter().filter(|node| !node.is_remote) {
                if let Some(dir) = node
                    .module
                    .dir
                    .on_disk()
                    .filter(|dir| base.changed_folders.contains(*dir))
                    && let Some(top) = git::work_tree_of(dir)
                {
                    changed
                        .entry(top)
                        .or_default()
                        .entry(dir)
                        .or_insert((&node.module, root.release.tool));
                }
            }
        }

        let mut found = HashMap::new();
        for (top, modules) in changed {
            let dirs: Vec<&Path> = modules.keys().copied().collect();
            let blobs = base
                .commits
                .get(top)
                .and_then(|commit| git_history::files_at(top, commit, &dirs, is_configuration));
            let mut by_folder: HashMap<PathBuf, Blobs> = HashMap::new();
            for (path, bytes) in blobs.unwrap_or_default() {
                by_folder
                    .entry(path.with_file_name(""))
                    .or_default()
                    .insert(path, bytes);
            }

            found.par_extend(modules.par_iter().map(|(dir, &(module, tool))| {
                let none = Blobs::new();
                (
                    module.dir.clone(),
                    earlier_version(module, tool, by_folder.get(*dir).unwrap_or(&none)),
                )
            }));
        }
        found
    }

    /// The block that took the place of `gone` with the same body, in one commit or since the last.
    pub fn successor(
        &self,
        module: &Module,
        tool: Tool,
        gone: &BlockAddress,
    ) -> Option<BlockAddress> {
        if !self.policy.needs.contains(&Need::History) && self.options.base.is_none() {
            return None;
        }
        let dir = module.dir.on_disk()?;
        let top = git::work_tree_of(dir)?;
        let history = &self.shared.history;

        let mut later: Option<Arc<Module>> = None;
        for commit in history
            .commits
            .get(module.dir.clone(), || {
                git_history::commits_of(top, dir).into()
            })
            .iter()
        {
            let version = (module.dir.clone(), tool, commit.clone());
            let earlier = history.modules.get(version.clone(), || {
                let blobs = git_history::files_at(top, commit, &[dir], is_configuration)?;
                Some(Arc::new(earlier_version(module, tool, &blobs)))
            })?;

            if earlier.block(gone).is_some() {
                let successors = history.successors.get(version, || {
                    let found =
                        renames::between(&earlier, later.as_deref().unwrap_or(module)).into_iter();
                    Arc::new(
                        found
                            .filter(|rename| rename.has_same_body)
                            .map(|rename| (rename.from, rename.to))
                            .collect(),
                    )
                });
                return successors.get(gone).cloned();
            }
            later = Some(earlier);
        }
        None
    }
}

fn is_configuration(path: &str) -> bool {
    names::is_one_of(
        path.rsplit('/').next().unwrap_or(path),
        &names::CONFIGURATION,
    )
}

/// The module that these files of its folder make up. What it has from elsewhere is taken to be unchanged.
fn earlier_version(module: &Module, tool: Tool, blobs: &Blobs) -> Module {
    let dir = module.dir.real();
    let from_elsewhere = module
        .files
        .iter()
        .filter(|file| file.is_link || file.source.path.real().parent() != Some(dir));

    let by_name: BTreeMap<&str, &Vec<u8>> = blobs
        .iter()
        .filter_map(|(path, bytes)| Some((path.file_name()?.to_str()?, bytes)))
        .collect();
    let read = by_name
        .iter()
        .filter(|(name, _)| names::is_read_by(tool, name, |other| by_name.contains_key(other)));
    let own = read.map(|(name, &bytes)| {
        Arc::new(ConfigFile::parse(
            Source::new(module.dir.join(name), bytes.clone()),
            name,
        ))
    });

    Module::new(
        module.dir.clone(),
        own.chain(from_elsewhere.cloned()).collect(),
    )
}
