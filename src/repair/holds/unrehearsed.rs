//! Under `--verify`, holds a repair that the real binary cannot try, because no root would run it.

use crate::model::hold::{Hold, HoldKind};
use crate::model::policy::Policy;
use crate::repair::users::Users;
use crate::value::path::FilePath;

const REASON: &str = "--verify has no root in which to rehearse it; name the root with --config-dir, or \
    leave out --verify";

pub fn hold(policy: &Policy, users: &Users, path: &FilePath) -> Option<Hold> {
    policy.verify?;

    // A state that merely lies below a root's folder is not run with that root.
    let is_rehearsed = match users.state_at(path) {
        Some(file) => file.root.is_some() && !file.is_stray,
        None => !users.indexes([path]).is_empty(),
    };
    (!is_rehearsed).then(|| Hold::new(HoldKind::Unverified, REASON))
}
