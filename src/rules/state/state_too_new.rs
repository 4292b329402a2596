//! Reports a state that Terraform 0.13 refuses because a newer release wrote it.
//!
//! No later release makes that check, so the rule is silent for every other target.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("state-too-new"),
    severity: Severity::Error,
    fix: "no",
    summary: "The target refuses a state that a newer release wrote",
    explanation: "The `terraform_version` field of a state records the release that last wrote \
        it. Terraform 0.13 refuses a state that was written by a release newer than itself, \
        even if that is only a later patch release. From 0.14 on the field is not checked, so \
        this rule applies only if the target (the release that you check against) is 0.13.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(writer) = file.writer() else {
        return Vec::new();
    };
    let release = cx.release_of(file);
    if !release.is_0_13() || *writer <= release.version {
        return Vec::new();
    }

    let message = format!("this state was written by {writer}, which is newer than {release}");
    let finding = Finding::new(Severity::Error, &file.path, message)
        .note(format!(
            "it stops with \"state snapshot was created by Terraform v{writer}, which is newer \
             than current\""
        ))
        .help("use that release, or any from 0.14 on");

    vec![finding]
}
