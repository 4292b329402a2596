//! The fixes, notes and next steps that several lock rules share.

use std::sync::Arc;

use crate::lockfile::LockEntry;
use crate::lockfile::change::LockChange;
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::lock::Lock;
use crate::model::since::Since;
use crate::model::upgrade::Upgrade;
use crate::rules::Context;
use crate::rules::command::{self, Invocation};
use crate::value::release::Tool;
use crate::value::words::count;

/// What Terraform does when a lock file has an entry too few or too many.
pub const DEPENDENCIES_CHANGED: &str = "`init` changes the file; \
    with -lockfile=readonly it stops with \"Provider dependency changes detected\"";

/// A fix that makes `changes`, and also brings the other entries up to date as `providers lock`
/// does.
pub fn lock_fix(cx: &Context, lock: &Lock, changes: Vec<LockChange>) -> Fix {
    let since = if adds_tofu_entry(lock, &changes) {
        Since::ONLY_TOFU
    } else {
        Since::ALWAYS
    };

    let mut all_changes = lock.updates_to_entries(cx.model.root(lock.root));
    all_changes.extend(changes);

    Fix::of(
        Step::Lock {
            source: Arc::clone(&lock.file.source),
            tool: lock.release.tool,
            changes: all_changes,
        },
        since,
    )
}

/// Gives `finding` the fix that adds entries. It is held if they would be the file's first for
/// OpenTofu's registry, and it is only a guess that the root runs OpenTofu.
pub fn offer_entries(
    cx: &Context,
    lock: &Lock,
    finding: Finding,
    changes: Vec<LockChange>,
) -> Finding {
    let mut hosts = lock.file.entries.iter().map(|entry| entry.provider.host());
    let is_first = !hosts.any(|host| host == Tool::Tofu.registry());

    if is_first
        && adds_tofu_entry(lock, &changes)
        && let Some(hold) = hold_unless_tofu_is_named(cx, lock)
    {
        return finding.hold(hold);
    }
    finding.fix(lock_fix(cx, lock, changes))
}

/// Holds a change for OpenTofu's sake, unless the target or a version file names that tool.
pub fn hold_unless_tofu_is_named(cx: &Context, lock: &Lock) -> Option<Hold> {
    // A version file speaks for its own root, and not for the others that share the lock file.
    let root = cx.model.root(lock.root);
    let has_version_file = !lock.shared && root.is_some_and(|root| root.is_tool_named);
    if cx.policy.target.is_some() || has_version_file {
        return None;
    }

    Some(Hold::because(
        "Terraform may still use this lock file; if only OpenTofu does, give --target tofu",
    ))
}

fn adds_tofu_entry(lock: &Lock, changes: &[LockChange]) -> bool {
    lock.release.tool == Tool::Tofu
        && changes.iter().any(|change| {
            matches!(change, LockChange::Add(new) if new.provider.host() == Tool::Tofu.registry())
        })
}

/// Gives `finding` the fix that moves an entry to another version and touches no other, or its hold.
pub fn offer_upgrade(lock: &Lock, upgrade: &Upgrade, finding: Finding) -> Finding {
    let new = match upgrade {
        Ok(new) => new,
        Err(reason) => return finding.hold(Hold::because(reason)),
    };

    let step = Step::Lock {
        source: Arc::clone(&lock.file.source),
        tool: lock.release.tool,
        changes: vec![LockChange::Replace(new.clone())],
    };
    finding
        .help(format!("lock version {}", new.version))
        .fix(Fix::of(step, Since::ALWAYS))
}

/// Gives `finding` the fix that adds every hash that may be added to the lock file.
pub fn offer_hashes(cx: &Context, lock: &Lock, finding: Finding) -> Finding {
    finding
        .help("add the hashes")
        .fix(lock_fix(cx, lock, Vec::new()))
}

/// Gives `finding` the next step for when no source supplied the hashes that a fix would need.
pub fn suggest_providers_lock(cx: &Context, lock: &Lock, finding: Finding) -> Finding {
    let tool = lock.release.tool;
    let help = match (cx.policy.online, cx.policy.names_a_mirror) {
        (true, _) => format!("record the hashes with {tool}"),
        (false, true) => format!("run `fix` with --online, or record the hashes with {tool}"),
        (false, false) => {
            format!("run `fix` with --online or --mirror, or record the hashes with {tool}")
        }
    };

    with_providers_lock(cx, lock, finding.help(help))
}

/// Adds the `providers lock` command that records the hashes of the named platforms in this lock
/// file. Terraform 0.13 has no such command.
pub fn with_providers_lock(cx: &Context, lock: &Lock, finding: Finding) -> Finding {
    if lock.release.is_0_13() {
        return finding;
    }

    // It fails unless the modules are installed, even the local ones.
    let root = cx.model.root(lock.root);
    let finding = match root.filter(|root| root.unit.is_none() && !root.module().calls.is_empty()) {
        Some(root) => finding.command(command::in_root(cx, root, &["get"])),
        None => finding,
    };

    let mut invocation = match root {
        Some(root) => Invocation::in_root(root, lock.release.tool),
        None => invocation_without_root(lock),
    };
    invocation
        .words
        .extend(["providers".to_owned(), "lock".to_owned()]);
    for platform in &cx.policy.platforms {
        invocation.words.push(format!("-platform={platform}"));
    }
    finding.command(invocation.line(cx.policy.shell, &[], None))
}

/// How to run the tool in the folder of the lock file.
fn invocation_without_root(lock: &Lock) -> Invocation {
    let mut invocation = Invocation::in_working_folder(lock.release.tool);
    if let Some((folder, _)) = lock.file.source.path.shown().rsplit_once('/') {
        invocation.words.push(format!("-chdir={folder}"));
    }
    invocation
}

/// Points to another lock file that has more h1 hashes for the same release, if there is one.
///
/// Nothing says which platforms those hashes are for, so none of them is copied.
pub fn mention_fuller_entry(cx: &Context, entry: &LockEntry, finding: Finding) -> Finding {
    let Some(fullest) = cx.model.fullest_entry(&entry.provider, &entry.version) else {
        return finding;
    };
    let h1_count = fullest.h1().count();
    if h1_count <= entry.h1().count() {
        return finding;
    }

    let hashes = count(h1_count, "h1 hash");
    let message = format!("has {hashes} for this version, so this root may be behind");
    finding.related(&fullest.header, message)
}
