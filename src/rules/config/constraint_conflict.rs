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
    explanation: "A root and all its modules share one version of each provider. Terraform prints the combined constraint \
        but not who wrote its terms; this rule names them.\n\n\
        Relax the cap in the reusable module. To run two versions side by side, give one of them another type \
        name: put its package in a filesystem mirror as, say, `registry.terraform.io/hashicorp/helm2`, with the \
        program renamed to `terraform-provider-helm2`, require it under that name, and set `provider = helm2` on \
        its resources. Such a renamed provider raises no finding.",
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
