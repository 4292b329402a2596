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

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let report = |(entry, assessment): (&LockEntry, &EntryCoverage)| {
        let (has, consequence, fails_readonly) = match (entry.h1().count(), entry.zh().count()) {
            (0, 0) => ("no hashes", "any package is accepted unchecked", false),
            (0, _) => (
                "no h1 hash",
                "`init` changes the file; with -lockfile=readonly, `plan` stops with \"Required plugins are not installed\"",
                true,
            ),
            (1, 0) => (
                "one h1 hash and no zh",
                "on every platform but one, `init` stops with \"Failed to install provider\"",
                false,
            ),
            _ => return None,
        };
        let message = format!("{} {} has {has}", entry.provider.short(), entry.version);
        let finding = Finding::new(
            Severity::error_if(fails_readonly && cx.policy.readonly),
            &entry.header,
            message,
        )
        .provider(&entry.provider);
        Some(advice::add_hashes(
            cx,
            lock,
            finding.note(consequence),
            !assessment.additions.is_empty(),
        ))
    };
    lock.assessed().filter_map(report).collect()
}
