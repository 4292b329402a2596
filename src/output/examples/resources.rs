//! Examples for the rules about resources: what a plan destroys, and the names and blocks that it refuses.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "state-would-destroy",
        problem: "The block `terraform_data.db` was renamed to `database`. The state still has the object under its \
            old address, with the same `input`.",
        input: fixture!(
            "state-would-destroy/example",
            ["main.tf", "terraform.tfstate"]
        ),
        repair: Repair::Fix,
        solution: "A `moved` block takes the object to its new address, and the plan destroys nothing.",
        repaired: fixture!("state-would-destroy/example-repaired", ["moved.tf"]),
    },
    Example {
        rule: "state-destroy-prevented",
        problem: "The state has two disks, and `count` went down to 1.",
        input: fixture!("state-destroy-prevented/fires", ["main.tf"], listed: ["terraform.tfstate"]),
        repair: Repair::ByHand(&[]),
        solution: "Restore the count. If the second disk is to go, turn `prevent_destroy` off for one apply instead.",
        repaired: fixture!("state-destroy-prevented/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "duplicate-declaration",
        problem: "The variable was copied to `variables.tf`, and is still in `main.tf`.",
        input: fixture!("duplicate-declaration/fires", ["main.tf", "variables.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Delete one of the two.",
        repaired: fixture!("duplicate-declaration/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "reference-undeclared",
        problem: "The name of the variable is misspelt.",
        input: fixture!("reference-undeclared/example", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Correct the name.",
        repaired: fixture!("reference-undeclared/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "refactoring-invalid",
        problem: "The block was copied under its new name, and the old one is still there.",
        input: fixture!("refactoring-invalid/example", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Delete the old block.",
        repaired: fixture!("refactoring-invalid/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "rename-without-moved",
        problem: "A pull request renames `aws_db_instance.db` to `aws_db_instance.database`, and changes nothing else.",
        input: None,
        repair: Repair::BeyondFiles {
            scan: "terraform-doctor scan --changed-since origin/main",
        },
        solution: "Paste the `moved` block that the finding shows into the same module.",
        repaired: None,
    },
];
