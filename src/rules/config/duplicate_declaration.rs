//! Reports a name that one module declares twice.

use crate::config::declarations::Duplicate;
use crate::config::module::Module;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("duplicate-declaration"),
    severity: Severity::Error,
    fix: "no",
    summary: "A module declares one name twice",
    explanation: "All the files of a folder form one module. In it, each resource, data source, variable, local \
        value, output, module call and `check` block needs a name of its own, and the `provider` blocks of one \
        provider need different aliases. No release loads a module that repeats one, as often happens in a merge \
        or when a file is copied.\n\n\
        A block in an override file, whose name ends with `override.tf`, changes the earlier block and is no \
        duplicate.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Module(check),
};

const EXAMPLE: Example = Example {
    problem: "The variable was copied to `variables.tf`, and is still in `main.tf`.",
    input: fixture!("duplicate-declaration/fires", ["main.tf", "variables.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Delete one of the two.",
    repaired: fixture!("duplicate-declaration/example-repaired", ["main.tf"]),
};

fn check(_: &Context, module: &Module, _: &Release) -> Vec<Finding> {
    module
        .declarations()
        .duplicates
        .iter()
        .map(report)
        .collect()
}

fn report(Duplicate { name, first, again }: &Duplicate) -> Finding {
    Finding::new(Severity::Error, again, format!("{name} is declared twice"))
        .about(name)
        .related(first, "it is first declared here")
        .note("`init` stops with an error that starts with \"Duplicate\"")
        .help("delete one of the two, or give it another name")
}
