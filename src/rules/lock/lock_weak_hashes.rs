//! Reports a lock entry whose hashes cannot be enough, whichever platforms it is used on.
//!
//! This takes only a count of the hashes, so it works with no platform named and no source to ask.

use super::advice;
use crate::lockfile::LockEntry;
use crate::model::coverage::EntryCoverage;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-weak-hashes"),
    severity: Severity::Warning,
    fix: "with a mirror, the cache or --online",
    summary: "A lock entry has too few hashes to travel",
    explanation: "With no hashes, nothing is verified. With no `h1`, every `init` changes the file, and after `init \
        -lockfile=readonly` no platform can plan, which makes this an error under `--lockfile readonly`. With one \
        `h1` and no `zh`, which is what `init` from a mirror or an old plugin cache leaves, the provider installs \
        on one platform only.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

/// One way in which an entry has too few hashes.
struct Weakness {
    /// Completes the sentence "PROVIDER VERSION has ...".
    has: &'static str,
    consequence: &'static str,
    /// Whether no platform works after `init -lockfile=readonly`.
    fails_if_readonly: bool,
}

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    lock.assessed()
        .filter_map(|(entry, coverage)| check_entry(cx, lock, entry, coverage))
        .collect()
}

fn check_entry(
    cx: &Context,
    lock: &Lock,
    entry: &LockEntry,
    coverage: &EntryCoverage,
) -> Option<Finding> {
    let weakness = weakness_of(entry)?;

    let severity = Severity::error_if(weakness.fails_if_readonly && cx.policy.readonly);
    let message = format!(
        "{} {} has {}",
        entry.provider.short(),
        entry.version,
        weakness.has
    );
    let finding = Finding::new(severity, &entry.header, message)
        .provider(&entry.provider)
        .note(weakness.consequence);

    if coverage.additions.is_empty() {
        Some(advice::suggest_providers_lock(cx, lock, finding))
    } else {
        Some(advice::offer_hashes(cx, lock, finding))
    }
}

fn weakness_of(entry: &LockEntry) -> Option<Weakness> {
    match (entry.h1().count(), entry.zh().count()) {
        (0, 0) => Some(Weakness {
            has: "no hashes",
            consequence: "any package is accepted unchecked",
            fails_if_readonly: false,
        }),
        (0, _) => Some(Weakness {
            has: "no h1 hash",
            consequence: "`init` changes the file; with -lockfile=readonly, \
                `plan` stops with \"Required plugins are not installed\"",
            fails_if_readonly: true,
        }),
        (1, 0) => Some(Weakness {
            has: "one h1 hash and no zh",
            consequence: "on every platform but one, \
                `init` stops with \"Failed to install provider\"",
            fails_if_readonly: false,
        }),
        _ => None,
    }
}
