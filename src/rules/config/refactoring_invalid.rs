//! Reports the `moved`, `removed` and `import` blocks that a plan refuses.

use crate::known::features::{self, Feature};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::outlook::Fault;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("refactoring-invalid"),
    severity: Severity::Error,
    fix: "no",
    summary: "A `moved`, `removed` or `import` block is invalid",
    explanation: "A `moved` block gives an object a new address. Its `from` must no longer be declared, not even \
        with `count = 0`, although a single key that is gone may move. No address may move to two places or come \
        from two, no chain of moves may lead back to its start, and both ends must be resources or both \
        modules.\n\n\
        A `removed` block takes a resource or a module out of the state. It cannot name a key, or anything that \
        is still declared. An `import` block brings an object in. Its `to` must be a declared instance of a \
        resource, and no other block may import to the same one.\n\n\
        It is a warning if it rests on the default of a variable, or stands in a module that may have no \
        instances. While there is such an error, nothing is said about what the root's plan would destroy.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The block was copied under its new name, and the old one is still there.",
    input: fixture!("refactoring-invalid/example", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Delete the old block.",
    repaired: fixture!("refactoring-invalid/example-repaired", ["main.tf"]),
};

const MOVED_BLOCK: Feature = Feature::Block {
    body: "config",
    name: "moved",
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    // Another rule reports a block that the release does not have at all.
    if features::refuses(MOVED_BLOCK, &root.release) {
        return Vec::new();
    }
    root.faults.iter().filter_map(report).collect()
}

fn report(fault: &Fault) -> Option<Finding> {
    let location = Location::from(fault.span.as_ref()?);
    let mut finding = Finding::new(
        Severity::error_if(fault.is_certain),
        location,
        &fault.message,
    )
    .help(fault.help);
    finding = finding.about(fault.subject());

    if let Some((span, message)) = &fault.other {
        finding = finding.related(span, *message);
    }
    Some(match fault.error {
        Some(error) => finding.note(format!("`plan` stops with \"{error}\"")),
        None => finding.note("`plan` refuses the block"),
    })
}
