//! Reports a provider on whose version a root's modules cannot agree.
//!
//! A finding names only the constraints that take part in the conflict.

use super::advice;
use crate::model::destination::RegistryAnswer;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::pinned::PinnedVersion;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, quotes};
use crate::value::addr::Provider;
use crate::value::constraint::{Dialect, clash};

pub const RULE: Rule = Rule {
    id: RuleId("constraint-conflict"),
    severity: Severity::Error,
    fix: "no",
    summary: "No version of a provider satisfies all of a root's modules",
    explanation: "A root module and all the modules that it calls share one version of each \
        provider. That version must satisfy the version constraint of every one of them, and \
        here no version does. Terraform prints the combined constraint, but does not say which \
        module wrote each part of it. This rule names the modules.\n\n\
        With `--online`, the rule also reports a provider that has no lock entry, and of which no \
        published version meets the constraints.\n\n\
        Usually a reusable module has set an upper bound on the version. Relax that bound.\n\n\
        If you need two versions side by side, give one of them another type name. Put its \
        package in a filesystem mirror, which is a local folder from which `init` installs \
        providers, under an address such as `registry.terraform.io/hashicorp/helm2`. Rename the \
        program in the package to `terraform-provider-helm2`. Then require the provider under \
        that name, and set `provider = helm2` on its resources. A provider that was renamed in \
        this way raises no finding.",
    tags: &[],
    needs: &[Need::PublishedVersions],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The root needs version 2 of the `helm` provider, and the module that it calls \
        allows only version 1.",
    input: fixture!(
        "constraint-conflict/example",
        ["main.tf", "ingress/main.tf"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Check that the module works with version 2, and then remove its cap.",
    repaired: fixture!("constraint-conflict/example-repaired", ["ingress/main.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    root.needs
        .keys()
        .filter_map(|provider| {
            check_provider(root, provider).or_else(|| check_published(root, provider))
        })
        .collect()
}

fn check_provider(root: &Root, provider: &Provider) -> Option<Finding> {
    let terms = root.terms(provider);
    let conflicting = clash(Dialect::Provider, terms, |term| term.constraint)?;

    let finding = advice::report_conflict(&provider.short(), &conflicting)?
        .provider(provider)
        .note(quotes::no_matching_version(root.release.tool))
        .help("relax one of them; a reusable module should set only a floor");
    Some(finding)
}

fn check_published(root: &Root, provider: &Provider) -> Option<Finding> {
    let offered = root
        .offered
        .get(provider)
        .filter(|offered| offered.registry == RegistryAnswer::Listed)?;
    let PinnedVersion::Allowed(allowed) = PinnedVersion::in_root(root, provider) else {
        return None;
    };
    let newest = offered
        .versions
        .iter()
        .rfind(|version| version.pre.is_empty())?;
    if offered
        .versions
        .iter()
        .any(|version| allowed.allows(version))
    {
        return None;
    }

    let subject = format!("{} that {} publishes", provider.short(), provider.host());
    let finding = advice::report_conflict(&subject, &root.terms(provider))?
        .provider(provider)
        .note(quotes::no_matching_version(root.release.tool))
        .help(format!(
            "allow a version that exists; the newest is {newest}"
        ));
    Some(finding)
}
