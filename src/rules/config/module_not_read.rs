use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::{GapKind, Root};
use crate::rules::{Check, Context, Rule, command, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("module-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Part of a configuration was not seen",
    explanation: "A remote module cannot be read before `init` or `get` has installed it, and neither can files that \
        Terragrunt generates. Nothing is concluded from the absence of something in such a root, and it shows as \
        \"not checked\", never as \"ready\".",
    needs: &[],
    check: Check::Once(check, summarise),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let gaps = root
        .tree
        .gaps
        .iter()
        .filter(|gap| gap.kind != GapKind::Cycle);
    gaps.map(|gap| summary::part(root, (&gap.span).into(), &gap.reason))
        .collect()
}

fn summarise(cx: &Context, parts: Vec<Finding>) -> Finding {
    let finding = summary::join(parts, |roots| {
        format!(
            "not all the configuration of {} was read",
            count(roots, "root")
        )
    });
    let mut roots = cx
        .model
        .roots
        .iter()
        .filter(|root| finding.roots.binary_search(&root.dir).is_ok());
    match roots.find(|root| root.tree.gaps.iter().any(|gap| gap.kind == GapKind::NotInstalled)) {
        Some(root) => {
            let command = command::in_root(cx, root, &["get"]);
            finding
                .help("install the modules of each root, which needs no backend credentials, and scan again")
                .command(command)
        }
        None => finding.help(
            "correct or check out any folder that is missing; generated files can only be checked by running the root",
        ),
    }
}
