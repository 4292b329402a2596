//! The examples of the rules about vendored and installed providers.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "plugin-not-executable",
        problem: "This root keeps its provider in the repository, and the program has mode 644.",
        input: fixture!(
            "plugin-not-executable/example",
            ["main.tf"],
            listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
        ),
        repair: Repair::Fix,
        solution: "The program gets mode 755, and its content stays the same.",
        repaired: fixture!(
            "plugin-not-executable/example-repaired",
            [],
            listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
        ),
    },
    Example {
        rule: "plugin-layout",
        problem: "This root keeps its provider in the repository, in the folder where Terraform \
            0.12 looked for it.",
        input: fixture!(
            "plugin-layout/example",
            ["main.tf"],
            listed: ["terraform.d/plugins/linux_amd64/terraform-provider-demo_v1.0.0"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Move the program into a folder that is named after its address, version and \
            platform.",
        repaired: fixture!(
            "plugin-layout/example-repaired",
            [],
            listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo_v1.0.0"]
        ),
    },
    Example {
        rule: "plugin-not-installed",
        problem: "This root has a `.terraform` folder, but the provider that its lock file names \
            is not in it.",
        input: fixture!(
            "plugin-not-installed/fires",
            ["main.tf", ".terraform.lock.hcl"],
            listed: [".terraform/environment"]
        ),
        repair: Repair::ByHand(&["terraform init"]),
        solution: "Initialise the root again, which installs the provider.",
        repaired: fixture!(
            "plugin-not-installed/example-repaired",
            [],
            listed: [".terraform/providers/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
        ),
    },
];
