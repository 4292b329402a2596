//! Holds a fix that a remote backend stands in the way of.

use crate::load::Session;
use crate::model::Model;
use crate::model::fix::Fix;
use crate::model::hold::{Hold, HoldKind};
use crate::model::root::Root;
use crate::value::path::FilePath;

/// A hold if one of the files is a state that cannot be locked.
pub fn hold_without_lock(session: &Session, written: &[FilePath]) -> Option<Hold> {
    written
        .iter()
        .filter(|path| path.is_remote())
        .find_map(|path| {
            let reason = session.remote_store(path)?.why_no_lock()?;
            Some(Hold::new(HoldKind::NoLock, reason).at(path))
        })
}

/// A workspace in HCP Terraform has a release of its own, which is a pin that no file shows.
pub fn hold_for_remote_runs(model: &Model, fix: &Fix, root: &Root) -> Option<Hold> {
    let needed = fix.since.terraform_or_tofu();

    model.states_of(root).find_map(|file| {
        let version = file.snapshot.remote.as_ref()?.runs_with.as_ref()?;
        let reason = format!(
            "the result needs Terraform {needed} or later, but a workspace runs {}.{}; change its \
             Terraform version in its settings first",
            version.major, version.minor
        );
        (version < needed).then(|| Hold::because(reason).at(&file.path))
    })
}
