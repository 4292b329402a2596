//! Reports a sensitive value in a root's plain output, or in a `for_each`.
//!
//! `sensitivity` decides what is sensitive, and errs towards saying that it is not.

use super::feature_uses::CALLED_FOLDER;
use super::sensitivity::{self, Taint, Tracer};
use crate::config::file::Output;
use crate::config::index::BlockAddress;
use crate::config::module::{MergedOutput, Module};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, ProviderSince};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::edit::Edit;

pub const RULE: Rule = Rule {
    id: RuleId("sensitive-exposed"),
    severity: Severity::Error,
    fix: "for outputs",
    summary: "A sensitive value reaches a plain output of a root, or a `for_each`",
    explanation: "Terraform hides a sensitive value in its plans, along with whatever is computed \
        from it. It refuses to show such a value in an output of the root module, unless that \
        output has `sensitive = true`. It also refuses one as a `for_each`.\n\n\
        Releases differ in what they count. Sensitive variables and the sensitive outputs of called \
        modules count from Terraform 0.14, although 1.8 to 1.12 overlook such outputs. Attributes \
        that a provider marks sensitive count from 0.15. From Terraform 1.10 and OpenTofu 1.11, a \
        conditional is sensitive even if only the result that is not chosen is.\n\n\
        With `--schemas`, an attribute is sensitive if its provider's schema says so. Otherwise it is if \
        the state marks it, or if it is in a small built-in table, as `random_password.result` is. \
        The rule follows a value through locals, modules, templates and common functions, and says \
        nothing where only evaluation could tell.\n\n\
        A folder with no backend, provider block, state or lock file may be a module, so an output in it \
        is only a warning. Elsewhere `fix` adds `sensitive = true`. The next plan then shows that output as changed, and a script \
        must ask for it by name or with `output -json` to see its value.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root outputs a password. Terraform 0.14 printed it, and later releases \
        refuse to.",
    input: fixture!("sensitive-exposed/example", ["main.tf"]),
    repair: Repair::Fix,
    solution: "`fix` marks the output.",
    repaired: fixture!("sensitive-exposed/example-repaired", ["main.tf"]),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    // A called module may hand on a sensitive value without saying so.
    if !root.is_library() {
        let outputs = root.module().outputs().into_values();
        findings.extend(outputs.filter_map(|output| check_output(cx, root, output)));
    }

    if sensitivity::may_have_sensitive_values(cx.model, root) {
        for node in 0..root.tree.called {
            findings.extend(check_for_each(cx, root, node));
        }
    }
    findings
}

fn check_output(cx: &Context, root: &Root, output: MergedOutput) -> Option<Finding> {
    if output.is_sensitive {
        return None;
    }
    let taint = Tracer::trace(cx.model, root, 0, output.value)?;
    let block = output.block;

    let message = format!(
        "the output {} exposes {}, which is sensitive",
        block.name, taint.origin
    );
    let doubt = doubt_about_outputs(root);
    let finding = Finding::new(Severity::error_if(doubt.is_none()), &block.span, message)
        .help("add `sensitive = true`, or wrap the value in nonsensitive() if it is no secret");
    if let Some(doubt) = doubt {
        return Some(finding.note(doubt));
    }

    // A value that is not known until it is applied may get its mark only then.
    let finding =
        finding.note("`plan` or `apply` stops with \"Output refers to sensitive values\"");
    let fix = mark_sensitive(root.module(), block, &taint);
    let fix = fix.map(|fix| Fix {
        provider_since: taint.upgrade.clone(),
        ..fix.changing_meaning()
    });
    Some(with_upgrade(finding, &taint).fix(fix))
}

fn with_upgrade(finding: Finding, taint: &Taint) -> Finding {
    match &taint.upgrade {
        Some(ProviderSince { provider, version }) => finding
            .note(format!("{} {version} marks it sensitive", provider.name()))
            .with_upgrade(provider, "an attribute that has become sensitive"),
        None => finding,
    }
}

fn doubt_about_outputs(root: &Root) -> Option<String> {
    if root.may_be_module() {
        return Some(format!(
            "it stands in {CALLED_FOLDER}, where that is allowed"
        ));
    }
    let may_be_overridden = !root.tree.is_whole(0);
    may_be_overridden.then(|| "an override file that was not read may mark it sensitive".to_owned())
}

/// A release that still shows the value would plan a change to the output, so a pin to one holds this.
fn mark_sensitive(module: &Module, output: &Output, taint: &Taint) -> Option<Fix> {
    let index = module.index_of(&BlockAddress::Output(output.name.clone()));
    let address = BlockAddress::Output(output.name.clone());
    let since = Since::of_release(&taint.since);

    if let Some(flag) = index.argument(&address, "sensitive") {
        let edit = Edit::replace(flag.span.range.clone(), "true");
        return Fix::edits(&flag.span.source, vec![edit], since);
    }
    let block = index.blocks_at(&address).next()?;
    Fix::edits(
        &block.span.source,
        block.append(&["sensitive = true"]),
        since,
    )
}

fn check_for_each(cx: &Context, root: &Root, node: usize) -> Vec<Finding> {
    let module = &root.tree.nodes[node].module;
    let always_present = root.tree.reached_from(0, |call| call.repetition.is_none());
    if !always_present.contains(&node) {
        return Vec::new();
    }

    let index = module.index().of_files_mentioning(&["for_each"]);
    let mut findings = Vec::new();
    for block in index.blocks() {
        if matches!(
            block.address,
            BlockAddress::Resource(_) | BlockAddress::Module(_)
        ) && let Some(argument) = index.argument(&block.address, "for_each")
            && let Some(taint) = Tracer::trace(cx.model, root, node, &argument.flow)
            && taint.is_whole
        {
            let message = format!(
                "this `for_each` depends on {}, which is sensitive",
                taint.origin
            );
            findings.push(
                with_upgrade(Finding::new(Severity::Error, &block.span, message), &taint)
                    .note("`plan` stops with \"Invalid for_each argument\"")
                    .help("loop over keys that are no secret, and wrap those in nonsensitive()"),
            );
        }
    }
    findings
}
