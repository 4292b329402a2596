//! Reports a root on which the real binary reached no verdict, through no fault of the root.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::model::verification::Verification;
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("verify-incomplete"),
    severity: Severity::Warning,
    fix: "no",
    summary: "The real binary could not finish, so the root is not verified",
    explanation: "With `--verify`, the real Terraform or OpenTofu runs on a private copy of each \
        root. It may fail for want of a network, of credentials or of a variable, or be stopped at \
        the time limit. That says nothing about the root, which keeps the verdict of the other \
        rules and is called \"not verified\". So is a Terragrunt unit whose module cannot be put \
        together, and under `--verify=plan` a root whose state was not read.\n\n\
        `fix --verify` holds the repairs of such a root. To fail a CI job on it, make this rule an \
        error in the settings file.",
    tags: &[Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::Verification(check),
};

const EXAMPLE: Example = Example {
    problem: "A root has a variable with no default, and its value is in `prod.tfvars`, which \
        Terraform does not read by itself.",
    input: None,
    repair: Repair::BeyondFiles {
        scan: "terraform-doctor scan --verify=plan",
    },
    solution: "Add `--var-file prod.tfvars` to the command.",
    repaired: None,
};

fn check(_: &Context, root: &Root, verification: &Verification) -> Vec<Finding> {
    let Some(obstacle) = &verification.obstacle else {
        return Vec::new();
    };

    let outcome = match verification.passed {
        Some(_) => "validated but not planned",
        None => "not verified",
    };
    let message = format!("the root is {outcome}, because {}", obstacle.cause);

    let mut finding = Finding::new(Severity::Warning, &root.dir, message).help(obstacle.next_step);
    finding.notes.extend(obstacle.detail.clone());
    vec![finding]
}
