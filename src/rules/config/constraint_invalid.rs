//! Reports version constraints and provider sources that Terraform refuses.
//!
//! They were parsed when their file was read. This rule reports the reasons that were kept then.

use crate::config::module::Module;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("constraint-invalid"),
    severity: Severity::Error,
    fix: "no",
    summary: "Terraform refuses a version constraint or provider source",
    explanation: "A version constraint, such as `>= 1.2.0, < 2.0.0`, is a list of terms with \
        commas between them. Each term is a version, either alone or after one of the operators \
        `=`, `!=`, `>`, `>=`, `<`, `<=` and `~>`. Terraform does not have the `^`, `~`, `*`, \
        `x` and `||` that other tools allow.\n\n\
        A provider's version may not start with `v`. From Terraform 1.3 on, `required_version` \
        may not name a prerelease, which is a version with a suffix such as `-beta1`.\n\n\
        A provider's `source` must have the form `NAMESPACE/TYPE` or `HOST/NAMESPACE/TYPE`.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Module(check),
};

const EXAMPLE: Example = Example {
    problem: "This constraint uses the `^` operator of npm and Cargo, which Terraform does not \
        have.",
    input: fixture!("constraint-invalid/fires", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Write `~> 1.2`, which allows 1.2 and every later 1.x.",
    repaired: fixture!("constraint-invalid/example-repaired", ["main.tf"]),
};

fn check(_: &Context, module: &Module, release: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    let providers = module.providers.values();

    let provider_constraints = providers.clone().flat_map(|local| local.constraints());
    for written in provider_constraints.chain(module.core_constraints(release)) {
        if let Err(reason) = &written.value {
            findings.push(report_constraint(&written.span, reason));
        }
    }

    // From 1.3 on, `required_version` may not name a prerelease.
    if release.is_from(release.tool, 1, 3) {
        for written in module.core_constraints(release) {
            if let Ok(constraint) = &written.value
                && constraint.names_prerelease()
            {
                findings.push(report_prerelease(&written.span));
            }
        }
    }

    let sources = providers.filter_map(|local| local.requirement.as_ref()?.source.as_ref());
    for source in sources {
        if let Err(reason) = &source.value {
            findings.push(report_source(&source.span, reason));
        }
    }

    findings
}

fn report_constraint(span: &Span, reason: &str) -> Finding {
    let message = format!("invalid version constraint: {reason}");

    Finding::new(Severity::Error, safe_location(span), message)
        .note("`init` stops with \"Invalid version constraint\"")
        .help("write terms such as \"~> 1.2\" or \">= 1.2.0, < 2.0.0\"")
}

fn report_prerelease(span: &Span) -> Finding {
    let message = "invalid version constraint: it names a prerelease";

    Finding::new(Severity::Error, safe_location(span), message)
        .note("`init` stops with \"Invalid required_version constraint\"")
        .help("leave the suffix out; a prerelease matches as its release")
}

fn report_source(span: &Span, reason: &str) -> Finding {
    let message = format!("invalid provider source: {reason}");

    Finding::new(Severity::Error, safe_location(span), message)
        .note("`init` refuses the module")
        .help("write \"NAMESPACE/TYPE\" or \"HOST/NAMESPACE/TYPE\"")
}

/// The location of an invalid value. A URL that was written in its place may hold a token, so a
/// value that looks like one with a user or a query is not shown.
fn safe_location(span: &Span) -> Location {
    if span.text().contains(['@', '?']) {
        Location::unquoted(span)
    } else {
        Location::from(span)
    }
}
