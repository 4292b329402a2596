//! Finds the pipeline files in the scanned folders and at the top of their repositories.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::disk::{EntryKind, Folder};
use super::inputs::Found;
use super::{Input, Loader};
use crate::config::pipeline;
use crate::model::Model;
use crate::model::policy::Need;

impl Loader<'_> {
    pub fn add_jobs(&self, model: &mut Model, found: &Found) {
        if !self.policy.needs.contains(&Need::Pipelines) {
            return;
        }
        let inputs = self.options.inputs.iter().filter_map(|input| {
            if let Input::Folder(path) = input {
                Some(path.real())
            } else {
                None
            }
        });
        let tops = inputs.filter_map(|path| path.ancestors().find(|dir| dir.join(".git").exists()));
        let above = tops.flat_map(|top| {
            [
                top.to_owned(),
                top.join(".github").join("workflows"),
                top.join(".azure-pipelines"),
            ]
        });
        let above: Vec<Arc<Folder>> = above
            .map(|dir| self.disk.folder(&self.disk.naming.name(dir)))
            .collect();
        let mut files = BTreeSet::new();
        for folder in found.folders.iter().chain(&above) {
            let is_yaml = |entry: &&super::disk::Entry| {
                entry.kind != EntryKind::Folder && entry.name.as_encoded_bytes().ends_with(b"ml")
            };
            for entry in folder.entries.iter().filter(is_yaml) {
                let real = folder.path.real().join(&entry.name);
                files.extend(
                    pipeline::repository_of(&real)
                        .map(|top| (folder.path.join(&entry.name), top.to_owned())),
                );
            }
        }
        for (path, top) in files
            .into_iter()
            .filter(|(path, _)| !self.policy.scope.is_excluded(path.real()))
        {
            match self
                .disk
                .read(&path)
                .map(|source| pipeline::parse(&source, &top))
            {
                Some(Ok(jobs)) => model.jobs.extend(jobs),
                Some(Err(why)) => model
                    .notices
                    .push(format!("the versions in {path} were not compared: {why}")),
                None => {}
            }
        }
    }
}
