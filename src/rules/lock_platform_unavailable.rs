use super::{Check, Cx, Rule};
use crate::model::coverage::Verdict;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-unavailable"),
    severity: Severity::Error,
    fix: "no",
    summary: "The locked version was never published for a named platform",
    explanation: "No hash can help: the registry has no such package. Many older releases lack `darwin_arm64`. Move to a \
        version that has it, or run an `amd64` build of Terraform there.",
    check: Check::Lock(check),
};

fn check(_: &Cx, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (entry, assessment) in lock.assessed() {
        for (platform, verdict) in &assessment.verdicts {
            let Verdict::Unavailable { nearest } = verdict else { continue };
            let message = format!("{} {} is not published for {platform}", entry.provider.short(), entry.version);
            let help = match nearest {
                Some(version) => format!(
                    "the nearest version that is published for it is {version}; allow that and run `init -upgrade`"
                ),
                None => "no version is; replace the provider, or leave that platform out".to_owned(),
            };
            let finding = Finding::new(Severity::Error, &entry.version_span, message)
                .provider(&entry.provider)
                .platform(Some(platform));
            findings.push(finding.note("there, `init` cannot install it").help(help));
        }
    }
    findings
}
