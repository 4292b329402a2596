use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};
use crate::value::edit::Edit;

pub const RULE: Rule = Rule {
    id: RuleId("lock-merge-conflict"),
    severity: Severity::Error,
    fix: "if both sides lock the same versions",
    summary: "A lock file holds Git conflict markers",
    explanation: "Two branches that each added the hashes of their own platform conflict, though both are right. The fix \
        keeps the hashes and entries of both sides. If they lock different versions, a person has to choose.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(_: &Context, lock: &Lock) -> Vec<Finding> {
    let (Some(conflict), source) = (&lock.file.conflict, &lock.file.source) else {
        return Vec::new();
    };
    let finding = Finding::new(
        Severity::Error,
        &conflict.span,
        "this lock file holds a merge conflict",
    )
    .note("`init` stops with \"Argument or block definition required\"");
    vec![match &conflict.merged {
        Ok(text) => finding
            .help("keep the hashes of both sides")
            .fix(Fix::edits(
                source,
                vec![Edit::replace(0..source.text.len(), text)],
            )),
        Err(why) => finding
            .label(why)
            .help("keep one side whole, with its own hashes, and scan again"),
    }]
}
