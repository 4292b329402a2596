//! Reports a provider version that does not exist, or that has no package for a platform that the
//! user named. The version is either the locked one or the one that `init` would pick.

use semver::Version;

use crate::model::coverage::PlatformCoverage;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::{AssessedRelease, Lock};
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::platform::Platform;

pub const RULE: Rule = Rule {
    id: RuleId("lock-platform-unavailable"),
    severity: Severity::Error,
    fix: "no",
    summary: "The locked version was never published for a named platform",
    explanation: "A provider has one package for each platform, such as `linux_amd64`. The \
        locked version has no package for a platform that you named with `--platform`, so \
        `init` cannot install it there. Adding a hash to the lock file cannot help.\n\n\
        Usually the registry has no such package. Many older releases lack `darwin_arm64`, for \
        example. The other cause is a vendored provider, which is one that the root keeps in \
        its own `terraform.d/plugins` folder. Terraform never asks the registry for a vendored \
        provider, so a platform that is not in that folder is not available.\n\n\
        Move to a version that has the platform, or run an `amd64` build of Terraform on that \
        machine.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "Version 0.9.0 of this provider was published for Linux only. `../cache` is a \
        hash cache that holds the registry's list of versions and platforms.",
    input: fixture!(
        "lock-platform-unavailable/example",
        ["args", ".terraform.lock.hcl"]
    ),
    repair: Repair::ByHand(&[
        "terraform init -upgrade",
        "terraform providers lock -platform=linux_amd64 -platform=darwin_arm64",
    ]),
    solution: "Move to a version that was published for both platforms. The `zh` hashes that \
        Terraform also records are left out here.",
    repaired: fixture!(
        "lock-platform-unavailable/example-repaired",
        ["args", ".terraform.lock.hcl"]
    ),
};

const MOVE_EXACTLY: &str = "require exactly that version and run `init -upgrade`, which upgrades every other provider and module too";

fn check(_cx: &Context, lock: &Lock) -> Vec<Finding> {
    let mut findings = Vec::new();
    for release in lock.assessed_releases() {
        if let Some(source) = &release.coverage.absent_from {
            findings.push(report_absent_version(&release, source));
            continue;
        }

        for (platform, status) in &release.coverage.by_platform {
            if let PlatformCoverage::Unavailable { nearest } = status {
                findings.push(report_absent_platform(&release, platform, nearest.as_ref()));
            }
        }
    }
    findings
}

fn report_absent_version(release: &AssessedRelease, source: &str) -> Finding {
    let message = format!(
        "{} {} is not available from {source}",
        release.provider.short(),
        release.version
    );

    Finding::new(Severity::Error, release.location.clone(), message)
        .provider(release.provider)
        .note("`init` cannot install it")
        .help("run `init -upgrade` to lock a version that exists; that upgrades every other provider and module too")
}

fn report_absent_platform(
    release: &AssessedRelease,
    platform: &Platform,
    nearest: Option<&Version>,
) -> Finding {
    let message = format!(
        "{} {} is not available for {platform} from {}",
        release.provider.short(),
        release.version,
        release.coverage.publisher
    );
    let finding = Finding::new(Severity::Error, release.location.clone(), message)
        .provider(release.provider)
        .platform(Some(platform))
        .note("on that platform, `init` cannot install it");

    match nearest {
        Some(version) if version < release.version => finding.help(format!(
            "the nearest version that has that platform is {version}, which is older and may be unable to \
            read the state; to go back to it, {MOVE_EXACTLY}"
        )),
        Some(version) => finding.help(format!(
            "the nearest version that has that platform is {version}; {MOVE_EXACTLY}"
        )),
        None => finding
            .help("no version has that platform; replace the provider, or leave the platform out"),
    }
}
