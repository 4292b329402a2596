//! The examples of the rules about what a release accepts.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "unsupported-feature",
        problem: "This root calls `strcontains()`, and is checked against Terraform 1.3.",
        input: fixture!("unsupported-feature/example", ["args", "main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Move to Terraform 1.5, or use a function that 1.3 has.",
        repaired: fixture!("unsupported-feature/example-repaired", ["args", "main.tf"]),
    },
    Example {
        rule: "module-call-invalid",
        problem: "This call names a folder without `./`, as Terraform 0.11 allowed.",
        input: fixture!(
            "module-call-invalid/example",
            ["main.tf", "network/main.tf"]
        ),
        repair: Repair::Fix,
        solution: "`fix` makes the source a local path.",
        repaired: fixture!("module-call-invalid/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "sensitive-exposed",
        problem: "This root outputs a password. Terraform 0.14 printed it, and later releases \
            refuse to.",
        input: fixture!("sensitive-exposed/example", ["main.tf"]),
        repair: Repair::Fix,
        solution: "`fix` marks the output.",
        repaired: fixture!("sensitive-exposed/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "backend-invalid",
        problem: "This backend has `assume_role` as a block, which is how the AWS provider takes \
            it.",
        input: fixture!("backend-invalid/example", ["main.tf"]),
        repair: Repair::Fix,
        solution: "`fix` makes it an object.",
        repaired: fixture!("backend-invalid/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "removed-block-destroys",
        problem: "OpenTofu runs this root, and is to forget a database. The root is checked \
            against Terraform.",
        input: fixture!(
            "removed-block-destroys/fires",
            ["args", ".opentofu-version", "main.tf"]
        ),
        repair: Repair::Fix,
        solution: "`fix` makes the block say that the database is to stay.",
        repaired: fixture!(
            "removed-block-destroys/example-repaired",
            ["args", "main.tf"]
        ),
    },
    Example {
        rule: "provider-too-old",
        problem: "This root pins the last 1.x version of the AWS provider.",
        input: fixture!("provider-too-old/fires", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Move to a version that both Terraform 0.11 and later releases can start.",
        repaired: fixture!("provider-too-old/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "pipeline-command",
        problem: "This job gives `plan` a folder, as releases before 0.15 allowed.",
        input: fixture!("pipeline-command/example", [".github/workflows/plan.yml"]),
        repair: Repair::ByHand(&[]),
        solution: "Name the folder with `-chdir`.",
        repaired: fixture!(
            "pipeline-command/example-repaired",
            [".github/workflows/plan.yml"]
        ),
    },
];
