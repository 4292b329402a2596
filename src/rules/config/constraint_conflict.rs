//! Reports a provider on whose version a root's modules cannot agree.
//!
//! A finding names only the constraints that take part in the conflict.

use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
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
        Usually a reusable module has set an upper bound on the version. Relax that bound.\n\n\
        If you need two versions side by side, give one of them another type name. Put its \
        package in a filesystem mirror, which is a local folder from which `init` installs \
        providers, under an address such as `registry.terraform.io/hashicorp/helm2`. Rename the \
        program in the package to `terraform-provider-helm2`. Then require the provider under \
        that name, and set `provider = helm2` on its resources. A provider that was renamed in \
        this way raises no finding.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    root.needs
        .keys()
        .filter_map(|provider| check_provider(root, provider))
        .collect()
}

fn check_provider(root: &Root, provider: &Provider) -> Option<Finding> {
    let terms = root.terms(provider);
    let conflicting = clash(Dialect::Provider, terms, |term| term.constraint)?;

    let finding = advice::report_conflict(&provider.short(), &conflicting)?
        .provider(provider)
        .note("`init` stops with \"Failed to query available provider packages\"")
        .help("relax one of them; a reusable module should set only a floor");
    Some(finding)
}
