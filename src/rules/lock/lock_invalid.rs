use std::sync::Arc;

use crate::lockfile::Problem;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-invalid"),
    severity: Severity::Error,
    fix: "where the meaning is certain",
    summary: "Terraform refuses a lock file",
    explanation: "Terraform accepts only the normal form of addresses, versions and constraints, each provider once, and no \
        unknown arguments. Hand edits and tools that search and replace break this.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(_: &Context, lock: &Lock) -> Vec<Finding> {
    let report = |problem: &Problem| {
        Finding::new(
            Severity::Error,
            &problem.span,
            format!("invalid lock file: {}", problem.message),
        )
        .note(format!("`init` stops with \"{}\"", problem.terraform_says))
        .help(if problem.edits.is_some() {
            "write it as Terraform does"
        } else {
            "correct it, or restore the file from version control"
        })
        .fix(problem.edits.clone().map(|edits| {
            Fix::from(Step::Edit {
                source: Arc::clone(&lock.file.source),
                edits,
            })
        }))
    };
    lock.file.problems.iter().map(report).collect()
}
