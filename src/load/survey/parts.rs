//! Cuts a very large input into parts that can be scanned one after another, in little memory.
//!
//! Folders that share a module, a link or a named file stay in one part, since a rule may judge
//! them together.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::examine::{Examined, examine};
use crate::io::disk::{EntryKind, Folder};
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::path::FilePath;

/// How many folders with code make a part. Up to twice as many are not worth cutting.
const FOLDERS_IN_A_PART: usize = 1000;

pub struct Part {
    folders: HashSet<FilePath>,
}

impl Part {
    /// None if the folders are few. The last part has those with no code, for their loose files.
    pub fn cut(loader: &Loader, walked: &[Arc<Folder>]) -> Option<Vec<Self>> {
        let (with_code, without_code): (Vec<_>, Vec<_>) =
            walked.iter().partition(|folder| folder.has_code());
        if with_code.len() <= 2 * FOLDERS_IN_A_PART {
            return None;
        }

        let mut ties = Ties::among(&examine(loader, &Changes::default(), walked));
        let mut parts = Vec::new();
        let mut folders = HashSet::new();

        for folder in with_code {
            let group = ties.take_group(folder.path.real());
            folders.extend(group.iter().map(|dir| loader.files.disk.name(dir)));
            if folders.len() >= FOLDERS_IN_A_PART {
                parts.push(Self {
                    folders: mem::take(&mut folders),
                });
            }
        }

        let rest = without_code.iter().map(|folder| folder.path.clone());
        parts.extend([folders, rest.collect()].map(|folders| Self { folders }));
        Some(parts)
    }

    pub fn has_folder(&self, folder: &Folder) -> bool {
        self.folders.contains(&folder.path)
    }
}

/// Which paths must stay together. Each tie is stored in both directions.
struct Ties {
    neighbours: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders with code that no group has taken yet.
    free: HashSet<PathBuf>,
}

impl Ties {
    fn among(examined: &[Examined]) -> Self {
        let dirs = examined.iter().map(|found| found.folder.path.real());
        let mut ties = Self {
            neighbours: HashMap::new(),
            free: dirs.map(Path::to_owned).collect(),
        };

        for Examined { folder, uses } in examined {
            let dir = folder.path.real();
            let links = folder
                .entries
                .iter()
                .filter(|entry| entry.kind == EntryKind::Link);
            let targets: Vec<FilePath> = links.map(|entry| folder.path_of(entry)).collect();

            let named = uses.paths.iter().map(PathBuf::as_path);
            for path in named.chain(uses.modules.iter().chain(&targets).map(FilePath::real)) {
                ties.add_use(dir, path);
            }
        }
        ties
    }

    /// Using a file also ties a folder to the one that holds the file, if that has code.
    fn add_use(&mut self, dir: &Path, used: &Path) {
        self.add(dir, used);

        if !self.free.contains(used)
            && let Some(holder) = used.parent().filter(|holder| self.free.contains(*holder))
        {
            self.add(dir, holder);
        }
    }

    fn add(&mut self, one: &Path, other: &Path) {
        for (from, to) in [(one, other), (other, one)] {
            self.neighbours
                .entry(from.to_owned())
                .or_default()
                .push(to.to_owned());
        }
    }

    /// The folders with code that are tied to `dir`, itself included, unless they were taken before.
    fn take_group(&mut self, dir: &Path) -> Vec<PathBuf> {
        let mut group = Vec::new();
        let mut waiting = vec![dir.to_owned()];

        while let Some(path) = waiting.pop() {
            waiting.extend(self.neighbours.remove(&path).unwrap_or_default());
            group.extend(self.free.take(&path));
        }
        group
    }
}
