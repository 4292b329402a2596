//! Reports a package that contradicts the lock file, another source, or its own checksums.
//!
//! There is never a fix, because only a person can tell which side is right.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-hash-mismatch"),
    severity: Severity::Error,
    fix: "never",
    summary: "A package contradicts the recorded hashes or its own signature",
    explanation: "Either the package or the lock file is not what it was: a release was replaced, a mirror was rebuilt or \
        tampered with, a version was edited by hand, or hashes were copied from the other registry. This is what a \
        lock file exists to catch, so no hash is added to that entry.\n\n\
        A hash is added only where its source accounts for what is recorded: not if no recorded hash belongs to \
        that release, nor if the platform's `zh` is absent while another recorded `zh` is in no signed list.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(_cx: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for release in lock.assessed_releases() {
        for mismatch in &release.coverage.mismatches {
            let message = format!(
                "{} {}: {}",
                release.provider.short(),
                release.version,
                mismatch.reason
            );
            let finding = Finding::new(Severity::Error, release.location.clone(), message)
                .provider(release.provider)
                .platform(mismatch.platform.as_ref())
                .note("`init` from that source stops with \"Failed to install provider\"")
                .help(
                    "find out which side changed before you trust either; \
                     --online compares both with the registry",
                );
            findings.push(finding);
        }
    }
    findings
}
