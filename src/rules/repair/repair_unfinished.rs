//! Reports the roots whose repair was cut short.
//!
//! It offers no fix, because every plan starts with the rest of such a repair, whichever rules run.

use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("repair-unfinished"),
    severity: Severity::Warning,
    fix: "always, unless a file was edited since",
    summary: "A run of `fix` was stopped before it had written every file",
    explanation: "While `fix` writes several files, it keeps a record of its plan in the folder \
        `.terraform-doctor-backups`. If it is killed, that record stays. A root that has only some of \
        its changes may not run, so it is \"not checked\" until it has them all.\n\n\
        The next `fix` makes the remaining changes before any other. It cannot do so if one of those \
        files, or the configuration beside it, has been edited since. Then finish that change by hand or copy the backups back, and \
        delete the record. If every file is put back as it was, the record no longer counts.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Summary(check, summarise),
};

const EXAMPLE: Example = Example {
    problem: "A CI runner was shut down while `fix` was taking a root off the template provider. \
        `data.tf` has been rewritten, and `main.tf` still reads the data source that was in it.",
    input: None,
    repair: Repair::WrittenOut {
        scan: "terraform-doctor scan",
        fix: "terraform-doctor fix",
    },
    solution: "`fix` writes `main.tf` and the state as the first run would have.",
    repaired: None,
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let Some(repair) = &root.unfinished_repair else {
        return Vec::new();
    };

    let reason = match &repair.rest {
        Ok(rest) => format!("{} of {} left", count(rest.len(), "change"), repair.record),
        Err(why) => format!("this run cannot finish {}, because {why}", repair.record),
    };
    vec![summary::part(root, Location::from(&root.dir), &reason)]
}

fn summarise(cx: &Context, parts: Vec<summary::Part>) -> Finding {
    let finding = summary::join(parts, |roots| {
        format!("the repair of {} is unfinished", count(roots, "root"))
    })
    .note("a root that has only some of its changes may not run; do not apply it");

    let roots = summary::affected_roots(cx.model, &finding);
    let mut repairs = roots.iter().flat_map(|root| &root.unfinished_repair);
    if repairs.all(|repair| repair.rest.is_ok()) {
        return finding
            .help("finish it")
            .command(cx.policy.fix_command(&[]));
    }
    finding.help(
        "repeat the `fix` that was stopped; where a file was edited since, finish by hand and delete the record",
    )
}
