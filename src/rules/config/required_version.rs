//! Reports `required_version` constraints that contradict each other or exclude the target.
//!
//! Without `--target` the user has named no release, so one that is excluded is only a warning.

use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::{ModuleConstraint, Root};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::constraint::{Constraint, Dialect, clash};
use crate::value::release::{Tool, V0_12, V0_13};
use crate::value::source::Spanned;

pub const RULE: Rule = Rule {
    id: RuleId("required-version"),
    severity: Severity::Error,
    fix: "with `--move-pins`",
    summary: "`required_version` excludes the target, or every release",
    explanation: "A module's `required_version` says which releases of Terraform may run it, \
        and the running release must satisfy it in every module. This rule reports modules \
        whose constraints no release satisfies together. It also reports a constraint that \
        excludes the target (the release that you check against). Without `--target` the root is \
        checked against the newest release, which you may not mean to use, so that is only a \
        warning, unless the constraint is in a fetched module. Terragrunt's \
        `terraform_version_constraint` is compared with the target in the same way.\n\n\
        OpenTofu compares `required_version` with its own version number. From OpenTofu 1.12 \
        on, it makes that comparison only for constraints in `.tofu` files and in `language` \
        blocks.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root allows only Terraform 0.14, and the target is 1.9.",
    input: fixture!("required-version/example", ["args", "main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Allow the release that you are moving to.",
    repaired: fixture!("required-version/example-repaired", ["args", "main.tf"]),
};

const NAME_THE_RELEASE: &str = "name the release that you use, or want to use, with --target";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::from_iter(check_terragrunt(cx, root));
    if let Some(finding) = check_for_conflict(root) {
        findings.push(finding);
        return findings;
    }

    let mut excluding = root.core_terms();
    excluding.retain(|term| !term.constraint.allows(&root.release.version));

    // The user cannot change a fetched module's constraint, whichever release they mean to use.
    let (errors, warnings): (Vec<_>, Vec<_>) = excluding
        .iter()
        .partition(|term| cx.policy.target.is_some() || term.span.source.path.is_fetched());
    findings.extend(
        errors
            .iter()
            .map(|term| report_excluded_target(cx, root, term)),
    );
    findings.extend(
        warnings
            .first()
            .map(|term| report_excluded_default(root, term)),
    );
    findings
}

/// Terragrunt compares its constraint with the release before it runs any command.
fn check_terragrunt(cx: &Context, root: &Root) -> Option<Finding> {
    let Spanned { value, span } = root.excluding_terragrunt_constraint()?;
    let message = format!(
        "Terragrunt's constraint \"{value}\" excludes {}",
        root.release
    );

    if cx.policy.target.is_none() {
        let message = format!("{message}, against which the root was checked");
        return Some(Finding::new(Severity::Warning, &span, message).help(NAME_THE_RELEASE));
    }

    let finding = Finding::new(Severity::Error, &span, message)
        .note("Terragrunt stops with \"is not compatible with the version Terragrunt requires\"")
        .help(change_the_constraint(cx));
    Some(with_stops(finding, root, value))
}

fn report_excluded_default(root: &Root, term: &ModuleConstraint) -> Finding {
    let message = format!(
        "required_version {} excludes {}, against which the root was checked",
        term.span.text(),
        root.release
    );

    Finding::new(Severity::Warning, term.span, message).help(NAME_THE_RELEASE)
}

fn check_for_conflict(root: &Root) -> Option<Finding> {
    let conflicting = clash(Dialect::Core, root.core_terms(), |term| term.constraint)?;

    let finding = advice::report_conflict(&root.release.tool.to_string(), &conflicting)?;
    Some(finding.note(consequence(root)).help("relax one of them"))
}

fn change_the_constraint(cx: &Context) -> &'static str {
    if cx.policy.move_pins {
        "change the constraint once nothing else keeps the root from the target"
    } else {
        "change the constraint as part of the upgrade, by hand or with --move-pins"
    }
}

fn report_excluded_target(cx: &Context, root: &Root, term: &ModuleConstraint) -> Finding {
    let message = format!(
        "required_version {} excludes {}",
        term.span.text(),
        root.release
    );
    let help = if term.node.is_remote {
        "move to a version of this module that allows it; a new version can destroy objects, so read its plan"
    } else {
        change_the_constraint(cx)
    };
    let finding = Finding::new(Severity::Error, term.span, message)
        .note(consequence(root))
        .help(help);
    with_stops(finding, root, term.constraint)
}

/// Adds the releases that a root must pass through, because `constraint` holds it below them.
fn with_stops(mut finding: Finding, root: &Root, constraint: &Constraint) -> Finding {
    // A root that is held below 0.13 must have legacy addresses in its state. That is only inferred
    // for a state that was not read; the state rules report on one that was.
    let is_below_0_13 = constraint.lowest_from(&V0_13).is_none();
    if is_below_0_13 && root.state_not_read.is_some() && !root.release.is_0_13() {
        finding = upgrade::through_0_13(finding);
    }

    let is_below_0_12 = constraint.lowest_from(&V0_12).is_none();
    if is_below_0_12 {
        finding = upgrade::through_0_12(finding);
    }
    finding
}

fn consequence(root: &Root) -> String {
    if root.release.is_from(Tool::Tofu, 1, 12) {
        return "`init` refuses the module".to_owned();
    }
    format!(
        "`init` stops with \"Unsupported {} Core version\"",
        root.release.tool
    )
}
