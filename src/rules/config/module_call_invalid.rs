//! Reports `module` blocks that the target refuses for their source, version, variables or
//! providers, and `import` blocks that stand in the wrong module or lead to a missing one.
//!
//! Nothing is concluded from an absence in a module that was not read whole.

use std::collections::HashSet;

use super::{imports, passed_providers};
use crate::config::edit;
use crate::config::file::ModuleCall;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::tree::{CallInTree, Gap, GapKind};
use crate::modules::ModuleSource;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::{PackageSource, RemoteSource};
use crate::value::edit::Edit;
use crate::value::release::Tool;
use crate::value::source::Span;
use crate::value::words::{Suggestions, and};

pub const RULE: Rule = Rule {
    id: RuleId("module-call-invalid"),
    severity: Severity::Error,
    fix: "for a missing `./`, and for `version` on a local module",
    summary: "The target refuses the way in which a module is called",
    explanation: "A `module` block calls another module. A local module's `source` must start \
        with `./` or `../` and name a folder that exists, and only a module from a registry may \
        have a `version`. The call must set every variable that has no default, and no variable \
        that the module lacks.\n\n\
        A module that configures a provider in a `provider` block of its own may not be called \
        with `count`, `for_each` or `depends_on`, and neither may any module above it. From \
        Terraform 0.15, the caller may not pass that provider in `providers` either. A block \
        counts as configuration if it has anything but an `alias`, even only a `version`. Each \
        provider that is passed must have the same source in both modules, and every name in the \
        module's `configuration_aliases` must be passed.\n\n\
        An `import` block belongs in the root module. From 1.9, one that imports into a module \
        which is not called is an error.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This call names a folder without `./`, as Terraform 0.11 allowed.",
    input: fixture!(
        "module-call-invalid/example",
        ["main.tf", "network/main.tf"]
    ),
    repair: Repair::Fix,
    solution: "`fix` makes the source a local path.",
    repaired: fixture!("module-call-invalid/example-repaired", ["main.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let gaps = root.tree.gaps.iter();
    let mut findings: Vec<Finding> = gaps
        .filter(|gap| root.lacks_folder(gap))
        .map(report_missing_folder)
        .collect();

    for call in root.tree.calls() {
        findings.extend(check_source(root, &call));
        findings.extend(check_version(root, call.block));
        findings.extend(check_variables(root, &call));
        findings.extend(passed_providers::check(root, &call));
    }
    findings.extend(imports::check(root));
    findings
}

fn report_missing_folder(gap: &Gap) -> Finding {
    let finding = Finding::new(Severity::Error, &gap.span, &gap.reason);

    if gap.kind == GapKind::InvalidSource {
        return finding
            .note("`init` stops, because the source is neither a local path nor an address")
            .help("start a local path with `./`, or write a registry address as NAMESPACE/NAME/SYSTEM");
    }
    finding
        .note("`init` stops with \"Unreadable module directory\"")
        .help("correct the source, or check out the folder if it is a Git submodule")
}

/// Reports a path that names a folder, and only lacks its `./`.
fn check_source(root: &Root, call: &CallInTree) -> Option<Finding> {
    let ModuleSource::BarePath(path) = ModuleSource::parse(call.block.source.as_deref()?) else {
        return None;
    };
    let span = call
        .block
        .source_span
        .as_ref()
        .filter(|_| call.callee.is_some())?;

    let error = if root.release.is_from(root.release.tool, 1, 1) {
        "Invalid module source address"
    } else {
        "Module not found"
    };
    let edit = span
        .text()
        .starts_with('"')
        .then(|| Edit::insert(span.range.start + 1, "./"));

    let finding = Finding::new(
        Severity::Error,
        span,
        format!("the source {path} has no `./` before it"),
    )
    .note(format!("`init` stops with \"{error}\""))
    .help(format!("write \"./{path}\""))
    .fix(Fix::edits(
        &span.source,
        edit.into_iter().collect(),
        Since::ALWAYS,
    ));
    Some(finding)
}

fn check_version(root: &Root, call: &ModuleCall) -> Option<Finding> {
    let argument = call.version_argument.as_ref()?;
    let source = call.source.as_deref()?;
    let is_local = !matches!(ModuleSource::parse(source), ModuleSource::Remote(_));
    let is_direct = RemoteSource::parse(source, root.release.tool)
        .is_some_and(|parsed| !matches!(parsed.package, PackageSource::Registry(_)));

    // An expression may give `null`.
    if call.version.is_none() || !(is_local || is_direct) {
        return None;
    }

    let error = if root.release.is_from(root.release.tool, 1, 2) {
        "Invalid registry module source address"
    } else {
        "Invalid version constraint"
    };
    let message = format!(
        "module.{} has a `version`, but does not come from a registry",
        call.name
    );
    let finding = Finding::new(Severity::Error, argument, message)
        .note(format!("`init` stops with \"{error}\""));
    if !is_local {
        return Some(
            finding.help("delete it, and name the version in the source, as with `?ref=` for Git"),
        );
    }

    let fix = Fix::edits(
        &argument.source,
        edit::remove(argument).unwrap_or_default(),
        Since::ALWAYS,
    );
    Some(
        finding
            .help("delete it, since a local module has no versions")
            .fix(fix),
    )
}

fn check_variables(root: &Root, call: &CallInTree) -> Vec<Finding> {
    let Some(callee) = call.callee.filter(|&callee| root.tree.is_whole(callee)) else {
        return Vec::new();
    };
    let variables = root.tree.nodes[callee].module.variables();
    let block = call.block;
    let tool = root.release.tool;

    let suggestions = Suggestions::new(variables.keys().copied());
    let mut findings = Vec::new();

    for input in block
        .inputs
        .iter()
        .filter(|input| !variables.contains_key(input.name()))
    {
        let message = format!("module.{} has no variable `{}`", block.name, input.name());
        let suggestion = suggestions.for_name(input.name());
        findings.push(
            Finding::new(Severity::Error, input, message)
                .note(format!(
                    "{tool} refuses an argument that the module does not declare"
                ))
                .help(format!(
                    "delete the argument, or declare the variable{suggestion}"
                )),
        );
    }

    // An override file that was not read may set the rest.
    let set: HashSet<&str> = block.inputs.iter().map(Span::name).collect();
    let unset: Vec<&str> = variables
        .iter()
        .filter(|(name, variable)| !variable.has_default && !set.contains(*name))
        .map(|(name, _)| *name)
        .collect();
    if !unset.is_empty() && root.tree.is_whole(call.caller) {
        findings.push(report_unset(tool, block, &unset));
    }
    findings
}

fn report_unset(tool: Tool, call: &ModuleCall, names: &[&str]) -> Finding {
    let names = and(names.iter().map(|name| format!("`{name}`")));

    Finding::new(
        Severity::Error,
        &call.span,
        format!("module.{} needs {names}", call.name),
    )
    .note(format!("{tool} stops with \"Missing required argument\""))
    .help("set each variable that has no default")
}
