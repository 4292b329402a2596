//! Reports a state in S3 whose MD5 is not the one that DynamoDB holds for it.
//!
//! A mismatch can mean that a newer state was lost. The digest is therefore changed only if the
//! user selects this rule by its id, or if the mismatch comes from a repair of our own.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, StateEdit};
use crate::model::stored::{DigestCheck, StateFile};
use crate::rules::{Check, Context, Rule};
use crate::state::Content;

pub const RULE: Rule = Rule {
    id: RuleId("s3-digest-mismatch"),
    severity: Severity::Error,
    fix: "if selected by id",
    summary: "DynamoDB's digest is not that of the state in S3",
    explanation: "Terraform keeps the MD5 of each S3 state in its DynamoDB table and refuses a state that does not match: \
        `state data in S3 does not have the expected content`. An upload by another tool causes this, and so does \
        a deleted object. It can also mean that a newer state was lost, so look at the serial and the date before \
        you accept the object. No other fix writes the state meanwhile.\n\n\
        The fix stores the object's digest, or deletes the digest of an object that is missing or empty. If \
        terraform-doctor on this machine wrote the object and then failed to write the digest, any `fix` finishes \
        that.",
    needs: &[],
    check: Check::State(check),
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
        return finding
            .help("restore an earlier version of the object first: this one is not a sound state");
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
