//! Says why a file may not be written. Each reason completes a sentence that starts with the file.

use crate::io::{access, system};
use crate::load::Session;
use crate::model::root::Root;
use crate::model::scope::PathKind;
use crate::repair::users::Users;
use crate::value::path::FilePath;

pub fn why_not_writable(session: &Session, users: &Users, path: &FilePath) -> Option<&'static str> {
    if let Some(reason) = why_out_of_reach(session, users, path) {
        return Some(reason);
    }

    // With `--out`, the input is only read.
    let is_read_only = session.policy.writes_in_place && !access::is_replaceable(path.on_disk()?);
    is_read_only.then_some("is read-only")
}

/// The reasons that do not depend on the file's permissions.
pub fn why_out_of_reach(session: &Session, users: &Users, path: &FilePath) -> Option<&'static str> {
    let real = path.on_disk()?;
    let scope = &session.policy.scope;

    let is_installed = session.is_in_installed_modules(real)
        || users.roots([path]).iter().any(|root| installs(root, path));
    if is_installed {
        Some("belongs to an installed module")
    } else if scope.is_excluded(path, PathKind::File) {
        Some("is excluded")
    } else if !scope.may_write(real) {
        Some("lies outside the inputs")
    } else {
        None
    }
}

/// Whether a state that is to be written in place has more than one hard link.
pub fn has_other_names(session: &Session, path: &FilePath) -> bool {
    let metadata = path.on_disk().and_then(|real| real.metadata().ok());
    session.policy.writes_in_place && metadata.is_some_and(|file| system::has_other_names(&file))
}

/// Whether the file lies in the folder of a module that `init` installed for the root.
fn installs(root: &Root, path: &FilePath) -> bool {
    let mut installed = root.tree.nodes.iter().filter(|node| node.installed);
    installed.any(|node| path.real().parent() == Some(node.module.dir.real()))
}
