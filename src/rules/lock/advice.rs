//! Fixes and next steps for lock files.

use std::sync::Arc;

use crate::lockfile::LockEntry;
use crate::lockfile::change::LockChange;
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::lock::Lock;
use crate::model::root::Root;
use crate::rules::Context;
use crate::value::words::count;

pub fn providers_lock(cx: &Context, lock: &Lock) -> String {
    let folder = lock
        .file
        .source
        .path
        .shown()
        .rsplit_once('/')
        .map(|(folder, _)| format!("-chdir={folder}"));
    let beside = [lock.release.tool.command().to_owned()]
        .into_iter()
        .chain(folder)
        .collect();
    let words = cx
        .model
        .root(lock.root)
        .map_or(beside, Root::command_words)
        .into_iter()
        .chain(["providers", "lock"].map(String::from));
    cx.policy.shell.command(
        words.chain(
            cx.policy
                .platforms
                .iter()
                .map(|platform| format!("-platform={platform}")),
        ),
    )
}

/// Any change to a lock file also brings its other entries up to date, as `providers lock` does.
pub fn lock_fix(cx: &Context, lock: &Lock, changes: Vec<LockChange>) -> Fix {
    let changes = [lock.refresh(cx.model.root(lock.root)), changes].concat();
    Fix::from(Step::Lock {
        source: Arc::clone(&lock.file.source),
        tool: lock.release.tool,
        changes,
    })
}

/// The next step where there is no evidence to repair a lock file from.
pub fn by_hand(cx: &Context, lock: &Lock, finding: Finding) -> Finding {
    let help = if cx.policy.online {
        "record the hashes"
    } else {
        "run `fix` with --online or --mirror, or record the hashes"
    };
    finding
        .help(format!("{help} with {}", lock.release.tool))
        .command(providers_lock(cx, lock))
}

pub fn add_hashes(cx: &Context, lock: &Lock, finding: Finding, has_evidence: bool) -> Finding {
    if has_evidence {
        finding
            .help("add the hashes")
            .fix(lock_fix(cx, lock, Vec::new()))
    } else {
        by_hand(cx, lock, finding)
    }
}

/// Points to a lock file that has more h1 hashes for the same release. They carry no label, so none is copied.
pub fn with_sibling(cx: &Context, entry: &LockEntry, finding: Finding) -> Finding {
    match cx
        .model
        .fullest_entry(&entry.provider, &entry.version)
        .filter(|other| other.h1().count() > entry.h1().count())
    {
        Some(other) => finding.related(
            &other.header,
            format!(
                "has {} for this version, so this root may be behind",
                count(other.h1().count(), "h1 hash")
            ),
        ),
        None => finding,
    }
}
