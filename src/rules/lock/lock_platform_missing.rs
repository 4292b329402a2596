//! Reports a lock entry that is proved to lack the h1 hash of a platform that the user named.
//!
//! Where there is no proof either way, `lock-platform-unknown` reports the entry instead.

use super::advice;
use crate::known;
use crate::lockfile::LockEntry;
use crate::model::coverage::{EntryCoverage, PlatformCoverage, ZhStatus};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::platform::Platform;
use crate::value::words::{and, count};

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-missing"),
    severity: Severity::Error,
    fix: "with a mirror, the cache or --online",
    summary: "A named platform has no h1 hash in a lock file",
    explanation: "A provider has one package for each platform, such as `linux_amd64`. An `h1` \
        hash is the checksum of the files in one package, and `plan` checks the installed \
        provider against the `h1` hashes in the lock file. This entry lacks the `h1` hash of a \
        platform that you named with `--platform`.\n\n\
        This happens because `init` records the `h1` hash of only the platform that it runs on. \
        On any other platform, the lock file does not work as it was committed. At best `init` \
        changes the file, and at worst `init` fails.\n\n\
        The hashes in a lock file do not say which platform they are for, so this is reported \
        only when it is proved. The proof can be that platform's package, a list that gives the \
        hashes by platform, or the fact that the entry has fewer `h1` hashes than there are \
        named platforms.\n\n\
        The fix adds the missing hash. It has to come from a mirror (a folder or server with \
        copies of provider packages, given with `--mirror`), the hash cache (where \
        terraform-doctor keeps the answers of earlier look-ups) or, with `--online`, the \
        provider's registry.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "This lock file was made on a Mac, and has no hash for Linux. `../mirror` is a \
        filesystem mirror that holds the provider for both platforms.",
    input: fixture!(
        "lock-platform-missing/example",
        ["args", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The `h1` hash of the Linux package is added.",
    repaired: fixture!(
        "lock-platform-missing/example-repaired",
        [".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (entry, coverage) in lock.assessed() {
        findings.extend(report_missing_platforms(cx, lock, entry, coverage));
        if let Some(finding) = report_too_few_hashes(cx, lock, entry, coverage) {
            findings.push(finding);
        }
    }
    findings
}

/// Makes one finding for each platform whose h1 is known to be absent.
fn report_missing_platforms(
    cx: &Context,
    lock: &Lock,
    entry: &LockEntry,
    coverage: &EntryCoverage,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (platform, status) in &coverage.by_platform {
        let PlatformCoverage::Missing { zh } = status else {
            continue;
        };

        // If the provider was never built for the platform, there is no hash to ask the user for.
        // `provider-archived` reports that.
        let can_add = coverage.covered_after_repair.contains(platform);
        if !can_add && known::providers::never_built(&entry.provider, platform) {
            continue;
        }

        let finding = entry_finding(entry, &format!("no h1 hash for {platform}"))
            .platform(Some(platform))
            .note(consequence(*zh));
        findings.push(if can_add {
            advice::offer_hashes(cx, lock, finding)
        } else {
            advice::suggest_providers_lock(cx, lock, finding)
        });
    }
    findings
}

/// Makes one finding for all the platforms among which too few h1 hashes are left to go round.
fn report_too_few_hashes(
    cx: &Context,
    lock: &Lock,
    entry: &LockEntry,
    coverage: &EntryCoverage,
) -> Option<Finding> {
    let doubtful: Vec<&Platform> = coverage
        .by_platform
        .iter()
        .filter(|(_, status)| **status == PlatformCoverage::TooFewHashes)
        .map(|(platform, _)| platform)
        .collect();
    if doubtful.is_empty() {
        return None;
    }

    let hashes = count(entry.h1().count(), "h1 hash");
    let named = and(coverage.by_platform.keys());
    let zh = if entry.zh().next().is_some() {
        ZhStatus::Unknown
    } else {
        ZhStatus::NotRecorded
    };
    let finding = entry_finding(entry, &format!("{hashes}, too few for {named}"))
        .label(format!("at least one of {} is not covered", and(&doubtful)))
        .note(consequence(zh));

    let finding = advice::mention_fuller_entry(cx, entry, finding);
    Some(advice::suggest_providers_lock(cx, lock, finding))
}

/// A finding that reads "PROVIDER VERSION has `what`".
fn entry_finding(entry: &LockEntry, what: &str) -> Finding {
    let message = format!("{} {} has {what}", entry.provider.short(), entry.version);
    Finding::new(Severity::Error, &entry.header, message).provider(&entry.provider)
}

/// What Terraform does on a platform whose h1 is not recorded.
fn consequence(zh: ZhStatus) -> &'static str {
    match zh {
        ZhStatus::NotRecorded => {
            "on that platform, `init` stops with \"Failed to install provider\""
        }
        ZhStatus::Recorded | ZhStatus::Unknown => {
            "on that platform, `init` changes the file; \
             with -lockfile=readonly, `plan` stops with \"Required plugins are not installed\"; \
             from an unpacked mirror or an old plugin cache, `init` fails"
        }
    }
}
