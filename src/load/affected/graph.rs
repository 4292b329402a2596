//! Follows a change from the folders that it affects directly to all that may call them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::direct::{DirectEffects, changed_links};
use super::uses::{UseFinder, Uses};
use crate::config::names::STACK_FILE;
use crate::io::disk::Folder;
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::path::FilePath;

pub struct Affected {
    /// With each folder come all that call it, so roots can be told from modules among these alone.
    folders: HashSet<PathBuf>,
    changes: Changes,
}

/// A folder with configuration or a unit.
struct Examined {
    folder: Arc<Folder>,
    uses: Uses,
    is_affected_directly: bool,
}

impl Affected {
    /// `walked` are all the folders of the inputs.
    pub fn find(loader: &Loader, changes: &Changes, walked: &[Arc<Folder>]) -> Self {
        let links: Vec<PathBuf> = walked
            .iter()
            .flat_map(|folder| changed_links(changes, folder))
            .collect();
        let mut changes = changes.clone();
        changes.add(links);

        let direct = DirectEffects::new(loader, &changes, loader.changed_jobs(&changes, walked));
        let examined = examine(loader, &UseFinder::new(loader, &changes), &direct, walked);

        let mut first: Vec<&Path> = direct.owners.iter().copied().collect();
        first.extend(direct.bases_of(examined.iter().flat_map(|found| &found.uses.written)));
        for found in examined.iter().filter(|found| found.is_affected_directly) {
            first.push(found.folder.path.real());
        }

        let folders = with_their_users(first, &examined);
        Self { folders, changes }
    }

    pub fn has_folder(&self, folder: &Folder) -> bool {
        self.folders.contains(folder.path.real())
    }

    /// A state or a lock file that belongs to no root is only affected by a change to itself.
    pub fn has_file(&self, path: &FilePath) -> bool {
        self.changes.cover(path.real())
    }
}

/// Examines the walked folders, and then the modules outside the inputs that they lead to.
fn examine(
    loader: &Loader,
    finder: &UseFinder,
    direct: &DirectEffects,
    walked: &[Arc<Folder>],
) -> Vec<Examined> {
    let mut seen: HashSet<FilePath> = walked.iter().map(|folder| folder.path.clone()).collect();
    let mut examined = Vec::new();
    let mut waiting = walked.to_vec();

    while !waiting.is_empty() {
        let wave: Vec<Examined> = waiting
            .into_par_iter()
            .filter(|folder| {
                folder.has_configuration() || folder.unit_file().is_some() || folder.has(STACK_FILE)
            })
            .map(|folder| {
                let uses = finder.of(&folder);
                Examined {
                    is_affected_directly: direct.reach(&folder, &uses),
                    folder,
                    uses,
                }
            })
            .collect();

        waiting = wave
            .iter()
            .flat_map(|found| &found.uses.modules)
            .filter(|module| seen.insert((*module).clone()))
            .filter_map(|module| loader.files.disk.folder(module).ok())
            .collect();
        examined.extend(wave);
    }
    examined
}

fn with_their_users<'a>(mut waiting: Vec<&'a Path>, examined: &'a [Examined]) -> HashSet<PathBuf> {
    let mut users: HashMap<&Path, Vec<&Path>> = HashMap::new();
    let mut users_of_trees: HashMap<&Path, Vec<&Path>> = HashMap::new();

    for Examined { folder, uses, .. } in examined {
        let named = uses.paths.iter().map(PathBuf::as_path);
        for used in named.chain(uses.modules.iter().map(FilePath::real)) {
            users.entry(used).or_default().push(folder.path.real());
        }
        for tree in &uses.trees {
            users_of_trees
                .entry(tree)
                .or_default()
                .push(folder.path.real());
        }
    }

    let mut affected = HashSet::new();
    while let Some(dir) = waiting.pop() {
        if affected.insert(dir.to_owned()) {
            waiting.extend(users.remove(dir).unwrap_or_default());
            waiting.extend(
                dir.ancestors()
                    .filter_map(|tree| users_of_trees.remove(tree))
                    .flatten(),
            );
        }
    }
    affected
}
