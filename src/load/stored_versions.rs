//! Lists the stored versions of one state together with the backups of it on this machine, and reads them.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::one_state::OneState;
use super::options::LoadOptions;
use crate::backends::{Extent, LocalStore, Store, StoredVersion, VersionKind};
use crate::io::backup_folder::BACKUP_FOLDER;
use crate::io::git;
use crate::state::head::Head;
use crate::value::path::FilePath;

/// The id of the state itself, where the place keeps no versions.
const CURRENT: &str = "current";

pub struct StoredVersions<'a> {
    state: &'a OneState,
    /// Newest first.
    pub versions: Vec<StoredVersion>,
    /// Why the backend's own versions are not among them.
    pub not_listed: Option<anyhow::Error>,
}

impl<'a> StoredVersions<'a> {
    pub fn of(options: &LoadOptions, state: &'a OneState) -> Self {
        let (mut versions, not_listed) = match state.store().versions() {
            Ok(versions) => (versions, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        if versions.is_empty() {
            versions.push(StoredVersion {
                time: modified(&state.path()),
                ..StoredVersion::new(VersionKind::Version, CURRENT, None)
            });
        }

        let mut backups = match state {
            OneState::Remote(store) => store.backups(),
            OneState::Local(store) => local_backups(options, store.0.real()),
        };
        for backup in &mut backups {
            backup.id = options
                .naming
                .name(std::path::absolute(&backup.id).unwrap_or_default())
                .argument();
        }
        backups.sort_by_key(|backup| Reverse(backup.time));

        // The state itself comes first, whatever the clocks say.
        let are_all_timed = versions[1..].iter().all(|version| version.time.is_some());
        versions.append(&mut backups);
        if are_all_timed {
            versions[1..].sort_by_key(|version| Reverse(version.time));
        }

        Self {
            state,
            versions,
            not_listed,
        }
    }

    /// None for a deletion, and for a version that is not there.
    pub fn bytes(&self, version: &StoredVersion, extent: Extent) -> Result<Option<Vec<u8>>> {
        match (version.kind, self.state) {
            (VersionKind::Deletion, _) => Ok(None),
            (VersionKind::Backup, _) => file_bytes(Path::new(&version.id)).map(Some),
            (VersionKind::Version, OneState::Local(store)) => store
                .0
                .real()
                .exists()
                .then(|| file_bytes(store.0.real()))
                .transpose(),
            (VersionKind::Version, OneState::Remote(_)) if version.id == CURRENT => {
                Ok(Some(self.state.store().bytes()?).filter(|bytes| !bytes.is_empty()))
            }
            (VersionKind::Version, OneState::Remote(store)) => store.version(&version.id, extent),
        }
    }
}

pub fn file_bytes(path: &Path) -> Result<Vec<u8>> {
    LocalStore(FilePath::new(path.to_owned(), String::new())).bytes()
}

fn modified(state: &FilePath) -> Option<Timestamp> {
    fs::metadata(state.on_disk()?)
        .ok()?
        .modified()
        .ok()?
        .try_into()
        .ok()
}

/// Terraform's lie beside the state. Ours lie at the top of whichever input was repaired, or in `--backup-dir`.
fn local_backups(options: &LoadOptions, state: &Path) -> Vec<StoredVersion> {
    let mut backups = StoredVersion::backups_of(state);
    let work_tree = git::work_tree_of(state);
    let lineage_of = |path: &Path| Head::of(&file_bytes(path).ok()?).lineage;

    for top in state.ancestors().skip(1) {
        let below = state.strip_prefix(top).unwrap_or(state);
        backups.extend(StoredVersion::backups_of(
            &top.join(BACKUP_FOLDER).join(below),
        ));

        // Outside git, the states of two roots may have had the same path from their inputs.
        let is_its_own = |backup: &StoredVersion| match (work_tree, lineage_of(state)) {
            (Some(work_tree), _) => work_tree == top,
            (None, Some(lineage)) => lineage_of(Path::new(&backup.id)) == Some(lineage),
            (None, None) => Some(top) != state.parent(),
        };
        let chosen = options.backup_dir.iter().map(FilePath::real);
        let stems =
            chosen.flat_map(|folder| [folder.join(below), folder.join(BACKUP_FOLDER).join(below)]);
        backups.extend(
            stems
                .flat_map(|stem| StoredVersion::backups_of(&stem))
                .filter(is_its_own),
        );
    }
    backups
}
