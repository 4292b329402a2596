//! Reports the constraints and lock entries that keep a root from the version that `--upgrade` names.

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::{ModuleConstraint, Root};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::wanted::WantedVersion;

pub const RULE: Rule = Rule {
    id: RuleId("provider-upgrade"),
    severity: Severity::Warning,
    fix: "with `--move-pins`, and with `--schemas` for a new major version",
    summary: "A constraint or a lock entry keeps a root from the provider version that you asked for",
    explanation: "`--upgrade=aws@6` judges each root as if it used the newest aws 6. This rule names each \
        constraint that allows no such version, and otherwise the lock entry that is below it. In a remote \
        module it is an error, since only another version of that module can lift it.\n\n\
        `fix --upgrade=aws@6 --move-pins --schemas` moves a root's constraints in their own style, together \
        with its lock entry and the repairs that the new version needs. A root moves only if no error would \
        remain in it. A lock entry alone moves without `--move-pins`.",
    tags: &[Tag::Schema],
    needs: &[Need::Upgrades],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The root is pinned to helm 2.17.0, and has a block that helm 3 refuses.",
    input: fixture!(
        "provider-upgrade/example",
        ["args", "versions.tf", "main.tf"]
    ),
    repair: Repair::Fix,
    solution: "The pin and the block change together.",
    repaired: fixture!(
        "provider-upgrade/example-repaired",
        ["args", "versions.tf", "main.tf"]
    ),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for (provider, request) in root.pending_upgrades() {
        let terms = root.terms_in_the_way(provider, request);
        findings.extend(
            terms
                .iter()
                .map(|term| report_constraint(cx, provider, request, term)),
        );

        if let Some(entry) = root.lock_entry(provider).filter(|_| terms.is_empty()) {
            let message = format!(
                "{} is locked at {}, below {}",
                provider.short(),
                entry.version,
                request.label()
            );
            let finding =
                Finding::new(Severity::Warning, &entry.version_span, message).provider(provider);
            findings.push(with_next_step(cx, finding, "move the entry", &[]));
        }
    }
    findings
}

fn report_constraint(
    cx: &Context,
    provider: &Provider,
    request: &WantedVersion,
    term: &ModuleConstraint,
) -> Finding {
    let message = format!(
        "the constraint \"{}\" excludes {}",
        term.constraint,
        request.label()
    );
    let finding = Finding::new(Severity::error_if(term.node.is_remote), term.span, message)
        .provider(provider);

    if term.node.is_remote {
        finding
            .with_upgrade(provider, "its constraint")
            .help("move to a version of this module that allows it; a new version can destroy objects, so read its plan")
    } else {
        with_next_step(cx, finding, "move the constraint", &["--move-pins"])
    }
}

fn with_next_step(cx: &Context, finding: Finding, step: &str, flags: &[&str]) -> Finding {
    let mut flags = flags.to_vec();
    flags.retain(|_| !cx.policy.move_constraints);
    flags.extend(cx.policy.schemas.is_none().then_some("--schemas"));

    finding
        .help(format!("{step} once nothing else is in the way"))
        .command(cx.policy.fix_command(&flags))
}
