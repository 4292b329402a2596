//! Reports a provider that a root needs and that its existing lock file does not have.

use super::advice;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::hold::Hold;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("lock-entry-missing"),
    severity: Severity::Warning,
    fix: "with a mirror, the cache or --online",
    summary: "A needed provider is not in the lock file",
    explanation: "The lock file, `.terraform.lock.hcl`, has one entry for each provider, which \
        records its version and the hashes of its packages. This root needs a provider that has \
        no entry. A plain `init` picks the newest allowed version and changes the file.\n\n\
        `init -lockfile=readonly` may not change the file, so it fails. If your pipeline runs \
        it that way, pass `--lockfile readonly`, and this finding becomes an error.\n\n\
        The fix adds an entry for the version that is locked for the other tool's registry, or else \
        for the one that `init` would pick. It is offered only if \
        every module was read, because a module that was not read might forbid that version. \
        The version and its hashes have to come from a mirror (a folder or server with copies \
        of provider packages, given with `--mirror`), the hash cache (where terraform-doctor \
        keeps the answers of earlier look-ups) or, with `--online`, the provider's registry.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes, Need::NewLockEntries],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The configuration requires a provider for which the lock file has no entry. \
        `../cache` is a hash cache that an earlier run with `--online` filled.",
    input: fixture!(
        "lock-entry-missing/example",
        ["args", "main.tf", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The newest allowed version is locked, with its hashes.",
    repaired: fixture!(
        "lock-entry-missing/example-repaired",
        [".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    // `lock-file-missing` reports a root that has no lock file at all.
    if !lock.exists {
        return Vec::new();
    }
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };

    cx.model
        .missing_providers(lock)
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

    let finding = match root.lock_entry(provider) {
        Some(other) => {
            let message = format!("{} is locked for {}", other.version, other.provider.host());
            finding.related(&other.header, message)
        }
        None => finding,
    };

    if let Some(hold) = hold_for_move(root, provider) {
        return finding.help("move its entry").hold(hold);
    }
    let Some(entry) = lock.addable.get(provider) else {
        return advice::suggest_providers_lock(cx, lock, finding);
    };
    let changes = vec![LockChange::Add(entry.clone())];
    let finding = finding.help(format!("lock version {}", entry.version));
    advice::offer_entries(cx, lock, finding, changes)
}

/// A provider that moves here brings its locked version along, so the newest must not be chosen.
fn hold_for_move(root: &Root, provider: &Provider) -> Option<Hold> {
    let mut arriving = root.moves.iter().filter(|found| found.to == *provider);
    let entry = arriving.find_map(|found| root.lock_entry(&found.from))?;

    let is_still_allowed = root.constraint(provider).allows(&entry.version);
    is_still_allowed.then(|| {
        Hold::because(format!(
            "it is to keep version {} when {} moves to it",
            entry.version,
            entry.provider.short()
        ))
        .at(&entry.header)
    })
}
