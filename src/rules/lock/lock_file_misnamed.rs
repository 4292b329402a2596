//! Reports a lock file whose name has lost its dot.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-file-misnamed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A lock file is named `terraform.lock.hcl`, without its dot",
    explanation: "`init` reads only `.terraform.lock.hcl`. Some browsers, archives and upload forms drop the first \
        dot of a name. The versions in such a file then pin nothing, and `init` picks the newest that are allowed.",
    tags: &[Tag::Lock],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "A download has dropped the first dot of the lock file's name.",
    input: fixture!("lock-file-misnamed/fires", ["main.tf"], listed: ["terraform.lock.hcl"]),
    repair: Repair::ByHand(&["git mv terraform.lock.hcl .terraform.lock.hcl"]),
    solution: "Rename it.",
    repaired: fixture!("lock-file-misnamed/example-repaired", [], listed: [".terraform.lock.hcl"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let help = match root.lock {
        Some(_) => "delete it, since the root has a real lock file",
        None => "rename it to `.terraform.lock.hcl`",
    };
    let report = |path| {
        Finding::new(
            Severity::Warning,
            path,
            "`init` does not read this file, whose name lacks its first dot",
        )
        .help(help)
    };
    root.misnamed_lock.iter().map(report).collect()
}
