use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, StateEdit};
use crate::model::stored::StateFile;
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
    let (Some(remote), Some(digests)) = (&file.snapshot.remote, file.snapshot.digest_mismatch())
    else {
        return Vec::new();
    };
    let Some(stored) = digests.stored else {
        return Vec::new();
    };
    let (message, action) = match digests.computed {
        Some(computed) => (
            format!("DynamoDB holds the digest {stored}, but the object's is {computed}"),
            "store the object's digest",
        ),
        None => (
            format!(
                "DynamoDB holds a digest, but the object is {}",
                if remote.exists { "empty" } else { "missing" }
            ),
            "delete the digest",
        ),
    };
    let mut finding = Finding::new(Severity::Error, &file.path, message)
        .note("Terraform stops with \"state data in S3 does not have the expected content\"");
    finding.notes.extend(remote.describe(file.state()));
    let fix = Fix::state(&file.path, StateEdit::Digest);
    vec![
        if matches!(file.content(), Content::Damaged(_) | Content::Other(_)) {
            finding.help(
                "restore an earlier version of the object first: this one is not a sound state",
            )
        } else if digests.unfinished {
            finding
                .help("finish the repair that wrote this object")
                .fix(fix)
        } else if cx.policy.is_chosen(RULE.id) {
            finding.help(action).fix(fix)
        } else {
            let help = format!(
                "check in the bucket's versions that no newer state was lost, and then {action}"
            );
            finding
                .help(help)
                .command(cx.policy.fix_command(&["--select", RULE.id.0]))
        },
    ]
}
