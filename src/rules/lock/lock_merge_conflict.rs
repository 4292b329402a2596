//! Reports a lock file that holds Git conflict markers, and offers to merge its two sides.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::edit::Edit;

pub const RULE: Rule = Rule {
    id: RuleId("lock-merge-conflict"),
    severity: Severity::Error,
    fix: "if both sides lock the same versions",
    summary: "A lock file holds Git conflict markers",
    explanation: "The lock file, `.terraform.lock.hcl`, still holds the markers of a Git merge \
        conflict, so Terraform cannot read it. The file records hashes of each provider's \
        packages, and there is one package for each platform. When two branches each add the \
        hashes of their own platform, Git reports a conflict although both are right.\n\n\
        The fix keeps the hashes and the provider entries of both sides. If the two sides lock \
        different versions of a provider, there is no fix, because a person has to choose \
        between them.",
    tags: &[Tag::Lock, Tag::BlindSpot],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "Two branches each recorded the hash of their own platform, and Git could not \
        merge them.",
    input: fixture!("lock-merge-conflict/example", [".terraform.lock.hcl"]),
    repair: Repair::Fix,
    solution: "The markers are removed, and both hashes are kept.",
    repaired: fixture!(
        "lock-merge-conflict/example-repaired",
        [".terraform.lock.hcl"]
    ),
};

fn check(_cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(conflict) = &lock.file.conflict else {
        return Vec::new();
    };

    let message = "this lock file holds a merge conflict";
    let finding = Finding::new(Severity::Error, &conflict.span, message)
        .note("`init` stops with \"Argument or block definition required\"");

    let finding = match &conflict.merged {
        Ok(merged) => {
            let source = &lock.file.source;
            let replace_all = Edit::replace(0..source.text.len(), merged);
            finding
                .help("keep the hashes of both sides")
                .fix(Fix::edits(source, vec![replace_all], Since::ALWAYS))
        }
        Err(why) => finding
            .label(why)
            .help("keep one side whole, with its own hashes, and scan again; an older version may be unable to read the state"),
    };
    vec![finding]
}
