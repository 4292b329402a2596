//! Reports a lock entry whose hashes cannot be enough, whichever platforms it is used on.
//!
//! This takes only a count of the hashes, so it works with no platform named and no source to ask.

use super::advice;
use crate::lockfile::LockEntry;
use crate::model::coverage::EntryCoverage;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-weak-hashes"),
    severity: Severity::Warning,
    fix: "with a mirror, the cache or --online",
    summary: "A lock entry has too few hashes to travel",
    explanation: "A lock file records two kinds of hash for a provider's packages, of which \
        there is one for each platform. An `h1` hash is the checksum of the files in a package, \
        and a `zh` hash is the checksum of its zip file. This entry has too few hashes to work \
        reliably on other machines, in one of three ways.\n\n\
        If it has no hashes at all, Terraform verifies nothing and accepts any package.\n\n\
        If it has no `h1` hash, every `init` changes the file. `init -lockfile=readonly` may \
        not change the file, and after it `plan` fails on every platform. If your pipeline runs \
        it that way, pass `--lockfile readonly`, and this finding becomes an error.\n\n\
        If it has one `h1` hash and no `zh` hash, the provider installs on one platform only. \
        `init` leaves such an entry when it installs from a mirror, which is a folder or server \
        with copies of provider packages, or from an old plugin cache, which is the folder in \
        which Terraform keeps downloaded providers for reuse.\n\n\
        The fix adds the missing hashes. They have to come from a mirror given with `--mirror`, \
        from the hash cache (where terraform-doctor keeps the answers of earlier look-ups) or, \
        with `--online`, from the provider's registry.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "This entry has one `h1` hash and no `zh` hash, so the provider installs on one \
        platform only. `../cache` is a hash cache that an earlier run with `--online` filled.",
    input: fixture!("lock-weak-hashes/fires", ["args", ".terraform.lock.hcl"]),
    repair: Repair::Fix,
    solution: "The signed `zh` hash of each platform is added.",
    repaired: fixture!("lock-weak-hashes/example-repaired", [".terraform.lock.hcl"]),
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
