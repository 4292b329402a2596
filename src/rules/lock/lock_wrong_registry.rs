//! Reports a lock entry for Terraform's registry in a root that is checked for OpenTofu.
//!
//! The fix keeps the version and never the hashes, because the two registries serve different
//! builds.

use std::collections::BTreeSet;

use super::advice;
use crate::lockfile::LockEntry;
use crate::lockfile::change::{LockChange, NewEntry};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-wrong-registry"),
    severity: Severity::Warning,
    fix: "yes",
    summary: "OpenTofu would lose pins that were made for Terraform's registry",
    explanation: "A lock file records the version of each provider, and the hashes of its \
        packages, under an address that includes the registry. OpenTofu installs from \
        `registry.opentofu.org`, so the entries that Terraform made for `registry.terraform.io` \
        do not apply. `tofu init` carries over the versions of the `hashicorp/*` providers \
        only, and upgrades all the others.\n\n\
        `init -lockfile=readonly` may not change the file, so it fails. If your pipeline runs \
        it that way, pass `--lockfile readonly`, and this finding becomes an error.\n\n\
        The fix moves each entry to OpenTofu's registry and keeps its version. It never carries \
        the hashes over, because the two registries serve different builds. Add `--online` to \
        record the new hashes in the same run.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    if !lock.file.is_valid() {
        return Vec::new();
    }

    let root = cx.model.root(lock.root);
    lock.file
        .entries
        .iter()
        .filter(|entry| lock.is_on_wrong_registry(entry, root))
        .map(|entry| report(cx, lock, root, entry))
        .collect()
}

fn report(cx: &Context, lock: &Lock, root: Option<&Root>, entry: &LockEntry) -> Finding {
    let moved = entry.provider.on_registry_of(Tool::Tofu);

    // OpenTofu carries over the versions of HashiCorp's providers, and of no others.
    let loss = if moved.namespace() == "hashicorp" {
        "its hashes"
    } else {
        "its version and hashes"
    };
    let severity = Severity::error_if(cx.policy.readonly);
    let message = format!("{} is locked for Terraform's registry", moved.short());
    let mut finding = Finding::new(severity, &entry.header, message)
        .provider(&entry.provider)
        .replacement(&moved)
        .note(format!(
            "`tofu init` changes the file and drops {loss}; with -lockfile=readonly it fails"
        ))
        .help(format!("lock {} on registry.opentofu.org", entry.version));
    if !cx.policy.platforms.is_empty() {
        finding = finding.note("its platforms cannot be checked until it has moved");
    }

    // A module that was not read may name Terraform's registry on purpose.
    let is_certain =
        root.is_none_or(|root| root.tree.is_complete() || root.needs.contains_key(&moved));
    if is_certain {
        finding = finding.fix(move_entry(cx, lock, entry, moved));
    }
    finding
}

fn move_entry(cx: &Context, lock: &Lock, entry: &LockEntry, to: Provider) -> Fix {
    let new_entry = NewEntry {
        provider: to,
        version: entry.version.clone(),
        constraints: entry.constraints.clone(),
        hashes: BTreeSet::new(),
    };
    let changes = vec![
        LockChange::Remove(entry.provider.clone()),
        LockChange::Add(new_entry),
    ];
    advice::lock_fix(cx, lock, changes)
}
