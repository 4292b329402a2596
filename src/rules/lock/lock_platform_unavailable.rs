use crate::model::coverage::PlatformCoverage;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-unavailable"),
    severity: Severity::Error,
    fix: "no",
    summary: "The locked version was never published for a named platform",
    explanation: "No hash can help: the registry has no such package, or the root vendors the provider without it, \
        and Terraform then never asks the registry. Many older releases lack `darwin_arm64`. Move to a \
        version that has it, or run an `amd64` build of Terraform there.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(_: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (location, provider, version, assessment) in lock.weighed() {
        let new = |source: &str, what: String| {
            Finding::new(
                Severity::Error,
                location.clone(),
                format!(
                    "{} {version} is not available{what} from {source}",
                    provider.short()
                ),
            )
            .provider(provider)
        };
        if let Some(source) = &assessment.absent_from {
            findings.push(
                new(source, String::new())
                    .note("`init` cannot install it")
                    .help("run `init -upgrade` to lock a version that exists"),
            );
            continue;
        }
        for (platform, verdict) in &assessment.by_platform {
            let PlatformCoverage::Unavailable { nearest } = verdict else {
                continue;
            };
            let help = match nearest {
                Some(version) => {
                    format!(
                        "the nearest version that has that platform is {version}; allow it and run `init -upgrade`"
                    )
                }
                None => {
                    "no version has that platform; replace the provider, or leave the platform out"
                        .to_owned()
                }
            };
            let finding =
                new(&assessment.publisher, format!(" for {platform}")).platform(Some(platform));
            findings.push(
                finding
                    .note("on that platform, `init` cannot install it")
                    .help(help),
            );
        }
    }
    findings
}
