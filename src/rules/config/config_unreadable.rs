use std::sync::Arc;

use crate::config::unreadable::{Cause, Unreadable};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::root::{GapKind, Root};
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::source::Encoding;

pub const RULE: Rule = Rule {
    id: RuleId("config-unreadable"),
    severity: Severity::Warning,
    fix: "for encodings",
    summary: "A configuration file does not parse",
    explanation: "Nothing that depends on that module being complete is concluded, and its roots show as \"not checked\". \
        The parser is not Terraform's own, so this is only a warning, unless Terraform certainly fails too: on the \
        syntax of 0.11, conflict markers, a repeated argument, \
        UTF-16, a byte order mark before JSON, or a module that calls itself.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let files = root
        .tree
        .nodes
        .iter()
        .flat_map(|node| &node.module.files)
        .chain(&root.tree.tests);
    let misencoded = files.filter(|file| {
        file.source.encoding == Encoding::Utf16
            || file.source.encoding == Encoding::Utf8Bom && file.is_json()
    });
    let misencoded = misencoded.map(|file| {
        Finding::new(
            Severity::Error,
            &file.source.path,
            format!(
                "Terraform cannot read this file, which is saved as {}",
                file.source.encoding
            ),
        )
        .help("save it as UTF-8 with no byte order mark")
        .fix(Fix::from(Step::Reencode(Arc::clone(&file.source))))
    });
    let cycles = root
        .tree
        .gaps
        .iter()
        .filter(|gap| gap.kind == GapKind::Cycle);
    let cycles = cycles.map(|gap| {
        Finding::new(Severity::Error, &gap.span, &gap.reason)
            .note("`init` fails on modules that nest without end")
            .help("remove one of the calls")
    });
    let foreign = (root.module().has_variants && root.module().files.is_empty()).then(|| {
        Finding::new(
            Severity::Error,
            &root.dir,
            "this root has only .tofu files, which Terraform does not read",
        )
        .help("rename them to .tf, or give --target tofu")
    });
    root.tree
        .unreadable_files()
        .map(report)
        .chain(misencoded)
        .chain(cycles)
        .chain(foreign)
        .collect()
}

/// The line is not shown: in a file that does not parse, a secret need not be inside quotes.
fn report(
    Unreadable {
        span,
        reason,
        cause,
    }: &Unreadable,
) -> Finding {
    let new = |severity, message: String| Finding::new(severity, Location::unquoted(span), message);
    match cause {
        Cause::Syntax011 => upgrade::through_0_12(new(
            Severity::Error,
            format!("this is Terraform 0.11 syntax: {reason}"),
        ))
        .note("no release from 0.12 on can parse it, and the rest of the file was not checked")
        .help("run `terraform 0.12upgrade` with 0.12.31"),
        Cause::Invalid => new(
            Severity::Error,
            format!("this file cannot be read: {reason}"),
        )
        .help("keep one of the two"),
        Cause::Unsure => new(
            Severity::Warning,
            format!("this file could not be read: {reason}"),
        )
        .help("see what `terraform validate` says about it"),
    }
}
