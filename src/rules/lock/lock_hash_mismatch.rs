//! Reports a package that contradicts the lock file, another source, or its own checksums.
//!
//! There is never a fix, because only a person can tell which side is right.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-hash-mismatch"),
    severity: Severity::Error,
    fix: "never",
    summary: "A package contradicts the recorded hashes or its own signature",
    explanation: "A lock file records hashes of each provider's packages, so that Terraform \
        notices when a package changes. Here a package contradicts those hashes, or the \
        checksums or signature that were published with it. Either the package or the lock file \
        is no longer what it was.\n\n\
        There are several possible causes. The publisher may have replaced the release. A \
        mirror, which is a folder or server with copies of provider packages, may have been \
        rebuilt or tampered with. Someone may have edited the version by hand and kept the old \
        hashes. Or the hashes may have been copied between Terraform's registry and OpenTofu's, \
        which serve different builds. This is what a lock file exists to catch, so no fix adds \
        any hash to that entry.\n\n\
        The other lock rules are just as careful when they add a hash: its source has to \
        explain what the entry already records. Nothing is added if none of the recorded hashes \
        belongs to the release that the source has. The second condition concerns `zh` hashes, \
        which are the checksums of a release's zip files and which its publisher lists in a \
        signed file. A platform's hash is not added if the entry lacks that platform's `zh` and \
        has another `zh` that is in no signed list, because that one could be the platform's \
        real hash.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The only hash in this entry is not that of any package in the filesystem mirror \
        `../mirror`.",
    input: fixture!(
        "lock-hash-mismatch/example",
        ["args", ".terraform.lock.hcl"]
    ),
    repair: Repair::ByHand(&["git restore --source=HEAD~1 .terraform.lock.hcl"]),
    solution: "Find out which side changed before you trust either. Here the history shows \
        that the last commit put a wrong hash into the lock file, so the earlier file is \
        restored.",
    repaired: fixture!(
        "lock-hash-mismatch/example-repaired",
        ["args", ".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let mut help = "find out which side changed before you trust either".to_owned();
    if !cx.policy.online {
        help += "; --online compares both with the registry";
    }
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
                .help(&help);
            findings.push(finding);
        }
    }
    findings
}
