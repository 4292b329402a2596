//! Reports configuration that cannot be loaded: files that do not parse or have the wrong
//! encoding, modules that call themselves, files that Terragrunt refuses to generate, and
//! roots that only OpenTofu can read.
//!
//! Our parser is not Terraform's, so a finding is an error only if Terraform certainly fails too.

use std::sync::Arc;

use super::tofu_files;
use crate::config::file::ConfigFile;
use crate::config::unreadable::{Cause, Unreadable};
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::fix::{Fix, Step};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::tree::{Gap, GapKind};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::source::Encoding;

pub const RULE: Rule = Rule {
    id: RuleId("config-unreadable"),
    severity: Severity::Warning,
    fix: "for encodings",
    summary: "A configuration file does not parse",
    explanation: "terraform-doctor could not parse a configuration file, so it knows only part \
        of that file's module. It draws no conclusion that depends on having seen the whole \
        module, and every root module that uses the file is shown as \"not checked\".\n\n\
        terraform-doctor's parser is not Terraform's own, so the file may still be valid, and \
        the finding is normally only a warning. It is an error where Terraform certainly fails \
        too: when a file has the syntax of Terraform 0.11, has the markers of a merge conflict, \
        repeats an argument, leaves a bracket open, is saved as UTF-16 or is JSON that starts with a byte order mark, \
        when a module calls itself, and when Terragrunt refuses a unit, as it does if a \
        `generate` block and a file of the module are in each other's way.\n\n\
        Terraform reads no `.tofu` file. When it is the target, a block that stands only in such a file \
        is an error if another file refers to it or the state has its objects.",
    tags: &[Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The list in this file is never closed.",
    input: fixture!("config-unreadable/example", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Add the missing bracket.",
    repaired: fixture!("config-unreadable/example-repaired", ["main.tf"]),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let tree = &root.tree;
    let mut findings: Vec<Finding> = tree.unreadable_files().map(report_unreadable).collect();

    let module_files = tree.nodes.iter().flat_map(|node| &node.module.files);
    for file in module_files.chain(&tree.tests) {
        if has_unsupported_encoding(file) {
            findings.push(report_encoding(file));
        }
    }

    for gap in &tree.gaps {
        match gap.kind {
            GapKind::Cycle => findings.push(report_cycle(gap)),
            GapKind::Refused => findings.push(report_refusal(gap)),
            _ => {}
        }
    }

    findings.extend(tofu_files::check(cx, root));

    findings
}

fn report_unreadable(file: &Unreadable) -> Finding {
    // The line is not shown: in a file that does not parse, a secret need not be inside quotes.
    let location = Location::unquoted(&file.span);
    let reason = &file.reason;

    match file.cause {
        Cause::Syntax011 => {
            let message = format!("this is Terraform 0.11 syntax: {reason}");
            let finding = Finding::new(Severity::Error, location, message)
                .note(
                    "no release from 0.12 on can parse it, and the rest of the file was not \
                     checked",
                )
                .help("run `terraform 0.12upgrade` with 0.12.31");
            upgrade::through_0_12(finding)
        }
        Cause::Invalid => {
            let message = format!("this file cannot be read: {reason}");
            Finding::new(Severity::Error, location, message).help("keep one of the two")
        }
        Cause::Unclosed => {
            let message = format!("this file cannot be read: {reason}");
            Finding::new(Severity::Error, location, message)
                .help("close it, or something inside it; the file may have been cut short")
        }
        Cause::Unsure => {
            let message = format!("this file could not be read: {reason}");
            Finding::new(Severity::Warning, location, message)
                .help("see what `terraform validate` says about it")
        }
    }
}

/// Terraform accepts a UTF-8 byte order mark in its native syntax, but not before JSON.
fn has_unsupported_encoding(file: &ConfigFile) -> bool {
    match file.source.encoding {
        Encoding::Utf8 => false,
        Encoding::Utf8Bom => file.is_json(),
        Encoding::Utf16 => true,
    }
}

fn report_encoding(file: &ConfigFile) -> Finding {
    let source = &file.source;
    let message = format!(
        "Terraform cannot read this file, which is saved as {}",
        source.encoding
    );

    Finding::new(Severity::Error, &source.path, message)
        .help("save it as UTF-8 with no byte order mark")
        .fix(Fix::of(Step::Reencode(Arc::clone(source)), Since::ALWAYS))
}

fn report_cycle(gap: &Gap) -> Finding {
    Finding::new(Severity::Error, &gap.span, &gap.reason)
        .note("`init` fails on modules that nest without end")
        .help("remove one of the calls")
}

fn report_refusal(gap: &Gap) -> Finding {
    Finding::new(Severity::Error, &gap.span, &gap.reason)
        .note("Terragrunt cannot run this unit")
        .help("change the unit's settings; where two things clash, rename or remove one of them")
}
