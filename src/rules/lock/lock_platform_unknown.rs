//! Reports a lock entry for which no source showed whether it covers a platform that the user
//! named.
//!
//! An entry gets one finding, however many of its platforms are unknown.

use super::advice;
use crate::lockfile::LockEntry;
use crate::model::coverage::{EntryCoverage, PlatformCoverage};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};
use crate::value::words::and;

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-unknown"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Nothing shows whether a lock file covers a named platform",
    explanation: "Hashes carry no platform label. An entry with enough `h1` hashes may still hold them for other platforms. \
        `--online`, `--mirror` or a warm hash cache settles it. A registry that answers 429 or 5xx, or not at all, \
        leaves it unknown.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    lock.assessed()
        .filter_map(|(entry, coverage)| check_entry(cx, entry, coverage))
        .collect()
}

fn check_entry(cx: &Context, entry: &LockEntry, coverage: &EntryCoverage) -> Option<Finding> {
    let mut platforms = Vec::new();
    let mut lookup_errors = Vec::new();
    for (platform, status) in &coverage.by_platform {
        if let PlatformCoverage::Unknown(errors) = status {
            platforms.push(platform);
            lookup_errors.extend(errors);
        }
    }
    if platforms.is_empty() {
        return None;
    }

    let message = format!(
        "it is not known whether {} {} is locked for {}",
        entry.provider.short(),
        entry.version,
        and(&platforms)
    );
    let mut finding =
        Finding::new(Severity::Warning, &entry.header, message).provider(&entry.provider);
    if let [only] = platforms[..] {
        finding = finding.platform(Some(only));
    }

    // An error about the whole release is repeated for each platform.
    lookup_errors.dedup();
    for error in lookup_errors {
        finding = finding.note(error);
    }

    Some(add_next_step(cx, entry, finding))
}

fn add_next_step(cx: &Context, entry: &LockEntry, finding: Finding) -> Finding {
    if cx.policy.online {
        return finding.help("try again later, or give a --mirror that holds this version");
    }

    advice::mention_fuller_entry(cx, entry, finding)
        .help("hashes carry no platform label, so look them up")
        .command(cx.policy.scan_command(&["--online"]))
}
