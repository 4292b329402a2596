//! Reports a reference to something that its module does not declare, or to an output that a called module lacks.
//!
//! Nothing is concluded from an absence in a module that was not read whole.

use std::collections::HashSet;
use std::path::Path;

use crate::config::declarations;
use crate::config::index::BlockAddress;
use crate::config::mentions::Mention;
use crate::config::module::Module;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Mode;
use crate::value::words::Suggestions;

pub const RULE: Rule = Rule {
    id: RuleId("reference-undeclared"),
    severity: Severity::Error,
    fix: "no",
    summary: "An expression refers to something that does not exist",
    explanation: "A reference such as `var.region`, `local.tags`, `aws_vpc.main.id` or `module.network.vpc_id` \
        must name a variable, local value, resource, data source or call of its own module, and an output that \
        the called module has. No release plans a root in which one does not, even if the block has `count = 0` \
        or the reference stands in `try()`.\n\n\
        It is a warning where the expression may never be looked at: in a `provider` block, in the content of a \
        `dynamic` block, or for an output, in \
        a branch that may not be taken or in a call that may have no instances. It is also one in a folder that \
        may be only a part of a module, because others link to its files or Terragrunt may add to it.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The name of the variable is misspelt.",
    input: fixture!("reference-undeclared/example", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Correct the name.",
    repaired: fixture!("reference-undeclared/example-repaired", ["main.tf"]),
};

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let roots = &cx.model.roots;
    let has_units = roots.iter().any(|root| root.unit.is_some());
    let files = roots.iter().flat_map(|root| &root.module().files);
    let linked_to: HashSet<&Path> = files
        .filter(|file| file.is_link)
        .filter_map(|file| file.source.path.real().parent())
        .collect();

    Box::new(move |root| {
        let may_be_part =
            root.may_be_module() && (has_units || linked_to.contains(root.dir.real()));
        let nodes = (0..root.tree.called).filter(|&node| is_all_read(root, node));

        let mut findings = Vec::new();
        for node in nodes {
            findings.extend(undeclared(
                &root.tree.nodes[node].module,
                !(may_be_part && node == 0),
            ));
            findings.extend(missing_outputs(root, node));
        }
        findings
    })
}

/// Another rule reports what Terraform misses in the files that only OpenTofu reads.
fn is_all_read(root: &Root, node: usize) -> bool {
    root.tree.is_whole(node) && root.tree.nodes[node].module.tofu_only_files.is_empty()
}

fn undeclared(module: &Module, is_whole: bool) -> Vec<Finding> {
    let mentions = &module.declarations().undeclared;
    if mentions.is_empty() {
        return Vec::new();
    }
    let suggestions = Suggestions::new(
        module
            .blocks()
            .merged()
            .map(|block| block.first().address()),
    );

    let report = |mention: &Mention| {
        let name = mention.to.to_string();
        let is_certain = is_whole
            && !mention.is_in_dynamic
            && !matches!(mention.from, BlockAddress::Provider(_));

        Finding::new(
            Severity::error_if(is_certain),
            &mention.span,
            format!("{name} is not declared"),
        )
        .note(format!(
            "`validate` stops with \"Reference to undeclared {}\"",
            kind_of(&mention.to)
        ))
        .help(format!(
            "declare it in this module, or correct the name{}",
            suggestions.for_name(&name)
        ))
        .about(name)
    };
    mentions.iter().map(report).collect()
}

fn kind_of(address: &BlockAddress) -> &'static str {
    match address {
        BlockAddress::Variable(_) => "input variable",
        BlockAddress::Local(_) => "local value",
        BlockAddress::Module(_) => "module",
        BlockAddress::Resource(resource) if resource.mode == Mode::Action => "action",
        _ => "resource",
    }
}

fn missing_outputs(root: &Root, node: usize) -> Vec<Finding> {
    let caller = &root.tree.nodes[node];
    let callee = |call: &str| {
        caller
            .children
            .get(call)
            .filter(|&&callee| is_all_read(root, callee))
            .map(|&callee| &root.tree.nodes[callee].module)
    };

    let lacks = |call: &str, output: &str| {
        callee(call).is_some_and(|module| module.blocks().at(&format!("output.{output}")).is_none())
    };

    let report = |mention: Mention| {
        let (BlockAddress::Module(call), Some(output)) = (&mention.to, &mention.output) else {
            return None;
        };
        // Without an index, the name that follows a repeated call is one of its keys.
        let is_repeated = caller.module.calls.get(call)?.has_instances();
        if is_repeated != mention.picks_an_instance {
            return None;
        }

        let outputs = callee(call)?.outputs();
        let suggestion = Suggestions::new(outputs.keys().copied()).for_name(output);
        let severity = Severity::error_if(mention.is_always_evaluated && !is_repeated);
        let finding = Finding::new(
            severity,
            &mention.span,
            format!("module.{call} has no output `{output}`"),
        )
        .about(format_args!("module.{call}.{output}"))
        .note("`plan` stops with \"Unsupported attribute\"")
        .help(format!(
            "add the output to that module, or correct the name{suggestion}"
        ));
        Some(finding)
    };
    declarations::uses_of_missing_outputs(caller.module.blocks(), lacks)
        .into_iter()
        .filter_map(report)
        .collect()
}
