//! Finds the CI pipeline files in the scanned folders and at the top of their repositories.
//!
//! A pipeline file that does not parse is a notice and no failure, since it is not Terraform's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::changes::Changes;
use super::inputs::Found;
use super::loader::Loader;
use super::options::Input;
use crate::config::pipeline::{self, Job};
use crate::io::disk::{EntryKind, Folder};
use crate::io::git;
use crate::model::Model;
use crate::model::policy::Need;
use crate::model::scope::PathKind;
use crate::value::path::FilePath;

impl Loader<'_> {
    pub fn add_jobs(&self, model: &mut Model, found: &Found) {
        if !self.policy.needs.contains(&Need::Pipelines) {
            return;
        }

        let folders = [found.folders.as_slice(), &found.left_out].concat();
        for (path, repository) in self.pipeline_files(&folders) {
            let Some(source) = self.files.read(&path) else {
                continue;
            };
            match self.shared.parsed.pipeline(&source, &repository) {
                Ok(jobs) => model.jobs.extend(jobs),
                Err(why) => model
                    .notices
                    .push(format!("the versions in {path} were not compared: {why}")),
            }
        }
    }

    /// The jobs in those pipeline files of `folders` that have changed.
    pub fn changed_jobs(&self, changes: &Changes, folders: &[Arc<Folder>]) -> Vec<Arc<Job>> {
        if !self.policy.needs.contains(&Need::Pipelines) {
            return Vec::new();
        }

        let files = self.pipeline_files(folders).into_iter();
        files
            .filter(|(path, _)| changes.cover(path.real()))
            .filter_map(|(path, repository)| {
                self.shared
                    .parsed
                    .pipeline(&self.files.read(&path)?, &repository)
                    .ok()
            })
            .flatten()
            .collect()
    }

    /// Each pipeline file, with the top of the repository that its jobs work in.
    fn pipeline_files(&self, folders: &[Arc<Folder>]) -> BTreeMap<FilePath, PathBuf> {
        let mut files = BTreeMap::new();
        for folder in folders.iter().chain(&self.usual_pipeline_folders()) {
            for entry in &folder.entries {
                if entry.kind == EntryKind::Folder
                    || !pipeline::may_be_pipeline(entry.name.as_encoded_bytes())
                {
                    continue;
                }

                let path = folder.path.join(&entry.name);
                if let Some(repository) = pipeline::repository_of(path.real())
                    && !self.policy.scope.is_excluded(&path, PathKind::File)
                {
                    files.entry(path.clone()).or_insert(repository.to_owned());
                }
            }
        }
        files
    }

    /// Where the repositories of the input folders keep pipelines, which may be above the inputs.
    fn usual_pipeline_folders(&self) -> Vec<Arc<Folder>> {
        let mut folders = Vec::new();
        for input in self.options.inputs.iter().filter_map(Input::folder) {
            let Some(top) = git::work_tree_of(input.real()) else {
                continue;
            };
            for dir in [
                top,
                &top.join(".github").join("workflows"),
                &top.join(".azure-pipelines"),
                &top.join(".devcontainer"),
            ] {
                folders.push(self.files.folder(&self.files.disk.name(dir)));
            }
        }
        folders
    }
}
