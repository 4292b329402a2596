//! Reports a lock entry for Terraform's registry in a root that is checked for OpenTofu.
//!
//! The fix keeps the version and never the hashes, because the two registries serve different
//! builds. Terraform loses the pin by it, so it is made only where OpenTofu is named as the tool.

use std::collections::BTreeSet;

use super::advice;
use crate::lockfile::LockEntry;
use crate::lockfile::change::{LockChange, NewEntry};
use crate::model::destination::{OfferedVersions, RegistryAnswer};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::fix::Fix;
use crate::model::hold::Hold;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-wrong-registry"),
    severity: Severity::Warning,
    fix: "with --target tofu or a version file",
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
        record the new hashes in the same run.\n\n\
        Terraform would lose the pin, so entries move only if `--target` or a version file names \
        OpenTofu. A `.tofu` file is not enough.\n\n\
        With `--online`, an entry stays where it is if OpenTofu's registry lacks its version. If \
        that registry does not have the provider at all, the finding is an error, and the \
        provider needs a `source` that starts with `registry.terraform.io/`.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "This root is moving to OpenTofu, and its provider is locked for Terraform's \
        registry.",
    input: fixture!(
        "lock-wrong-registry/example",
        ["args", "main.tf", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The entry moves to OpenTofu's registry and keeps its version. The old hash is \
        dropped. With `--online`, the new hashes would be recorded too.",
    repaired: fixture!(
        "lock-wrong-registry/example-repaired",
        [".terraform.lock.hcl"]
    ),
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
    let offered = lock
        .on_tofus_registry
        .get(&moved)
        .cloned()
        .unwrap_or_default();
    if offered.registry == RegistryAnswer::NotFound && offered.versions.is_empty() {
        return report_absent(cx, lock, entry);
    }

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

    let hold = advice::hold_unless_tofu_is_named(cx, lock)
        .or_else(|| hold_for_unread_module(root?, &moved))
        .or_else(|| hold_for_missing_version(entry, &offered));
    match hold {
        Some(hold) => finding.hold(hold),
        None => finding.fix(move_entry(cx, lock, entry, moved)),
    }
}

/// The finding for a provider that OpenTofu can install only from Terraform's registry.
fn report_absent(cx: &Context, lock: &Lock, entry: &LockEntry) -> Finding {
    let provider = &entry.provider;
    let runs_tofu = advice::hold_unless_tofu_is_named(cx, lock).is_none();

    let message = format!("OpenTofu's registry does not have {}", provider.short());
    Finding::new(Severity::error_if(runs_tofu), &entry.header, message)
        .provider(provider)
        .note("`tofu init` stops with \"Failed to query available provider packages\"")
        .help(format!(
            "write `source = \"{provider}\"` in each module that needs it"
        ))
}

fn hold_for_unread_module(root: &Root, moved: &Provider) -> Option<Hold> {
    let is_certain = root.tree.is_complete() || root.needs.contains_key(moved);
    (!is_certain).then(|| {
        Hold::because("a module that was not read may name Terraform's registry on purpose")
    })
}

/// If the registry was not asked, the target's word is taken.
fn hold_for_missing_version(entry: &LockEntry, offered: &OfferedVersions) -> Option<Hold> {
    let version = &entry.version;
    if offered.versions.contains(version) {
        return None;
    }

    match offered.registry {
        RegistryAnswer::NotAsked => None,
        RegistryAnswer::Failed => Some(Hold::because(format!(
            "registry.opentofu.org did not say whether it has version {version}"
        ))),
        RegistryAnswer::NotFound | RegistryAnswer::Listed => Some(Hold::because(format!(
            "registry.opentofu.org does not have version {version}"
        ))),
    }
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
