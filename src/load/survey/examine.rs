//! Finds what each folder of the inputs may use, and then each module outside them that they lead to.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::uses::{UseFinder, Uses};
use crate::io::disk::Folder;
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::path::FilePath;

/// A folder with configuration, a unit or a stack.
pub struct Examined {
    pub folder: Arc<Folder>,
    pub uses: Uses,
}

/// A file that a folder names with no `./` or `../` is found only if it is among the `changes`.
pub fn examine(loader: &Loader, changes: &Changes, walked: &[Arc<Folder>]) -> Vec<Examined> {
    let finder = UseFinder::new(loader, changes);
    let mut seen: HashSet<FilePath> = walked.iter().map(|folder| folder.path.clone()).collect();
    let mut examined = Vec::new();
    let mut waiting = walked.to_vec();

    while !waiting.is_empty() {
        let wave: Vec<Examined> = waiting
            .into_par_iter()
            .filter(|folder| folder.has_code())
            .map(|folder| Examined {
                uses: finder.of(&folder),
                folder,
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
