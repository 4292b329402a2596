//! All the jobs of a run, by folder. Atlantis has one for each root, so no root may look at them all.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::job::{Job, Origin};
use crate::config::pins::Pin;
use crate::value::path::FilePath;

#[derive(Default)]
pub struct Jobs {
    pub all: Vec<Arc<Job>>,
    /// Indexes into that list.
    by_folder: HashMap<PathBuf, Vec<usize>>,
}

impl Jobs {
    pub fn extend(&mut self, jobs: Vec<Arc<Job>>) {
        for job in jobs {
            let computed = job.folders.is_empty().then_some(&job.repository);
            for folder in job.folders.iter().chain(computed) {
                self.by_folder
                    .entry(folder.clone())
                    .or_default()
                    .push(self.all.len());
            }
            self.all.push(job);
        }
    }

    /// The pins of those that are sure to work in this folder or above it.
    pub fn pins_in(&self, dir: &FilePath) -> impl Iterator<Item = &Pin> {
        let jobs = self.near(dir).filter(|job| job.runs_in(dir));
        jobs.flat_map(|job| &job.pins)
    }

    /// Those that may work in this folder or above it, in the order of their files.
    pub fn near(&self, dir: &FilePath) -> impl Iterator<Item = &Arc<Job>> + use<'_> {
        let listed = dir
            .real()
            .ancestors()
            .filter_map(|folder| self.by_folder.get(folder));
        let mut indexes: Vec<usize> = listed.flatten().copied().collect();
        indexes.sort_unstable();
        indexes.dedup();
        // Atlantis downloads the release that a project names, whichever its own image has.
        let is_project = indexes.iter().any(|&index| {
            let job = &self.all[index];
            job.origin == Origin::AtlantisProject && job.runs_in(dir)
        });
        let jobs = indexes.into_iter().map(|index| &self.all[index]);
        jobs.filter(move |job| !(is_project && job.origin == Origin::Image))
    }
}
