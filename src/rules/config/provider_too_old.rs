//! Reports a provider that is held to versions which only Terraform 0.11 can start.

use crate::known::protocols;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::pinned::PinnedVersion;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("provider-too-old"),
    severity: Severity::Error,
    fix: "no",
    summary: "A provider is pinned to a version that the target cannot start",
    explanation: "Terraform talks to a provider through the plugin protocol. Terraform 0.12 \
        moved to version 5 of that protocol, and cannot start a provider that speaks only version \
        4, such as aws 1.60.0. Neither can any later release.\n\n\
        terraform-doctor knows the first usable version of the common providers that HashiCorp \
        publishes. It reports one if the lock file holds an older version, or if a version \
        constraint allows no newer one.\n\n\
        Upgrade the provider while you are still on 0.11. The first versions with protocol 5 also \
        speak version 4, so they work on both sides of the upgrade.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root pins the last 1.x version of the AWS provider.",
    input: fixture!("provider-too-old/fires", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Move to a version that both Terraform 0.11 and later releases can start.",
    repaired: fixture!("provider-too-old/example-repaired", ["main.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    root.needs
        .keys()
        .filter_map(|provider| check_provider(root, provider))
        .collect()
}

fn check_provider(root: &Root, provider: &Provider) -> Option<Finding> {
    let first = protocols::first_usable_version(provider)?;
    let pinned = PinnedVersion::in_root(root, provider);
    if pinned.allows_any_from(&first) {
        return None;
    }

    // Other rules report constraints that contradict each other, or the lock file.
    let terms = root.terms(provider);
    let cap = terms
        .iter()
        .find(|term| term.constraint.lowest_from(&first).is_none());
    let span = match (cap, &pinned) {
        (Some(term), _) => term.span,
        (None, PinnedVersion::Locked(version)) if root.constraint(provider).allows(version) => {
            &root.lock_entry(provider)?.header
        }
        (None, _) => return None,
    };

    let name = provider.short();
    let message =
        format!("{name} is held below {first}, and those versions run only on Terraform 0.11");
    let finding = Finding::new(Severity::Error, span, message)
        .provider(provider)
        .note("they speak only version 4 of the plugin protocol, so `init` or `plan` refuses them")
        .help(format!("upgrade {name} to {first} or later first"));
    Some(finding)
}
