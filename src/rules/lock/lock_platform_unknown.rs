use super::advice;
use crate::model::coverage::PlatformCoverage;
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
    let mut findings = Vec::new();
    for (entry, assessment) in lock.assessed() {
        let unknown =
            assessment
                .by_platform
                .iter()
                .filter_map(|(platform, verdict)| match verdict {
                    PlatformCoverage::Unknown(troubles) => Some((platform, troubles)),
                    _ => None,
                });
        let (platforms, troubles): (Vec<_>, Vec<_>) = unknown.unzip();
        if platforms.is_empty() {
            continue;
        }
        let message = format!(
            "it is not known whether {} {} is locked for {}",
            entry.provider.short(),
            entry.version,
            and(&platforms)
        );
        let mut finding = Finding::new(Severity::Warning, &entry.header, message)
            .provider(&entry.provider)
            .platform(if let [only] = platforms[..] {
                Some(only)
            } else {
                None
            });
        finding
            .notes
            .extend(troubles.into_iter().flatten().cloned());
        finding.notes.dedup();
        findings.push(match cx.policy.online {
            true => finding.help("try again later, or give a --mirror that holds this version"),
            false => advice::with_sibling(cx, entry, finding)
                .help("hashes carry no platform label, so look them up")
                .command(cx.policy.scan_command(&["--online"])),
        });
    }
    findings
}
