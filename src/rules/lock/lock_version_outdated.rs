//! Reports a provider that `--upgrade=PROVIDER` names, and that is locked below its newest allowed version.

use super::advice;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::upgrade::init_accepts;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-version-outdated"),
    severity: Severity::Warning,
    fix: "with a mirror or --online",
    summary: "A provider that you asked to upgrade has a newer version",
    explanation: "The lock file, `.terraform.lock.hcl`, records one version of each provider. \
        This rule runs only for the providers that you name, as in `--upgrade=hashicorp/aws`. It \
        reports each lock file in which the constraints allow a newer version.\n\n\
        The fix moves that one entry to the newest allowed version, with hashes for the platforms \
        that you name, and leaves every other provider where it is. Each package is downloaded \
        once for all roots.",
    tags: &[Tag::Lock],
    needs: &[Need::Upgrades],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The constraint allows the locked version 0.9.0, and also 1.0.0, which \
        `../mirror` has.",
    input: fixture!(
        "lock-version-outdated/fires",
        ["args", "main.tf", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The entry moves to 1.0.0.",
    repaired: fixture!(
        "lock-version-outdated/example-repaired",
        ["args", ".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    for entry in &lock.file.entries {
        let Some(upgrade) = lock.upgrades.get(&entry.provider) else {
            continue;
        };
        // `lock-version-mismatch` reports an entry that `init` refuses.
        if !init_accepts(entry, &root.constraint(&entry.provider), &lock.release) {
            continue;
        }

        let newest = match upgrade {
            Ok(new) => format!("{} is allowed", new.version),
            Err(_) => "a newer version may be allowed".to_owned(),
        };
        let message = format!(
            "{} is locked at {}, and {newest}",
            entry.provider.short(),
            entry.version
        );
        let finding = Finding::new(Severity::Warning, &entry.version_span, message)
            .provider(&entry.provider)
            .help("lock the newest version");
        findings.push(advice::offer_upgrade(lock, upgrade, finding));
    }
    findings
}
