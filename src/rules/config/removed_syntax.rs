//! Reports syntax that the target release deprecates or no longer accepts.
//!
//! A finding is an error only if the syntax is removed and Terraform is certain to reach it. A fix
//! is offered only where the rewrite is mechanical.

use std::sync::Arc;

use super::feature_uses::{self, UseInRoot};
use super::wording::{self, Wording};
use super::{block_argument, provider_version, template_edits};
use crate::config::features::FeatureUse;
use crate::config::file::{ConfigFile, ProviderBlock};
use crate::config::module::Module;
use crate::known::features::{self, Feature, Form, Retirement};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::{Fix, Revival};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::release::Release;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("removed-syntax"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "Syntax that the target deprecates or no longer accepts",
    explanation: "This rule reports syntax that the target, the release that you are checking \
        against, deprecates or has removed. Deprecated syntax still works, and is a warning. \
        Removed syntax stops Terraform, and is an error.\n\n\
        From Terraform 0.12, an argument can no longer be written as a block, so `config { ... \
        }` must become `config = { ... }`. Inside a resource or data source, only the provider \
        knows which names are arguments. The rule therefore checks only \
        `terraform_remote_state`, `null_resource`, `template_file` and `template_dir` among \
        those.\n\n\
        A destroy provisioner is a `provisioner` block with `when = destroy`. From Terraform \
        0.13, it may refer only to `self`, `count.index`, `each.key`, `path` and `terraform`.\n\n\
        From Terraform 0.12, the outputs of `terraform_remote_state` stand under `.outputs`, \
        `terraform.env` is called `terraform.workspace`, and a variable may not have a name that a \
        `module` block reserves, such as `version`. From 0.14, an entry of `required_providers` may \
        have no unknown key. An experiment is a feature on trial, and naming one in `experiments` \
        is an error once it has concluded. The function `defaults()` went with its experiment in \
        1.3.\n\n\
        Terraform 0.15 removed the functions `list()` and `map()`, although the types of the \
        same names remain. It also removed `ignore_changes = [\"*\"]`, and quotes around a type \
        constraint, which is the `type` argument of a variable. A call of a removed function \
        fails only when it is evaluated. A call inside `try`, `can`, a conditional, a loop or a \
        `dynamic` block may never be evaluated, so it is only a warning. Calls are also \
        found in the files that `templatefile()` reads, if such a file lies inside the inputs and \
        its path is a constant or starts with `${path.module}` or `${path.root}`.\n\n\
        The `version` argument of a `provider` block is deprecated since Terraform 0.14, and \
        Terraform refuses it in test files from 1.9. OpenTofu 1.12 deprecates connections over \
        WinRM, the protocol by which provisioners reach Windows machines.\n\n\
        `fix` rewrites the forms that need no judgement. It turns the quoted types `\"list\"` \
        and `\"map\"` into `list(any)` and `map(any)`, which accept every value that the quoted \
        types did.\n\n\
        Inside `try` or `can`, a call that fails gives another value than one that works. `fix` \
        rewrites such a call only if it worked at the last apply, that is, if a release before \
        0.15 wrote every state of every root that uses it. A call in a conditional is held once a \
        later release has written one of those states.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This module has a quoted type constraint, and calls `list()` and `map()`.",
    input: fixture!("removed-syntax/example", ["main.tf"]),
    repair: Repair::Fix,
    solution: "Each is replaced by its present form.",
    repaired: fixture!("removed-syntax/example-repaired", ["main.tf"]),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings: Vec<Finding> = feature_uses::all(root)
        .iter()
        .filter_map(|used| report_use(cx, root, used))
        .collect();

    for node in &root.tree.nodes {
        findings.extend(extra_required_providers(&node.module, &root.release));
        findings.extend(versions_in_provider_blocks(root, &node.module));
    }

    findings.extend(versions_in_tests(root));
    findings
}

fn report_use(cx: &Context, root: &Root, used: &UseInRoot) -> Option<Finding> {
    let feature = used.found.feature;
    // They have a rule of their own.
    if matches!(feature, Feature::Provisioner(_)) {
        return None;
    }
    let retirement = features::retirement(feature, &root.release)?;

    let wording = wording::of_use(used);
    let mut finding = report(
        &wording,
        &retirement,
        used.location(),
        used.guard,
        &root.release,
    )
    .fix(rewrite(used.found, &retirement));
    if feature == Feature::Form(Form::BlockForArgument) {
        finding = upgrade::through_0_12(finding);
        finding.hold = block_argument::hold(root, used.node, used.found);
    } else if used.is_in_template && finding.fix.is_some() {
        finding.hold = template_edits::hold(cx.model, &used.found.span.source.path);
    }
    Some(finding)
}

fn rewrite(found: &FeatureUse, retirement: &Retirement) -> Option<Fix> {
    let evaluation = &found.evaluation;
    let revives = if evaluation.is_caught {
        Some(Revival::Caught)
    } else {
        evaluation.is_in_branch.then_some(Revival::InBranch)
    };

    // A call with no arguments failed in every release that has `try`.
    if evaluation.is_caught && found.feature == Feature::Form(Form::EmptyCall) {
        return None;
    }

    let since = match found.feature {
        // Until it concluded, the module needed its experiment.
        Feature::Experiment(_) => Since::terraform(retirement.release.version.clone()),
        _ => Since::HCL_2,
    };
    let fix = Fix::edits(&found.span.source, found.edits.clone(), since)?;
    Some(Fix { revives, ..fix })
}

fn extra_required_providers(module: &Module, release: &Release) -> Vec<Finding> {
    module
        .extra_requirement_blocks()
        .filter_map(|span| report_at(Form::SecondRequiredProviders, &span, release))
        .collect()
}

fn versions_in_tests(root: &Root) -> Vec<Finding> {
    root.tree
        .tests
        .iter()
        .flat_map(|test| &test.provider_blocks)
        .filter_map(|block| block.version_argument.as_ref())
        .filter_map(|span| report_at(Form::TestProviderVersion, span, &root.release))
        .collect()
}

fn versions_in_provider_blocks(root: &Root, module: &Arc<Module>) -> Vec<Finding> {
    let mut findings = Vec::new();

    for file in &module.files {
        for block in &file.provider_blocks {
            if let Some(finding) = report_provider_version(root, module, file, block) {
                findings.push(finding);
            }
        }
    }
    findings
}

fn report_provider_version(
    root: &Root,
    module: &Arc<Module>,
    file: &ConfigFile,
    block: &ProviderBlock,
) -> Option<Finding> {
    let argument = block.version_argument.as_ref()?;
    let version = block.version.as_ref()?;
    let finding = report_at(Form::ProviderVersion, argument, &root.release)?.provider(&block.name);

    if !provider_version::can_move(module, file, &block.name) {
        return Some(finding);
    }
    Some(finding.fix(provider_version::fix(
        module,
        &block.name,
        argument,
        version,
    )))
}

/// Reports a form that Terraform is certain to reach, unless `release` accepts it without complaint.
fn report_at(form: Form, span: &Span, release: &Release) -> Option<Finding> {
    let retirement = features::retirement(Feature::Form(form), release)?;
    let wording = wording::of_feature(Feature::Form(form), "");

    Some(report(
        &wording,
        &retirement,
        Location::from(span),
        None,
        release,
    ))
}

/// `guard` names what may keep Terraform from reaching the feature.
fn report(
    wording: &Wording,
    retirement: &Retirement,
    location: Location,
    guard: Option<&str>,
    release: &Release,
) -> Finding {
    let severity = Severity::error_if(retirement.removed && guard.is_none());
    let message = format!("{} {}", wording.subject, retirement.phrase());
    let finding = Finding::new(severity, location, message).help(wording.help);

    if retirement.removed {
        finding.note(wording.consequence(guard, release))
    } else {
        finding
    }
}
