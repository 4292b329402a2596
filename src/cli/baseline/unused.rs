//! Tells whether an entry that matched nothing is out of date, or only lies beyond what this run saw.

use std::collections::HashSet;
use std::path::Path;

use super::file::Baseline;
use super::key::Key;
use crate::model::finding::{Finding, Tag};
use crate::model::policy::{Policy, RemoteKinds};
use crate::model::scope::PathKind;
use crate::output::Report;
use crate::rules;
use crate::value::path::{FilePath, normalize};

/// What a run has looked at.
pub struct Sight<'a> {
    policy: &'a Policy,
    /// The baseline's folder.
    folder: &'a Path,
    extent: Extent<'a>,
}

enum Extent<'a> {
    /// All that the baseline can have an entry for.
    Everything,
    /// These roots, each with no blind spot, and the files that are gone. A finding elsewhere, as in
    /// a shared module, may come from any other root.
    Roots(HashSet<&'a Path>),
    Nothing,
}

impl<'a> Sight<'a> {
    /// `report` holds only the findings that the baseline does not accept.
    pub fn of(policy: &'a Policy, report: &'a Report, baseline: &'a Baseline) -> Self {
        Self {
            policy,
            folder: &baseline.folder,
            extent: extent(policy, report, &baseline.folder),
        }
    }

    /// Whether the run would have found what the entry records, were it still there.
    pub fn covers(&self, key: &Key) -> bool {
        self.has_run(&key.rule) && self.has_seen(&key.path)
    }

    pub fn has_seen_every_root(&self) -> bool {
        matches!(self.extent, Extent::Everything)
    }

    fn has_run(&self, id: &str) -> bool {
        rules::named(id).is_some_and(|rule| {
            self.policy.rules.contains_key(&rule.id)
                && (!rule.needs_binary() || self.policy.verify.is_some())
                && (!rule.tags.contains(&Tag::Schema) || self.policy.schemas.is_some())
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

    fn has_seen_on_disk(&self, path: &Path) -> bool {
        let scope = &self.policy.scope;
        let is_in_scope = scope.inputs.iter().any(|input| path.starts_with(input))
            && !scope.is_excluded_on_disk(path, PathKind::Folder);

        is_in_scope
            && match &self.extent {
                Extent::Everything => true,
                Extent::Roots(roots) => {
                    let mut itself_and_its_folder =
                        path.ancestors().take(if path.is_dir() { 1 } else { 2 });
                    itself_and_its_folder.any(|folder| roots.contains(folder)) || !path.exists()
                }
                Extent::Nothing => false,
            }
    }
}

fn extent<'a>(policy: &Policy, report: &'a Report, baseline_folder: &Path) -> Extent<'a> {
    // The states of other workspaces also decide what a lock file needs.
    if !report.failures.is_empty() || policy.workspace.is_some() {
        return Extent::Nothing;
    }

    // If the baseline does not accept such a finding, the run that wrote it saw more than this one does.
    let findings = report.findings.iter();
    let blind_spots: Vec<&Finding> = findings
        .filter(|finding| finding.tags.contains(&Tag::BlindSpot))
        .collect();
    let mut in_doubt: HashSet<&FilePath> = blind_spots
        .iter()
        .flat_map(|finding| &finding.roots)
        .collect();

    // `--select` leaves out the rules that would have told.
    let roots = report.roots.iter();
    let with_unseen_parts = roots.filter(|root| policy.is_narrowed && root.has_unseen_parts());
    in_doubt.extend(with_unseen_parts.map(|root| &root.path));

    let has_every_root = report.narrowed_to.is_none()
        && !policy.has_exclude_flag
        && (policy.scope.inputs.iter())
            .any(|input| baseline_folder.starts_with(input) || input.join(".git").exists());
    if has_every_root && blind_spots.is_empty() && in_doubt.is_empty() {
        return Extent::Everything;
    }

    let roots = report.roots.iter().map(|root| &root.path);
    let clear = roots.filter(|root| !in_doubt.contains(root));
    Extent::Roots(clear.map(FilePath::real).collect())
}
