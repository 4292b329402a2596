//! Examples for the rules about providers' schemas and versions.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "provider-schema",
        problem: "The root uses helm 3, which takes `set` as a list of objects.",
        input: fixture!("provider-schema/fires", ["args", "versions.tf", "main.tf"]),
        repair: Repair::Fix,
        solution: "The block becomes an argument with the same values.",
        repaired: fixture!("provider-schema/example-repaired", ["args", "main.tf"]),
    },
    Example {
        rule: "state-schema",
        problem: "Someone applied the root with helm 3, which stored the release with schema version 2. The root is \
            still pinned to helm 2.",
        input: fixture!("state-schema/fires", ["args", "versions.tf"], listed: ["terraform.tfstate"]),
        repair: Repair::ByHand(&[]),
        solution: "Use the version that wrote the state.",
        repaired: fixture!("state-schema/example-repaired", ["args", "versions.tf"]),
    },
    Example {
        rule: "provider-upgrade",
        problem: "The root is pinned to helm 2.17.0, and has a block that helm 3 refuses.",
        input: fixture!(
            "provider-upgrade/example",
            ["args", "versions.tf", "main.tf"]
        ),
        repair: Repair::Fix,
        solution: "The pin and the block change together.",
        repaired: fixture!(
            "provider-upgrade/example-repaired",
            ["args", "versions.tf", "main.tf"]
        ),
    },
    Example {
        rule: "schema-not-read",
        problem: "The root is pinned to helm 2.9.0, and the cache has only the schemas of 2.17.0 and 3.1.2.",
        input: fixture!("schema-not-read/fires", ["args", "versions.tf"]),
        repair: Repair::ByHand(&[]),
        solution: "Fill the cache with `--schemas --online`, or, as here, use a version that it has.",
        repaired: fixture!("schema-not-read/example-repaired", ["args", "versions.tf"]),
    },
];
