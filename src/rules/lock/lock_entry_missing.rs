//! Reports a provider that a root needs and that its existing lock file does not have.

use super::advice;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("lock-entry-missing"),
    severity: Severity::Warning,
    fix: "with a mirror, the cache or --online",
    summary: "A needed provider is not in the lock file",
    explanation: "Plain `init` picks the newest allowed version and changes the file. `init -lockfile=readonly` fails, which \
        makes this an error under `--lockfile readonly`. The fix locks the version that `init` would pick, if \
        every module was read.",
    needs: &[Need::PackageHashes, Need::NewLockEntries],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    // `lock-file-missing` reports a root that has no lock file at all.
    if !lock.exists {
        return Vec::new();
    }
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };

    lock.missing_providers(cx.model)
        .iter()
        .map(|provider| report(cx, lock, root, provider))
        .collect()
}

fn report(cx: &Context, lock: &Lock, root: &Root, provider: &Provider) -> Finding {
    let severity = Severity::error_if(cx.policy.readonly);
    let message = format!("{} is needed but not locked", provider.short());
    let finding = Finding::new(severity, &lock.file.source.path, message)
        .provider(provider)
        .note(advice::DEPENDENCIES_CHANGED);

    let finding = match root.uses(provider).next() {
        Some((node, local)) => finding.related(&local.span, format!("{} needs it", node.path)),
        None => finding.note("the state or a test needs it"),
    };

    let Some(entry) = lock.addable.get(provider) else {
        return advice::suggest_providers_lock(cx, lock, finding);
    };
    let changes = vec![LockChange::Add(entry.clone())];
    finding
        .help(format!("lock version {}", entry.version))
        .fix(advice::lock_fix(cx, lock, changes))
}
