use super::advice;
use crate::known;
use crate::model::coverage::PlatformCoverage;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};
use crate::value::words::{and, count};

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-missing"),
    severity: Severity::Error,
    fix: "with a mirror, the cache or --online",
    summary: "A named platform has no h1 hash in a lock file",
    explanation: "`plan` checks the installed provider against an `h1` hash, and `init` records only that of the platform it \
        runs on. On another platform the lock file as committed does not work: at best `init` changes it, and at \
        worst `init` fails.\n\n\
        This is reported only when it is proved: by that platform's package or a labelled list, or by there being \
        fewer `h1` hashes than platforms.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (entry, assessment) in lock.assessed() {
        let name = format!("{} {}", entry.provider.short(), entry.version);
        let new = |message: String| {
            Finding::new(Severity::Error, &entry.header, message).provider(&entry.provider)
        };
        for (platform, verdict) in &assessment.by_platform {
            let is_mended = assessment.covered_after_repair.contains(platform);
            // `provider-archived` says that no hash can be had.
            if let PlatformCoverage::Missing { zh } = verdict
                && (is_mended || !known::providers::never_built(&entry.provider, platform))
            {
                let finding = new(format!("{name} has no h1 hash for {platform}"))
                    .platform(Some(platform))
                    .note(consequence(*zh));
                findings.push(advice::add_hashes(cx, lock, finding, is_mended));
            }
        }
        let outnumbered: Vec<_> = assessment
            .platforms(&PlatformCoverage::TooFewHashes)
            .collect();
        if !outnumbered.is_empty() {
            let message = format!(
                "{name} has {}, too few for {}",
                count(entry.h1().count(), "h1 hash"),
                and(assessment.by_platform.keys())
            );
            let finding = new(message)
                .label(format!(
                    "at least one of {} is not covered",
                    and(&outnumbered)
                ))
                .note(consequence(entry.zh().next().is_none().then_some(false)));
            findings.push(advice::add_hashes(
                cx,
                lock,
                advice::with_sibling(cx, entry, finding),
                false,
            ));
        }
    }
    findings
}

fn consequence(has_zh: Option<bool>) -> &'static str {
    match has_zh {
        Some(false) => "on that platform, `init` stops with \"Failed to install provider\"",
        Some(true) | None => {
            "on that platform, `init` changes the file; with -lockfile=readonly, `plan` stops with \"Required plugins are not installed\"; \
             from an unpacked mirror or an old plugin cache, `init` fails"
        }
    }
}
