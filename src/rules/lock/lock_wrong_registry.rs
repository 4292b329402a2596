use std::collections::BTreeSet;

use super::advice;
use crate::lockfile::LockEntry;
use crate::lockfile::change::{LockChange, NewEntry};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-wrong-registry"),
    severity: Severity::Warning,
    fix: "yes",
    summary: "OpenTofu would lose pins that were made for Terraform's registry",
    explanation: "OpenTofu installs from `registry.opentofu.org`, so entries for `registry.terraform.io` do not apply. It \
        carries over the versions of `hashicorp/*` only, and upgrades all others. `init -lockfile=readonly` fails, \
        which makes this an error under `--lockfile readonly`.\n\n\
        The fix moves each entry and keeps its version. Hashes are never carried over, because the two registries \
        serve different builds; add `--online` to record the new ones in the same run.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let root = cx.model.root(lock.root);
    let report = |entry: &LockEntry| {
        let provider = entry.provider.on_registry_of(Tool::Tofu);
        let loss = if provider.namespace() == "hashicorp" {
            "its hashes"
        } else {
            "its version and hashes"
        };
        let finding = Finding::new(
            Severity::error_if(cx.policy.readonly),
            &entry.header,
            format!("{} is locked for Terraform's registry", provider.short()),
        )
        .provider(&entry.provider)
        .replacement(&provider)
        .note(format!(
            "`tofu init` changes the file and drops {loss}; with -lockfile=readonly it fails"
        ))
        .help(format!("lock {} on registry.opentofu.org", entry.version));
        let finding = if cx.policy.platforms.is_empty() {
            finding
        } else {
            finding.note("its platforms cannot be checked until it has moved")
        };
        // A module that was not read may name Terraform's registry on purpose.
        let is_certain =
            root.is_none_or(|root| root.tree.is_complete() || root.needs.contains_key(&provider));
        let moved = NewEntry {
            provider,
            version: entry.version.clone(),
            constraints: entry.constraints.clone(),
            hashes: BTreeSet::new(),
        };
        finding.fix(is_certain.then(|| {
            advice::lock_fix(
                cx,
                lock,
                vec![
                    LockChange::Remove(entry.provider.clone()),
                    LockChange::Add(moved),
                ],
            )
        }))
    };
    lock.file
        .entries
        .iter()
        .filter(|entry| lock.file.is_valid() && lock.is_on_wrong_registry(entry, root))
        .map(report)
        .collect()
}
