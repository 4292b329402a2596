//! Reports each problem for which Terraform refuses to read a lock file.
//!
//! The lock file parser finds the problems, and the edits that repair them.

use std::sync::Arc;

use crate::lockfile::LockProblem;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::fix::{Fix, Step};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-invalid"),
    severity: Severity::Error,
    fix: "where the meaning is certain",
    summary: "Terraform refuses a lock file",
    explanation: "Terraform refuses to read this lock file, `.terraform.lock.hcl`, so `init` \
        fails. It accepts provider addresses, versions and version constraints only in their \
        normal form, which is the spelling that it writes itself. It also requires that each \
        provider appears once, and that there are no arguments that it does not know.\n\n\
        Edits by hand and tools that search and replace are the usual causes. Where it is \
        certain what was meant, the fix writes it as Terraform would.",
    tags: &[Tag::Lock, Tag::BlindSpot],
    needs: &[Need::PackageHashes],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The version and the constraint in this entry were typed by hand, and neither is \
        in the form that Terraform writes.",
    input: fixture!("lock-invalid/example", [".terraform.lock.hcl"]),
    repair: Repair::Fix,
    solution: "Both are written in their normal form, with the same meaning.",
    repaired: fixture!("lock-invalid/example-repaired", [".terraform.lock.hcl"]),
};

fn check(_cx: &Context, lock: &Lock) -> Vec<Finding> {
    lock.file
        .problems
        .iter()
        .map(|problem| report(lock, problem))
        .collect()
}

fn report(lock: &Lock, problem: &LockProblem) -> Finding {
    let message = format!("invalid lock file: {}", problem.message);
    let finding = Finding::new(Severity::Error, &problem.span, message)
        .note(format!("`init` stops with \"{}\"", problem.terraform_says));

    let Some(edits) = &problem.edits else {
        return finding.help("correct it, or restore the file from version control");
    };
    let step = Step::Edit {
        source: Arc::clone(&lock.file.source),
        edits: edits.clone(),
    };
    finding
        .help("write it as Terraform does")
        .fix(Fix::of(step, Since::ALWAYS))
}
