//! The examples of the rules about configuration.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "module-not-read",
        problem: "This root calls a module from a registry, and the module has not been installed.",
        input: fixture!("module-not-read/example", ["main.tf"]),
        repair: Repair::ByHand(&["terraform get"]),
        solution: "Install the modules, which needs no backend credentials. The scan then finds \
            them in `.terraform`.",
        repaired: fixture!(
            "module-not-read/example-repaired",
            [],
            listed: [".terraform/modules/modules.json", ".terraform/modules/vpc/main.tf"]
        ),
    },
    Example {
        rule: "constraint-invalid",
        problem: "This constraint uses the `^` operator of npm and Cargo, which Terraform does not \
            have.",
        input: fixture!("constraint-invalid/fires", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Write `~> 1.2`, which allows 1.2 and every later 1.x.",
        repaired: fixture!("constraint-invalid/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "constraint-conflict",
        problem: "The root needs version 2 of the `helm` provider, and the module that it calls \
            allows only version 1.",
        input: fixture!(
            "constraint-conflict/example",
            ["main.tf", "ingress/main.tf"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Check that the module works with version 2, and then remove its cap.",
        repaired: fixture!("constraint-conflict/example-repaired", ["ingress/main.tf"]),
    },
    Example {
        rule: "required-version",
        problem: "This root allows only Terraform 0.14, and the target is 1.9.",
        input: fixture!("required-version/example", ["args", "main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Allow the release that you are moving to.",
        repaired: fixture!("required-version/example-repaired", ["args", "main.tf"]),
    },
    Example {
        rule: "version-drift",
        problem: "The version file gives developers Terraform 1.9.8, while the pipeline runs \
            1.5.7.",
        input: fixture!(
            "version-drift/example",
            ["main.tf", ".terraform-version", ".gitlab-ci.yml"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Use one release everywhere.",
        repaired: fixture!("version-drift/example-repaired", [".gitlab-ci.yml"]),
    },
    Example {
        rule: "provider-source-missing",
        problem: "This module gives no source for its provider, so Terraform looks for \
            `hashicorp/openstack`, which does not exist.",
        input: fixture!("provider-source-missing/example", ["main.tf"]),
        repair: Repair::Fix,
        solution: "The module gets a `required_providers` entry with the provider's real address.",
        repaired: fixture!("provider-source-missing/example-repaired", ["versions.tf"]),
    },
    Example {
        rule: "provider-duplicate-type",
        problem: "The root uses `integrations/github`. Its module gives no source, and so uses \
            `hashicorp/github`.",
        input: fixture!(
            "provider-duplicate-type/example",
            ["main.tf", "teams/main.tf"]
        ),
        repair: Repair::Fix,
        solution: "Because the rule is selected by its id, the module gets the root's source.",
        repaired: fixture!(
            "provider-duplicate-type/example-repaired",
            ["teams/versions.tf"]
        ),
    },
    Example {
        rule: "provider-archived",
        problem: "This data source belongs to the archived provider `hashicorp/template`.",
        input: fixture!("provider-archived/example", ["args", "main.tf", "motd.tpl"]),
        repair: Repair::Fix,
        solution: "A local value calls the built-in function `templatefile()`, which needs no provider.",
        repaired: fixture!("provider-archived/example-repaired", ["args", "main.tf"]),
    },
    Example {
        rule: "pin-root-unbounded",
        problem: "This root allows every future major version of the AWS provider.",
        input: fixture!("pin-root-unbounded/fires", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Allow only the major version that you have tested.",
        repaired: fixture!("pin-root-unbounded/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "pin-module-capped",
        problem: "The reusable module `m` keeps every root that calls it on version 3 of the AWS \
            provider.",
        input: fixture!("pin-module-capped/fires", ["main.tf", "m/main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Give only the oldest version that the module works with.",
        repaired: fixture!("pin-module-capped/example-repaired", ["m/main.tf"]),
    },
    Example {
        rule: "removed-provisioner",
        problem: "This resource uses the `salt-masterless` provisioner. Its `connection` block is \
            left out here.",
        input: fixture!("removed-provisioner/example", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Copy the files and run the tool with the provisioners that remain. Salt must \
            already be installed on the machine.",
        repaired: fixture!("removed-provisioner/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "removed-syntax",
        problem: "This module has a quoted type constraint, and calls `list()` and `map()`.",
        input: fixture!("removed-syntax/example", ["main.tf"]),
        repair: Repair::Fix,
        solution: "Each is replaced by its present form.",
        repaired: fixture!("removed-syntax/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "removed-backend",
        problem: "This backend gives `role_arn` as an argument of its own, which Terraform 1.10 \
            removed.",
        input: fixture!("removed-backend/example", ["main.tf"]),
        repair: Repair::Fix,
        solution: "The role moves into `assume_role`.",
        repaired: fixture!("removed-backend/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "cloudinit-double-encoding",
        problem: "`rendered` is already base64, and this launch template encodes it a second time.",
        input: fixture!("cloudinit-double-encoding/example", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Remove the call to `base64encode()`.",
        repaired: fixture!("cloudinit-double-encoding/example-repaired", ["main.tf"]),
    },
    Example {
        rule: "config-unreadable",
        problem: "The list in this file is never closed.",
        input: fixture!("config-unreadable/example", ["main.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Add the missing bracket.",
        repaired: fixture!("config-unreadable/example-repaired", ["main.tf"]),
    },
];
