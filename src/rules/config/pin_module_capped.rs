//! Reports a reusable module that sets an upper bound on a provider's version.
//!
//! Modules that `init` downloaded are passed over, since the user cannot edit them here.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::root::{ModuleConstraint, Root};
use crate::model::tree::ModuleNode;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("pin-module-capped"),
    severity: Severity::Note,
    fix: "no",
    summary: "A reusable module caps a provider's version",
    explanation: "A cap is an upper bound on a provider's version, as in `< 4.0` or `~> 3.0`. A \
        root module and all the modules that it calls share one version of each provider, so a \
        cap in a reusable module holds back every root module that calls it.\n\n\
        A reusable module should give only the lowest version that it needs, as in `>= 3.0`, \
        and leave the cap to the root module.",
    tags: &[Tag::Advice],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The reusable module `m` keeps every root that calls it on version 3 of the AWS \
        provider.",
    input: fixture!("pin-module-capped/fires", ["main.tf", "m/main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Give only the oldest version that the module works with.",
    repaired: fixture!("pin-module-capped/example-repaired", ["m/main.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for provider in root.needs.keys() {
        for term in root.terms(provider) {
            if term.constraint.is_capped() && !term.node.is_remote && is_reusable(root, term.node) {
                findings.push(report(provider, &term));
            }
        }
    }

    findings
}

/// Whether the module is called by another, or is kept where modules for calling are kept.
fn is_reusable(root: &Root, node: &ModuleNode) -> bool {
    let is_called = !node.path.0.is_empty();
    is_called || root.is_library()
}

fn report(provider: &Provider, term: &ModuleConstraint) -> Finding {
    let message = format!(
        "this module caps {} for every root that calls it",
        provider.short()
    );
    // Without the cap, a root that has no lock file would get the next major version.
    let mut help = "put the cap into each calling root, and then set only a floor here".to_owned();
    if let Some(version) = term.constraint.lowest() {
        help += &format!(", such as \">= {version}\"");
    }

    Finding::new(Severity::Note, term.span, message)
        .provider(provider)
        .help(help)
}
