//! The examples of the rules that report what the real binary said. Files alone cannot make them fire.

use super::example::{Example, Repair};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "verify-failed",
        problem: "A root has a `set` block in a `helm_release`, and its lock file names version 3 of \
            the helm provider, which takes `set` only as an argument.",
        input: None,
        repair: Repair::BeyondFiles {
            scan: "terraform-doctor scan --verify --verify-details",
        },
        solution: "Write `set = [{ ... }]`, or lock version 2 of the provider.",
        repaired: None,
    },
    Example {
        rule: "verify-incomplete",
        problem: "A root has a variable with no default, and its value is in `prod.tfvars`, which \
            Terraform does not read by itself.",
        input: None,
        repair: Repair::BeyondFiles {
            scan: "terraform-doctor scan --verify=plan",
        },
        solution: "Add `--var-file prod.tfvars` to the command.",
        repaired: None,
    },
    Example {
        rule: "verify-plan-changes",
        problem: "A resource was renamed in the configuration, and the state still has its old name.",
        input: None,
        repair: Repair::BeyondFiles {
            scan: "terraform-doctor scan --verify=plan",
        },
        solution: "Add a `moved` block, so that the plan neither destroys nor creates the object.",
        repaired: None,
    },
];
