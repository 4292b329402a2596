//! Reports what a real plan would create, change, replace or destroy.

use std::collections::BTreeMap;

use crate::model::finding::{AffectedResource, Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::model::verification::{Action, Verification};
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule};
use crate::value::path::FilePath;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("verify-plan-changes"),
    severity: Severity::Warning,
    fix: "no",
    summary: "The real binary's plan is not empty",
    explanation: "With `--verify=plan`, the real Terraform or OpenTofu plans a private copy of each \
        root against a copy of each state, without refreshing. This rule lists the addresses that \
        the plan would create, change, replace or destroy. It never shows a value.\n\n\
        An upgrade should change nothing, so such a plan means that the configuration was never \
        applied, that a variable has another value than usual, or that the new release or provider \
        sees an object differently. `fix --verify=plan` holds the repairs of a root in which \
        anything would be replaced or destroyed.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Verification(check),
};

const EXAMPLE: Example = Example {
    problem: "A resource was renamed in the configuration, and the state still has its old name.",
    input: None,
    repair: Repair::BeyondFiles {
        scan: "terraform-doctor scan --verify=plan",
    },
    solution: "Add a `moved` block, so that the plan neither destroys nor creates the object.",
    repaired: None,
};

fn check(_: &Context, root: &Root, verification: &Verification) -> Vec<Finding> {
    let mut addresses: BTreeMap<(Action, &FilePath), Vec<&str>> = BTreeMap::new();
    for planned in &verification.planned {
        let place = planned.state.as_ref().unwrap_or(&root.dir);
        let listed = addresses.entry((planned.action, place)).or_default();
        listed.push(&planned.address);
    }

    addresses
        .into_iter()
        .map(|((action, place), addresses)| report(verification, action, place, &addresses))
        .collect()
}

fn report(
    verification: &Verification,
    action: Action,
    place: &FilePath,
    addresses: &[&str],
) -> Finding {
    let objects = count(addresses.len(), "object");
    let message = format!("the plan would {} {objects}", action.verb());
    let repairs = if verification.is_rehearsal {
        ", with the planned repairs"
    } else {
        ""
    };

    let mut finding = Finding::new(Severity::Warning, place, message)
        .note(format!(
            "{} planned a copy without refreshing{repairs}",
            verification.binary
        ))
        .help(if action <= Action::Replace {
            "check the root's variables, and read a real plan before you apply, which would destroy these; \
            if one was renamed, add a `moved` block"
        } else {
            "check the root's variables, and read a real plan before you apply"
        });

    finding.resources = addresses
        .iter()
        .map(|&address| AffectedResource {
            loss: None,
            address: address.to_owned(),
            instances: 1,
        })
        .collect();
    finding
}
