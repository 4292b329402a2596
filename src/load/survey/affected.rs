//! Follows a change from the folders that it affects directly to all that may call them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::direct::{DirectEffects, changed_links};
use super::examine::{Examined, examine};
use crate::io::disk::Folder;
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::path::FilePath;

pub struct Affected {
    /// With each folder come all that call it, so roots can be told from modules among these alone.
    folders: HashSet<PathBuf>,
    changes: Changes,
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
        let examined = examine(loader, &changes, walked);

        let mut first: Vec<&Path> = direct.owners.iter().copied().collect();
        first.extend(direct.bases_of(examined.iter().flat_map(|found| &found.uses.written)));
        let reached = examined
            .par_iter()
            .filter(|found| direct.reach(&found.folder, &found.uses));
        first.par_extend(reached.map(|found| found.folder.path.real()));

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

fn with_their_users<'a>(mut waiting: Vec<&'a Path>, examined: &'a [Examined]) -> HashSet<PathBuf> {
    let mut users: HashMap<&Path, Vec<&Path>> = HashMap::new();

    for Examined { folder, uses } in examined {
        let named = uses.paths.iter().map(PathBuf::as_path);
        for used in named.chain(uses.modules.iter().map(FilePath::real)) {
            users.entry(used).or_default().push(folder.path.real());
        }
    }

    let mut affected = HashSet::new();
    while let Some(dir) = waiting.pop() {
        if affected.insert(dir.to_owned()) {
            waiting.extend(users.remove(dir).unwrap_or_default());
        }
    }
    affected
}
