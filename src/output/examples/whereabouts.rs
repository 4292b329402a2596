//! Examples for the rules that ask whether the state in use is the right one.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "state-shared",
        problem: "The folder `search` began as a copy of `billing`, and still has its key.",
        input: fixture!(
            "state-shared/fires",
            ["billing/backend.tf", "search/backend.tf"]
        ),
        repair: Repair::ByHand(&["terraform -chdir=search init -reconfigure"]),
        solution: "Give `search` a key of its own before it is first applied.",
        repaired: fixture!("state-shared/example-repaired", ["search/backend.tf"]),
    },
    Example {
        rule: "state-unpushed",
        problem: "An apply created `terraform_data.queue`, and then could not store the state.",
        input: fixture!("state-unpushed/fires", ["main.tf"], listed: ["errored.tfstate", "terraform.tfstate"]),
        repair: Repair::ByHand(&[
            "terraform-doctor restore --from errored.tfstate",
            "rm errored.tfstate",
        ]),
        solution: "Put the file in the state's place, and then delete it.",
        repaired: fixture!("state-unpushed/example-repaired", [], listed: ["terraform.tfstate"]),
    },
    Example {
        rule: "state-missing",
        problem: "A failed `state pull > terraform.tfstate` has left the state with no bytes. Its backup has an object.",
        input: fixture!("state-missing/fires", ["main.tf"], listed: ["terraform.tfstate", "terraform.tfstate.backup"]),
        repair: Repair::ByHand(&["terraform-doctor restore --from terraform.tfstate.backup"]),
        solution: "Restore the backup.",
        repaired: fixture!("state-missing/example-repaired", [], listed: ["terraform.tfstate"]),
    },
    Example {
        rule: "state-object-shared",
        problem: "Two teams each have a block for the bucket `acme-logs`.",
        input: fixture!("state-object-shared/fires", ["security.tfstate"], listed: ["network.tfstate"]),
        repair: Repair::ByHand(&[]),
        solution: "One of them replaces its block with a `removed` block that has `destroy = false`, and applies.",
        repaired: fixture!("state-object-shared/example-repaired", ["security.tfstate"]),
    },
    Example {
        rule: "state-orphan",
        problem: "The folder of a root was deleted with no `destroy`, and its state is still in the bucket.",
        input: None,
        repair: Repair::BeyondFiles {
            scan: "terraform-doctor scan . s3://my-states/",
        },
        solution: "Bring the folder back from git. If its objects are to go, run `destroy` there.",
        repaired: None,
    },
    Example {
        rule: "remote-state-broken",
        problem: "The other root has renamed its output `subnet` to `subnet_id`.",
        input: fixture!(
            "remote-state-broken/fires",
            ["app/main.tf", "network/terraform.tfstate"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Read the new name.",
        repaired: fixture!("remote-state-broken/example-repaired", ["app/main.tf"]),
    },
    Example {
        rule: "lock-file-misnamed",
        problem: "A download has dropped the first dot of the lock file's name.",
        input: fixture!("lock-file-misnamed/fires", ["main.tf"], listed: ["terraform.lock.hcl"]),
        repair: Repair::ByHand(&["git mv terraform.lock.hcl .terraform.lock.hcl"]),
        solution: "Rename it.",
        repaired: fixture!("lock-file-misnamed/example-repaired", [], listed: [".terraform.lock.hcl"]),
    },
    Example {
        rule: "backend-changed",
        problem: "The key was `app.tfstate` at the last `init`.",
        input: fixture!("backend-changed/fires", ["backend.tf"], listed: [".terraform/terraform.tfstate"]),
        repair: Repair::ByHand(&["terraform init -migrate-state"]),
        solution: "Let `init` copy the state to the new key.",
        repaired: fixture!("backend-changed/example-repaired", [], listed: [".terraform/terraform.tfstate"]),
    },
    Example {
        rule: "backend-checksums",
        problem: "The state is in a store outside AWS, and nothing shows which release has written it.",
        input: fixture!("backend-checksums/fires", ["backend.tf"]),
        repair: Repair::ByHand(&["export AWS_REQUEST_CHECKSUM_CALCULATION=when_required"]),
        solution: "Turn the checksums off if the store refuses them, and require the release once it works.",
        repaired: fixture!("backend-checksums/example-repaired", ["backend.tf"]),
    },
    Example {
        rule: "backend-locking",
        problem: "The backend locks in DynamoDB, which Terraform has deprecated.",
        input: fixture!("backend-locking/example", ["args", "backend.tf"]),
        repair: Repair::Fix,
        solution: "Every run now takes both locks. `--locking lockfile` later removes the table.",
        repaired: fixture!("backend-locking/example-repaired", ["args", "backend.tf"]),
    },
];
