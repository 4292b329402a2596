//! Reports the roots of which some module or generated file could not be read.
//!
//! All such roots share one finding. Modules that call themselves, and what Terragrunt refuses, are
//! left to `config-unreadable`, and folders that are certainly missing to `module-call-invalid`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::model::dependencies::source_name;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::model::tree::GapKind;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command, summary};
use crate::value::source::{Source, Span};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("module-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Part of a configuration was not seen",
    explanation: "Part of a root module's configuration could not be read. A remote module, \
        such as one from a registry or a Git repository, is not on disk in a fresh checkout. \
        `--online` fetches those, archives and the modules in buckets, and `terraform get` installs any kind. Under \
        Terragrunt, a source or a generated file may depend on a command or on another unit's \
        outputs, which terraform-doctor never runs or reads.\n\n\
        Whatever seems to be missing from such a root module may be in the unread part, so \
        terraform-doctor concludes nothing from its absence. The root module is shown as \"not \
        checked\", and never as \"ready\".",
    tags: &[Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::Summary(check, summarise),
};

const EXAMPLE: Example = Example {
    problem: "This root calls a module from a registry, and the module has not been installed.",
    input: fixture!("module-not-read/example", ["main.tf"]),
    repair: Repair::ByHand(&["terraform get"]),
    solution: "Install the modules, which needs no backend credentials. The scan then finds \
        them in `.terraform`.",
    repaired: fixture!(
        "module-not-read/example-repaired",
        [],
        listed: [".terraform/modules/modules.json", ".terraform/modules/vpc/main.tf"]
    ),
};

/// How many of the commonest causes of failed fetches get a note.
const MOST_CAUSES: usize = 5;

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let unread = root.tree.calls().filter(|call| call.callee.is_none());
    let calls: HashMap<_, _> = unread
        .map(|call| (place_of(&call.block.span), call.block))
        .collect();
    let source_at = |span| match calls.get(&place_of(span)) {
        Some(call) => source_name(call, root.tool),
        None => root.source_name().filter(|_| root.tree.lacks_source),
    };

    root.tree
        .gaps
        .iter()
        .filter(|gap| !matches!(gap.kind, GapKind::Cycle | GapKind::Refused))
        .filter(|gap| !root.lacks_folder(gap))
        .map(|gap| Finding {
            topic: source_at(&gap.span)
                .filter(|_| gap.kind != GapKind::Generated)
                .map(|name| name.source),
            help: if gap.is_mistake() { "correct it" } else { "" }.to_owned(),
            ..summary::part(root, Location::from(&gap.span), &gap.reason)
        })
        .collect()
}

fn place_of(span: &Span) -> (*const Source, usize) {
    (Arc::as_ptr(&span.source), span.range.start)
}

fn summarise(cx: &Context, parts: Vec<summary::Part>) -> Finding {
    let finding = summary::join(parts, |roots| {
        let roots = count(roots, "root");
        format!("not all the configuration of {roots} was read")
    });

    let roots = summary::affected_roots(cx.model, &finding);
    let finding = note_failed_fetches(finding, &roots);

    if first_with_gap(&roots, GapKind::NotFetched).is_some() {
        return finding
            .help("fetch the remote modules, once for all roots")
            .command(cx.policy.scan_command(&["--online"]));
    }
    if first_with_gap(&roots, GapKind::FetchFailed).is_some() {
        return finding.help("mend the cause and scan again, or install the modules with `get` and leave --online out");
    }

    let to_install = first_with_gap(&roots, GapKind::NotInstalled);
    match to_install.or(first_with_gap(&roots, GapKind::KnownByDefault)) {
        // The command for the first such root serves as an example for the others.
        Some(root) => finding
            .help(
                "install the modules of each root, which needs no backend credentials, and scan \
                 again",
            )
            .command(command::in_root(cx, root, &["get"])),
        None => finding.help(
            "mend the cause if it is a mistake; what only Terragrunt can work out must be checked by \
             running the unit",
        ),
    }
}

fn first_with_gap<'a>(roots: &[&'a Root], kind: GapKind) -> Option<&'a Root> {
    roots.iter().copied().find(|root| root.tree.has_gap(kind))
}

/// Thousands of calls may fail for a few causes, which the list of places would bury.
fn note_failed_fetches(mut finding: Finding, roots: &[&Root]) -> Finding {
    let mut calls_by_cause: BTreeMap<&str, usize> = BTreeMap::new();
    for gap in roots.iter().flat_map(|root| &root.tree.gaps) {
        if let Some(cause) = gap.fetch_failure() {
            *calls_by_cause.entry(cause).or_default() += 1;
        }
    }
    if calls_by_cause.values().sum::<usize>() <= MOST_CAUSES {
        return finding;
    }

    let mut causes = Vec::from_iter(calls_by_cause);
    causes.sort_by_key(|(_, calls)| Reverse(*calls));
    for (cause, calls) in causes.into_iter().take(MOST_CAUSES) {
        finding = finding.note(format!("{} failed on {cause}", count(calls, "call")));
    }
    finding
}
