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

fn check(_: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (location, provider, version, assessment) in lock.weighed() {
        findings.extend(assessment.mismatches.iter().map(|(platform, why)| {
            Finding::new(Severity::Error, location.clone(), format!("{} {version}: {why}", provider.short()))
                .provider(provider)
                .platform(platform.as_ref())
                .note("`init` from that source stops with \"Failed to install provider\"")
                .help("find out which side changed before you trust either; --online compares both with the registry")
        }));
    }
    findings
}
