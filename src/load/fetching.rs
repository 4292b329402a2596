//! Reads roots together with the remote modules that `--online` has to fetch for them.
//!
//! It works in waves. All that the trees lack is fetched at once, the roots that lacked something are
//! read again, and that may show the next level of modules.

use std::collections::HashSet;

use rayon::prelude::*;

use super::loader::{Loader, Shared};
use crate::io::progress;
use crate::model::root::Root;
use crate::value::addr::PackageAddress;
use crate::value::path::FilePath;

impl Loader<'_> {
    pub fn read_roots(&self, dirs: &[FilePath]) -> Vec<Root> {
        let mut roots: Vec<Root> = dirs.par_iter().map(|dir| self.read_root(dir)).collect();

        loop {
            let wanted: HashSet<&PackageAddress> =
                roots.iter().flat_map(|root| &root.tree.wanted).collect();
            if wanted.is_empty() {
                return roots;
            }

            self.shared.fetch_all(wanted.into_iter().collect());
            roots
                .par_iter_mut()
                .filter(|root| !root.tree.wanted.is_empty())
                .for_each(|root| *root = self.read_root(&root.dir));
        }
    }
}

impl Shared {
    pub fn fetch_all(&self, addresses: Vec<&PackageAddress>) {
        let bar = progress::steps("modules fetched", addresses.len());

        self.download_pool.run(|| {
            // One module to a task, so that a slow one holds up no other.
            addresses.par_iter().with_max_len(1).for_each(|address| {
                self.packages.fetch(address);
                bar.inc(1);
            });
        });
    }
}
