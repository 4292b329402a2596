//! Holds a new lock entry that would work on fewer machines than no entry at all.

use crate::lockfile::change::LockChange;
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::policy::Policy;

pub fn hold(policy: &Policy, fix: &Fix) -> Option<Hold> {
    let mut changes = fix.steps.iter().flat_map(Step::lock_changes);
    let entry = changes.find_map(|change| match change {
        LockChange::Add(new) | LockChange::Replace(new) => {
            policy.refuses_hashes(&new.hashes).then_some(new)
        }
        _ => None,
    })?;

    Some(Hold::because(format!(
        "{} would be locked for one platform, and fail to install on any other; name the platforms with \
        --platform, give that mirror with --mirror, or let --online reach the registry",
        entry.provider.short()
    )))
}
