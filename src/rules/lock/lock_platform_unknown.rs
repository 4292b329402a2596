//! Reports a lock entry for which no source showed whether it covers a platform that the user
//! named.
//!
//! An entry gets one finding, however many of its platforms are unknown.

use super::advice;
use crate::lockfile::LockEntry;
use crate::model::coverage::{EntryCoverage, PlatformCoverage};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::words::and;

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-unknown"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Nothing shows whether a lock file covers a named platform",
    explanation: "A lock file needs one `h1` hash, which is the checksum of the files in a \
        provider's package, for each platform that it is used on. The hashes do not say which \
        platform they are for. This entry has enough of them for the platforms that you named \
        with `--platform`, but they may still belong to other platforms.\n\n\
        To settle the question, the hashes have to be compared with a mirror (a folder or \
        server with copies of provider packages, given with `--mirror`), the hash cache (where \
        terraform-doctor keeps the answers of earlier look-ups) or, with `--online`, the \
        provider's registry. If the registry answers with HTTP status 429 or 5xx, or does not \
        answer at all, the question stays open.",
    tags: &[Tag::Lock, Tag::BlindSpot],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "This entry has two `h1` hashes, and two platforms are named. Nothing in the file \
        says whether the hashes belong to those two.",
    input: fixture!(
        "lock-platform-unknown/fires",
        ["args", ".terraform.lock.hcl"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "The file may well be right, so give the scan something to compare it with: \
        `--online`, or a mirror that holds both packages. Here the mirror confirms both \
        hashes.",
    repaired: fixture!("lock-platform-unknown/example-repaired", ["args"]),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    lock.assessed()
        .filter_map(|(entry, coverage)| check_entry(cx, entry, coverage))
        .collect()
}

fn check_entry(cx: &Context, entry: &LockEntry, coverage: &EntryCoverage) -> Option<Finding> {
    let mut platforms = Vec::new();
    let mut lookup_errors = Vec::new();
    let mut hidden_registry = None;
    for (platform, status) in &coverage.by_platform {
        if let PlatformCoverage::Unknown(why) = status {
            platforms.push(platform);
            lookup_errors.extend(&why.errors);
            hidden_registry = why.hidden_registry.as_ref();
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

    Some(match hidden_registry {
        Some(why) => finding.note(why).help(
            "add the packages to your mirror, or let `provider_installation` reach the registry",
        ),
        None => add_next_step(cx, entry, finding),
    })
}

fn add_next_step(cx: &Context, entry: &LockEntry, finding: Finding) -> Finding {
    if cx.policy.online {
        return finding.help("try again later, or give a --mirror that holds this version");
    }

    advice::mention_fuller_entry(cx, entry, finding)
        .help("hashes carry no platform label, so look them up")
        .command(cx.policy.scan_command(&["--online"]))
}
