//! Reports what the target does not have: a feature of a later release, one of the other tool, or
//! a name that no release knows.
//!
//! What a release once had and then lost belongs to `removed-syntax` and `removed-backend`.

use super::backend_uses::{self, BackendUse, SetArgument};
use super::feature_uses::{self, UseInRoot};
use super::wording;
use crate::known::features::{self, Absence, Feature};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("unsupported-feature"),
    severity: Severity::Error,
    fix: "no",
    summary: "A feature that the target does not have yet, or that only the other tool has",
    explanation: "Each release adds to the language, and since Terraform 1.5 the two tools have \
        added different things. This rule reports a block, argument, function, named value, \
        backend or backend argument that the target (the release that you check against) does not \
        have. It names the oldest release that would do, or says that only the other tool has the \
        feature. Test files count too, because `init` reads them from 1.6 on.\n\n\
        A function fails only when it is evaluated. A call inside `try`, `can`, a conditional, a \
        loop or a `dynamic` block may never be, so it is only a warning. So is `x != null && x.a` \
        for a release that evaluates both sides, since `x` may never be null.\n\n\
        The rule also reports a name that no known release has, which is usually misspelt. That is \
        an error only if you give `--target`, and that release is one that terraform-doctor knows. \
        The arguments of resources and providers are not checked, because their providers define \
        them.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root calls `strcontains()`, and is checked against Terraform 1.3.",
    input: fixture!("unsupported-feature/example", ["args", "main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Move to Terraform 1.5, or use a function that 1.3 has.",
    repaired: fixture!("unsupported-feature/example-repaired", ["args", "main.tf"]),
};

/// The kinds of `BackendConfig` that are blocks of their own, and are judged as such.
const NOT_BACKENDS: [&str; 3] = ["cloud", "state_store", "_local"];

const NOWHERE: Absence = Absence {
    added_in: None,
    in_other_tool: None,
    is_ignored: false,
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings: Vec<Finding> = feature_uses::all(root)
        .iter()
        .filter_map(|used| check_use(cx, root, used))
        .collect();

    for backend in backend_uses::all(root) {
        if !NOT_BACKENDS.contains(&backend.kind()) {
            findings.extend(check_backend(cx, &backend));
        }
    }
    findings
}

fn check_use(cx: &Context, root: &Root, used: &UseInRoot) -> Option<Finding> {
    let absence = features::absence(used.found.feature, &root.release)?;
    let wording = wording::of_use(used);

    let message = format!("{} {}", wording.subject, absence.phrase());
    let finding = Finding::new(
        Severity::error_if(used.guard.is_none()),
        used.location(),
        message,
    )
    .note(wording.consequence(used.guard, &root.release));
    Some(finish(cx, root, finding, &absence, wording.help))
}

fn check_backend(cx: &Context, backend: &BackendUse) -> Vec<Finding> {
    let release = &backend.root.release;
    let kind = Feature::Backend(&backend.config.kind);

    let absence = match features::known(kind) {
        Some(_) => features::absence(kind, release),
        None => Some(NOWHERE),
    };
    if let Some(absence) = absence {
        let message = format!("the {} backend {}", backend.config.kind, absence.phrase());
        return vec![finish(
            cx,
            backend.root,
            backend.refused_kind(message),
            &absence,
            features::known(kind).map_or("", |_| wording::of_feature(kind, "").help),
        )];
    }

    if !features::lists_arguments_of(&backend.config.kind) || features::refuses(kind, release) {
        return Vec::new();
    }
    let arguments = backend.arguments();
    arguments
        .iter()
        .filter_map(|set| check_argument(cx, backend, set))
        .collect()
}

fn check_argument(cx: &Context, backend: &BackendUse, set: &SetArgument) -> Option<Finding> {
    let feature = Feature::BackendArgument {
        backend: backend.kind(),
        name: set.name,
    };

    let absence = match features::known(feature) {
        Some(_) => features::absence(feature, &backend.root.release)?,
        // Terragrunt has keys of its own, and one -backend-config may be meant for other roots.
        None => backend.is_in_configuration(set).then_some(NOWHERE)?,
    };

    let subject = wording::of_feature(feature, "").subject;
    let finding = backend.refused_argument(set, format!("{subject} {}", absence.phrase()));
    Some(finish(cx, backend.root, finding, &absence, ""))
}

/// Adds the next step, and makes a warning of what may load after all.
fn finish(
    cx: &Context,
    root: &Root,
    mut finding: Finding,
    absence: &Absence,
    instead: &str,
) -> Finding {
    let is_nowhere = absence.added_in.is_none() && absence.in_other_tool.is_none();
    if root.release.is_unknown() || (is_nowhere && cx.policy.target.is_none()) {
        finding.severity = Severity::Warning;
        finding.notes = vec![format!(
            "a release after {} may have it",
            root.release.tool.newest()
        )];
    }

    if absence.is_ignored {
        finding.severity = Severity::Warning;
        finding.notes = vec![format!("{} ignores it in silence", root.release)];
    }

    let instead = match instead {
        "" if is_nowhere => "check its spelling",
        "" => "do without it",
        advice => advice,
    };
    finding.help(match (&absence.added_in, &absence.in_other_tool) {
        (Some(release), _) => format!("move to {}, or {instead}", release.short_name()),
        (None, Some(Release { tool, .. })) => {
            format!(
                "{instead}; if {tool} runs this root, give --target {}",
                tool.command()
            )
        }
        (None, None) => instead.to_owned(),
    })
}
