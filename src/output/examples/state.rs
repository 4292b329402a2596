//! The examples of the rules about states.

use super::example::{Example, Repair, fixture};

pub const EXAMPLES: &[Example] = &[
    Example {
        rule: "repair-unfinished",
        problem: "A CI runner was shut down while `fix` was taking a root off the template provider. \
            `data.tf` has been rewritten, and `main.tf` still reads the data source that was in it.",
        input: None,
        repair: Repair::WrittenOut {
            scan: "terraform-doctor scan",
            fix: "terraform-doctor fix",
        },
        solution: "`fix` writes `main.tf` and the state as the first run would have.",
        repaired: None,
    },
    Example {
        rule: "state-legacy-provider",
        problem: "Terraform 0.12.31 wrote this state, so it names the provider by its type alone.",
        input: fixture!("state-legacy-provider/example", ["terraform.tfstate"]),
        repair: Repair::Fix,
        solution: "The provider gets its full address, `serial` goes up by one, and \
            `terraform_version` is raised to 0.13.0.",
        repaired: fixture!(
            "state-legacy-provider/example-repaired",
            ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-invalid-provider",
        problem: "Someone edited this state and wrote a bare source address in `provider`. \
            Terraform cannot parse that, and would skip the entry.",
        input: fixture!("state-invalid-provider/example", ["terraform.tfstate"]),
        repair: Repair::Fix,
        solution: "The address is put into the form that Terraform reads, and `serial` goes up by \
            one.",
        repaired: fixture!(
            "state-invalid-provider/example-repaired",
            ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-provider-mismatch",
        problem: "The configuration has moved to `integrations/github`, but the state still says \
            `hashicorp/github`.",
        input: fixture!(
            "state-provider-mismatch/example",
            ["main.tf", "terraform.tfstate"]
        ),
        repair: Repair::Fix,
        solution: "Because the rule is selected by its id, the entry moves to the source that the \
            configuration gives.",
        repaired: fixture!(
            "state-provider-mismatch/example-repaired",
            ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-provider-config-missing",
        problem: "`aws_vpc.europe` was deleted from the configuration together with its provider \
            block, which had the alias `eu`. The VPC is still in the state.",
        input: fixture!(
            "state-provider-config-missing/example",
            ["main.tf", "terraform.tfstate"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Put the provider block back. You can remove it again after an `apply` has \
            destroyed the VPC.",
        repaired: fixture!(
            "state-provider-config-missing/example-repaired",
            ["main.tf"]
        ),
    },
    Example {
        rule: "state-only-provider",
        problem: "The configuration no longer uses the `template` provider, but an entry with no \
            instances still names it.",
        input: fixture!(
            "state-only-provider/example",
            ["args", "main.tf", "terraform.tfstate"]
        ),
        repair: Repair::Fix,
        solution: "The empty entry is dropped, and `serial` goes up by one.",
        repaired: fixture!(
            "state-only-provider/example-repaired",
            ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-old-format",
        problem: "Terraform 0.11.14 wrote this state in format 3.",
        input: fixture!("state-old-format/example", ["terraform.tfstate"]),
        repair: Repair::Fix,
        solution: "The state gets format 4, a source address and nested attributes.",
        repaired: fixture!("state-old-format/example-repaired", ["terraform.tfstate"]),
    },
    Example {
        rule: "state-flat-attributes",
        problem: "`state replace-provider` converted this state from format 3, and left its \
            attributes flat.",
        input: fixture!(
            "state-flat-attributes/fires",
            ["main.tf", "terraform.tfstate"]
        ),
        repair: Repair::Fix,
        solution: "`attributes` takes the place of `attributes_flat`.",
        repaired: fixture!(
            "state-flat-attributes/example-repaired",
            ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-encoding",
        problem: "This state was saved as UTF-16, as `>` does in Windows PowerShell 5. It looks \
            normal in an editor, but it starts with the bytes `FF FE`.",
        input: fixture!(
            "state-encoding/fires",
            [],
            listed: ["terraform.tfstate"]
        ),
        repair: Repair::Fix,
        solution: "The file is saved again as UTF-8, with no byte order mark.",
        repaired: fixture!("state-encoding/example-repaired", ["terraform.tfstate"]),
    },
    Example {
        rule: "state-damaged",
        problem: "A download failed, and the error page from S3 was saved in the place of the \
            state.",
        input: fixture!("state-damaged/example", ["terraform.tfstate"]),
        repair: Repair::ByHand(&[
            "aws s3 cp s3://my-states/prod/terraform.tfstate terraform.tfstate",
        ]),
        solution: "Download the state again, with credentials that may read it.",
        repaired: fixture!("state-damaged/example-repaired", ["terraform.tfstate"]),
    },
    Example {
        rule: "state-encrypted",
        problem: "OpenTofu encrypted this state, so its resources cannot be seen.",
        input: fixture!("state-encrypted/example", ["terraform.tfstate"]),
        repair: Repair::ByHand(&["tofu state pull > decrypted.json"]),
        solution: "The state itself needs no change. Let OpenTofu decrypt it and scan the copy. \
            Delete the copy afterwards, since it holds your secrets in plain text.",
        repaired: fixture!(
            "state-encrypted/example-repaired",
            ["args", "decrypted.json"]
        ),
    },
    Example {
        rule: "state-too-new",
        problem: "Terraform 0.13.7 wrote this state, and the target is the older 0.13.5.",
        input: fixture!("state-too-new/example", ["args", "terraform.tfstate"]),
        repair: Repair::ByHand(&[]),
        solution: "Leave the state as it is, and choose a release that is at least as new as the \
            one that wrote it.",
        repaired: fixture!("state-too-new/example-repaired", ["args"]),
    },
    Example {
        rule: "state-locked",
        problem: "A `terraform apply` is running and holds the lock on `terraform.tfstate`. It has \
            described itself in a file beside the state. That file alone, without the running \
            process, is no lock.",
        input: fixture!(
            "state-locked/fires",
            [".terraform.tfstate.lock.info"],
            listed: ["terraform.tfstate"]
        ),
        repair: Repair::ByHand(&[]),
        solution: "Wait for the run to end. Terraform then releases the lock and deletes its \
            description, which leaves only the state.",
        repaired: fixture!(
            "state-locked/example-repaired",
            [],
            listed: ["terraform.tfstate"]
        ),
    },
    Example {
        rule: "state-not-read",
        problem: "This root keeps its state in Google Cloud Storage, which terraform-doctor does \
            not read.",
        input: fixture!("state-not-read/example", ["main.tf"]),
        repair: Repair::ByHand(&[
            "gcloud storage cp gs://my-states/prod/default.tfstate state.json",
        ]),
        solution: "Download the state, and scan it together with its configuration.",
        repaired: fixture!(
            "state-not-read/example-repaired",
            ["args"],
            listed: ["state.json"]
        ),
    },
    Example {
        rule: "s3-digest-mismatch",
        problem: "Someone uploaded an edited state with `aws s3 cp`, so DynamoDB still holds the \
            MD5 of the previous object.",
        input: None,
        repair: Repair::WrittenOut {
            scan: "terraform-doctor scan s3://my-states/prod.tfstate --dynamodb-table locks \
                --select s3-digest-mismatch",
            fix: "terraform-doctor fix s3://my-states/prod.tfstate --dynamodb-table locks \
                --select s3-digest-mismatch",
        },
        solution: "The digest of the present object is stored in DynamoDB, and the object is not \
            changed. Check first, in the bucket's versions, that no newer state was lost.",
        repaired: None,
    },
];
