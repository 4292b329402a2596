//! The examples of the rules about lock files.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "lock-invalid",
        problem: "The version and the constraint in this entry were typed by hand, and neither is \
            in the form that Terraform writes.",
        input: fixture!("lock-invalid/example", [".terraform.lock.hcl"]),
        repair: Repair::Fix,
        solution: "Both are written in their normal form, with the same meaning.",
        repaired: fixture!("lock-invalid/example-repaired", [".terraform.lock.hcl"]),
    },
    Example {
        rule: "lock-merge-conflict",
        problem: "Two branches each recorded the hash of their own platform, and Git could not \
            merge them.",
        input: fixture!("lock-merge-conflict/example", [".terraform.lock.hcl"]),
        repair: Repair::Fix,
        solution: "The markers are removed, and both hashes are kept.",
        repaired: fixture!(
            "lock-merge-conflict/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-weak-hashes",
        problem: "This entry has one `h1` hash and no `zh` hash, so the provider installs on one \
            platform only. `../cache` is a hash cache that an earlier run with `--online` filled.",
        input: fixture!("lock-weak-hashes/fires", ["args", ".terraform.lock.hcl"]),
        repair: Repair::Fix,
        solution: "The signed `zh` hash of each platform is added.",
        repaired: fixture!("lock-weak-hashes/example-repaired", [".terraform.lock.hcl"]),
    },
    Example {
        rule: "lock-platform-missing",
        problem: "This lock file was made on a Mac, and has no hash for Linux. `../mirror` is a \
            filesystem mirror that holds the provider for both platforms.",
        input: fixture!(
            "lock-platform-missing/example",
            ["args", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The `h1` hash of the Linux package is added.",
        repaired: fixture!(
            "lock-platform-missing/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-platform-unknown",
        problem: "This entry has two `h1` hashes, and two platforms are named. Nothing in the file \
            says whether the hashes belong to those two.",
        input: fixture!(
            "lock-platform-unknown/fires",
            ["args", ".terraform.lock.hcl"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "The file may well be right, so give the scan something to compare it with: \
            `--online`, or a mirror that holds both packages. Here the mirror confirms both \
            hashes.",
        repaired: fixture!("lock-platform-unknown/example-repaired", ["args"]),
    },
    Example {
        rule: "lock-platform-unavailable",
        problem: "Version 0.9.0 of this provider was published for Linux only. `../cache` is a \
            hash cache that holds the registry's list of versions and platforms.",
        input: fixture!(
            "lock-platform-unavailable/example",
            ["args", ".terraform.lock.hcl"]
        ),
        repair: Repair::ByHand(&[
            "terraform init -upgrade",
            "terraform providers lock -platform=linux_amd64 -platform=darwin_arm64",
        ]),
        solution: "Move to a version that was published for both platforms. The `zh` hashes that \
            Terraform also records are left out here.",
        repaired: fixture!(
            "lock-platform-unavailable/example-repaired",
            ["args", ".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-hash-mismatch",
        problem: "The only hash in this entry is not that of any package in the filesystem mirror \
            `../mirror`.",
        input: fixture!(
            "lock-hash-mismatch/example",
            ["args", ".terraform.lock.hcl"]
        ),
        repair: Repair::ByHand(&["git restore --source=HEAD~1 .terraform.lock.hcl"]),
        solution: "Find out which side changed before you trust either. Here the history shows \
            that the last commit put a wrong hash into the lock file, so the earlier file is \
            restored.",
        repaired: fixture!(
            "lock-hash-mismatch/example-repaired",
            ["args", ".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-version-mismatch",
        problem: "The constraint was raised to `~> 1.0`, but the lock file still holds 0.9.0. \
            `../mirror` has version 1.0.0.",
        input: fixture!(
            "lock-version-mismatch/example",
            ["args", "main.tf", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The entry moves to the newest version that the constraint allows.",
        repaired: fixture!(
            "lock-version-mismatch/example-repaired",
            ["args", ".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-version-outdated",
        problem: "The constraint allows the locked version 0.9.0, and also 1.0.0, which \
            `../mirror` has.",
        input: fixture!(
            "lock-version-outdated/fires",
            ["args", "main.tf", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The entry moves to 1.0.0.",
        repaired: fixture!(
            "lock-version-outdated/example-repaired",
            ["args", ".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-entry-missing",
        problem: "The configuration requires a provider for which the lock file has no entry. \
            `../cache` is a hash cache that an earlier run with `--online` filled.",
        input: fixture!(
            "lock-entry-missing/example",
            ["args", "main.tf", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The newest allowed version is locked, with its hashes.",
        repaired: fixture!(
            "lock-entry-missing/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-entry-unused",
        problem: "The configuration uses only the `null` provider, but the lock file also has an \
            entry for `demo`.",
        input: fixture!(
            "lock-entry-unused/fires",
            ["main.tf", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The unused entry is removed.",
        repaired: fixture!(
            "lock-entry-unused/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-file-missing",
        problem: "This root requires a provider and has no `.terraform.lock.hcl`. `../mirror` is a \
            filesystem mirror that holds the provider for both platforms.",
        input: fixture!("lock-file-missing/fires", ["args", "main.tf"]),
        repair: Repair::Fix,
        solution: "Because the rule is selected by its id, a lock file is created.",
        repaired: fixture!(
            "lock-file-missing/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
    Example {
        rule: "lock-wrong-registry",
        problem: "This root is moving to OpenTofu, and its provider is locked for Terraform's \
            registry.",
        input: fixture!(
            "lock-wrong-registry/example",
            ["args", "main.tf", ".terraform.lock.hcl"]
        ),
        repair: Repair::Fix,
        solution: "The entry moves to OpenTofu's registry and keeps its version. The old hash is \
            dropped. With `--online`, the new hashes would be recorded too.",
        repaired: fixture!(
            "lock-wrong-registry/example-repaired",
            [".terraform.lock.hcl"]
        ),
    },
];
