//! Reports the roots of which some module or generated file could not be read.
//!
//! All such roots share one finding. Modules that call themselves are left to `config-unreadable`,
//! and folders that are certainly missing to `module-call-invalid`.

use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::model::tree::GapKind;
use crate::rules::{Check, Context, Rule, command, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("module-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Part of a configuration was not seen",
    explanation: "Part of a root module's configuration could not be read. A remote module, \
        such as one from a registry or a Git repository, is not on disk until `terraform init` \
        or `terraform get` has installed it. Files that Terragrunt generates cannot be read \
        either.\n\n\
        Whatever seems to be missing from such a root module may be in the unread part, so \
        terraform-doctor concludes nothing from its absence. The root module is shown as \"not \
        checked\", and never as \"ready\".",
    needs: &[],
    check: Check::Summary(check, summarise),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    root.tree
        .gaps
        .iter()
        .filter(|gap| gap.kind != GapKind::Cycle && !root.lacks_folder(gap))
        .map(|gap| summary::part(root, Location::from(&gap.span), &gap.reason))
        .collect()
}

fn summarise(cx: &Context, parts: Vec<Finding>) -> Finding {
    let finding = summary::join(parts, |roots| {
        let roots = count(roots, "root");
        format!("not all the configuration of {roots} was read")
    });

    let roots = summary::affected_roots(cx.model, &finding);
    match roots.into_iter().find(|root| has_module_to_install(root)) {
        // The command for the first such root serves as an example for the others.
        Some(root) => finding
            .help(
                "install the modules of each root, which needs no backend credentials, and scan \
                 again",
            )
            .command(command::in_root(cx, root, &["get"])),
        None => finding.help(
            "correct or check out any folder that is missing; generated files can only be checked \
             by running the root",
        ),
    }
}

fn has_module_to_install(root: &Root) -> bool {
    let gaps = &root.tree.gaps;
    gaps.iter().any(|gap| gap.kind == GapKind::NotInstalled)
}
