//! Tells whether an entry that matched nothing is out of date, or only lies beyond what this run saw.

use std::collections::HashSet;
use std::path::Path;

use super::file::Baseline;
use super::key::Key;
use crate::model::policy::{Policy, RemoteKinds};
use crate::model::scope::PathKind;
use crate::output::Report;
use crate::rules;
use crate::value::path::normalize;

/// What a run has looked at.
pub struct Sight<'a> {
    policy: &'a Policy,
    /// The baseline's folder.
    folder: &'a Path,
    /// The folders of the roots that were checked, if a change decided which those are.
    changed_roots: Option<HashSet<&'a Path>>,
    is_incomplete: bool,
    /// Whether the inputs hold every file and folder that the baseline names.
    sees_all_entries: bool,
}

impl<'a> Sight<'a> {
    pub fn of(policy: &'a Policy, report: &'a Report, baseline: &'a Baseline) -> Self {
        let roots = report.roots.iter().map(|root| root.path.real());
        let mut sight = Self {
            policy,
            folder: &baseline.folder,
            changed_roots: report.narrowed_to.is_some().then(|| roots.collect()),
            is_incomplete: !report.failures.is_empty(),
            sees_all_entries: false,
        };

        let paths = baseline.counts.keys().map(|key| &key.path);
        sight.sees_all_entries = paths
            .filter(|path| !path.contains("//"))
            .all(|path| sight.is_among_inputs(&normalize(&baseline.folder.join(path))));
        sight
    }

    /// Whether the run would have found what the entry records, were it still there.
    pub fn covers(&self, key: &Key) -> bool {
        !self.is_incomplete && self.has_run(&key.rule) && self.has_seen(&key.path)
    }

    fn has_run(&self, id: &str) -> bool {
        rules::named(id).is_some_and(|rule| {
            self.policy.rules.contains_key(&rule.id)
                && (!rule.needs_binary() || self.policy.verify.is_some())
        })
    }

    /// A stored path has `://` only for a remote state, and `//` otherwise only in a fetched module.
    fn has_seen(&self, path: &str) -> bool {
        if path.contains("://") {
            self.has_seen_every_root() && matches!(self.policy.remote, RemoteKinds::All)
        } else if path.contains("//") {
            self.has_seen_every_root() && self.policy.online
        } else {
            self.has_seen_on_disk(&normalize(&self.folder.join(path)))
        }
    }

    /// A finding in a shared module may come from a root that a change does not affect.
    fn has_seen_on_disk(&self, path: &Path) -> bool {
        let is_in_changed_root = self.changed_roots.as_ref().is_none_or(|roots| {
            let mut file_and_folder = path.ancestors().take(if path.is_dir() { 1 } else { 2 });
            file_and_folder.any(|folder| roots.contains(folder))
        });

        is_in_changed_root
            && self.is_among_inputs(path)
            && !self
                .policy
                .scope
                .is_excluded_on_disk(path, PathKind::Folder)
    }

    pub fn has_seen_every_root(&self) -> bool {
        !self.is_incomplete && self.changed_roots.is_none() && self.sees_all_entries
    }

    fn is_among_inputs(&self, path: &Path) -> bool {
        let mut inputs = self.policy.scope.inputs.iter();
        inputs.any(|input| path.starts_with(input))
    }
}
