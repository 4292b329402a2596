//! Reports a lock entry for a provider that nothing needs.
//!
//! Removing an entry loses its version and hashes, so the rule is silent unless everything that
//! could need the provider was read.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::advice;
use crate::lockfile::LockEntry;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::implied;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-entry-unused"),
    severity: Severity::Warning,
    fix: "yes",
    summary: "A lock entry is needed by nothing",
    explanation: "The lock file, `.terraform.lock.hcl`, has an entry for a provider that this \
        root does not need. A plain `init` removes the entry, and so does the fix.\n\n\
        `init -lockfile=readonly` may not change the file, so it fails. If your pipeline runs \
        it that way, pass `--lockfile readonly`, and this finding becomes an error.\n\n\
        A provider can be needed by a module, by a test, or by the state of any workspace. An \
        entry is called unused only if all of those were read. It is kept while a module that \
        gives no `source` may mean that provider.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The configuration uses only the `null` provider, but the lock file also has an \
        entry for `demo`.",
    input: fixture!(
        "lock-entry-unused/fires",
        ["main.tf", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The unused entry is removed.",
    repaired: fixture!(
        "lock-entry-unused/example-repaired",
        [".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };
    let is_fully_read = root.tree.is_complete() && cx.model.unread_state(root).is_none();
    if !is_fully_read || !lock.file.is_valid() || lock.shared {
        return Vec::new();
    }

    let every_workspace = true;
    let in_states = cx.model.state_providers(root, every_workspace);
    let legacy_names = legacy_names_in_states(cx, root);

    // An entry that a legacy address will need, once that is replaced, is worth keeping too.
    lock.file
        .entries
        .iter()
        .filter(|entry| !is_needed(&entry.provider, lock, root, &in_states))
        .filter(|entry| !legacy_names.contains(&entry.provider.name()))
        .filter(|entry| !may_serve_other_tool(lock, root, entry))
        .map(|entry| report(cx, lock, root, entry))
        .collect()
}

/// The names of the providers that a root's states still refer to as they did before 0.13.
fn legacy_names_in_states<'a>(cx: &Context<'a>, root: &'a Root) -> Vec<&'a str> {
    cx.model
        .states_of(root)
        .flat_map(|file| file.fields())
        .filter_map(|(_, field)| field.reference()?.legacy_name())
        .collect()
}

/// Whether the configuration or a state needs `provider`. An entry that was made for the other
/// tool's registry counts as needed, because its version is worth keeping.
fn is_needed(
    provider: &Provider,
    lock: &Lock,
    root: &Root,
    in_states: &BTreeSet<Provider>,
) -> bool {
    let addresses = [
        provider.clone(),
        provider.on_registry_of(Tool::Tofu),
        provider.on_registry_of(lock.release.tool),
    ];
    addresses
        .iter()
        .any(|address| root.needs.contains_key(address) || in_states.contains(address))
}

/// Whether the entry may be needed by files that only the other tool reads, which were not read.
fn may_serve_other_tool(lock: &Lock, root: &Root, entry: &LockEntry) -> bool {
    entry.provider.host() != lock.release.tool.registry()
        && root.tree.nodes.iter().any(|node| node.module.has_variants)
}

/// Holds the removal of an entry whose version a module needs once it has its `source`.
fn hold_for_missing_source(cx: &Context, root: &Root, entry: &LockEntry) -> Option<Hold> {
    let implied = implied::providers_of(root).into_iter().find(|implied| {
        let actual = implied.actual_address(cx.model, cx.policy);
        actual.is_some_and(|actual| actual.provider.short() == entry.provider.short())
    })?;

    let reason = format!(
        "{} gives {} no source, and may mean this provider",
        implied.node.path, implied.name
    );
    Some(Hold::because(reason).at(&implied.node.module.providers[implied.name].span))
}

fn report(cx: &Context, lock: &Lock, root: &Root, entry: &LockEntry) -> Finding {
    let removal = Step::Lock {
        source: Arc::clone(&lock.file.source),
        tool: lock.release.tool,
        changes: vec![LockChange::Remove(entry.provider.clone())],
    };

    let severity = Severity::error_if(cx.policy.readonly);
    let message = format!("{} is locked but not needed", entry.provider.short());
    let finding = Finding::new(severity, &entry.header, message)
        .provider(&entry.provider)
        .note(advice::DEPENDENCIES_CHANGED)
        .help("remove the entry");

    match hold_for_missing_source(cx, root, entry) {
        Some(hold) => finding.hold(hold),
        None => finding.fix(Fix::of(removal, Since::ALWAYS)),
    }
}
