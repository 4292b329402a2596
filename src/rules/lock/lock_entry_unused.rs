use std::sync::Arc;

use crate::lockfile::LockEntry;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-entry-unused"),
    severity: Severity::Warning,
    fix: "yes",
    summary: "A lock entry is needed by nothing",
    explanation: "Plain `init` removes the entry. `init -lockfile=readonly` fails, which makes this an error under \
        `--lockfile readonly`. An entry is called unused only if every module, every test and the state of every \
        workspace was read.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let is_known = |root: &&Root| root.tree.is_complete() && cx.model.unread_state(root).is_none();
    let Some(root) = cx
        .model
        .root(lock.root)
        .filter(is_known)
        .filter(|_| lock.file.is_valid() && !lock.shared)
    else {
        return Vec::new();
    };
    let in_state = cx.model.state_providers(root, true);
    let fields = cx.model.states_of(root).flat_map(|file| file.fields());
    let legacy: Vec<&str> = fields
        .filter_map(|(_, field)| field.reference()?.legacy_name())
        .collect();
    let is_used = |entry: &LockEntry| {
        // A pin from the other registry, or one that a legacy address will need, is worth keeping.
        let names = [
            entry.provider.clone(),
            entry.provider.on_registry_of(Tool::Tofu),
            entry.provider.on_registry_of(lock.release.tool),
        ];
        names
            .iter()
            .any(|provider| root.needs.contains_key(provider) || in_state.contains(provider))
            || legacy.contains(&entry.provider.name())
    };
    let report = |entry: &LockEntry| {
        let changes = vec![LockChange::Remove(entry.provider.clone())];
        Finding::new(
            Severity::error_if(cx.policy.readonly),
            &entry.header,
            format!("{} is locked but not needed", entry.provider.short()),
        )
        .provider(&entry.provider)
        .note("`init` changes the file; with -lockfile=readonly it stops with \"Provider dependency changes detected\"")
        .help("remove the entry")
        .fix(Fix::from(Step::Lock { source: Arc::clone(&lock.file.source), tool: lock.release.tool, changes }))
    };
    lock.file
        .entries
        .iter()
        .filter(|entry| !is_used(entry))
        .map(report)
        .collect()
}
