//! Holds a new lock entry that would work on fewer machines than no entry at all.

use crate::lockfile::change::{LockChange, NewEntry};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::policy::Policy;

pub fn hold(policy: &Policy, fix: &Fix) -> Option<Hold> {
    let mut changes = fix.steps.iter().flat_map(Step::lock_changes);
    changes.find_map(|change| match change {
        LockChange::Add(new) | LockChange::Replace(new) => {
            why_not_locked(policy, new).map(Hold::because)
        }
        _ => None,
    })
}

pub fn why_not_locked(policy: &Policy, entry: &NewEntry) -> Option<String> {
    policy.refuses_hashes(&entry.hashes).then(|| {
        format!(
            "{} would be locked for one platform, and fail to install on any other; name the platforms with \
             --platform, give that mirror with --mirror, or let --online reach the registry",
            entry.provider.short()
        )
    })
}
