//! Reports a state in S3 whose MD5 is not the one that DynamoDB holds for it.
//!
//! A mismatch can mean that a newer state was lost. The digest is therefore changed only if the
//! user selects this rule by its id, or if the mismatch comes from a repair of our own.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, StateEdit};
use crate::model::stored::{DigestCheck, StateFile};
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule};
use crate::state::Content;

pub const RULE: Rule = Rule {
    id: RuleId("s3-digest-mismatch"),
    severity: Severity::Error,
    fix: "if selected by id",
    summary: "DynamoDB's digest is not that of the state in S3",
    explanation: "An S3 backend with a DynamoDB table keeps a digest of each state in that \
        table. The digest is the MD5 checksum of the state's object in S3. Terraform refuses a \
        state that does not match its digest, and says `state data in S3 does not have the \
        expected content`.\n\n\
        This happens when another tool uploads the state, and also when the object is deleted. \
        It can also mean that a newer state was lost. Before you accept the object, look at its \
        date and at its serial, the number that goes up each time the state changes. Until the \
        mismatch is settled, no other fix writes the state.\n\n\
        The fix stores the digest of the object as it is now. If the object is missing or \
        empty, the fix deletes the digest instead. You normally have to ask for this with `fix \
        --select s3-digest-mismatch`. The exception is a mismatch that terraform-doctor itself \
        left on this machine, by writing the object and then failing to write the digest: any \
        run of `fix` finishes that repair.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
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
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(remote) = &file.snapshot.remote else {
        return Vec::new();
    };
    let Some(digests) = file.snapshot.digest_mismatch() else {
        return Vec::new();
    };
    let Some(stored) = digests.stored else {
        return Vec::new();
    };

    let message = match digests.computed {
        Some(computed) => {
            format!("DynamoDB holds the digest {stored}, but the object's is {computed}")
        }
        None if remote.exists => "DynamoDB holds a digest, but the object is empty".to_owned(),
        None => "DynamoDB holds a digest, but the object is missing".to_owned(),
    };
    let mut finding = Finding::new(Severity::Error, &file.path, message)
        .note("Terraform stops with \"state data in S3 does not have the expected content\"");
    if let Some(description) = remote.describe(file.state()) {
        finding = finding.note(description);
    }

    vec![with_next_step(cx, file, &digests, finding)]
}

/// Adds the help, and the fix if the object may be accepted as it is.
fn with_next_step(
    cx: &Context,
    file: &StateFile,
    digests: &DigestCheck,
    finding: Finding,
) -> Finding {
    if matches!(file.content(), Content::Damaged(_) | Content::Other(_)) {
        return finding.help("mend or restore the object first: this one is not a sound state");
    }

    let fix = Fix::state(&file.path, StateEdit::Digest);
    if digests.unfinished {
        return finding
            .help("finish the repair that wrote this object")
            .fix(fix);
    }

    let action = match digests.computed {
        Some(_) => "store the object's digest",
        None => "delete the digest",
    };
    if cx.policy.is_chosen(RULE.id) {
        return finding.help(action).fix(fix);
    }

    finding
        .help(format!(
            "check in the bucket's versions that no newer state was lost, and then {action}"
        ))
        .command(cx.policy.fix_command(&["--select", RULE.id.0]))
}
