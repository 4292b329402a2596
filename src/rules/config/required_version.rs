//! Reports `required_version` constraints that contradict each other or exclude the target.
//!
//! Without `--target` the user has named no release, so one that is excluded is only a warning.

use semver::Version;

use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::{ModuleConstraint, Root};
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::constraint::{Dialect, clash};
use crate::value::release::{Tool, V0_13};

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
        warning.\n\n\
        OpenTofu compares `required_version` with its own version number. From OpenTofu 1.12 \
        on, it makes that comparison only for constraints in `.tofu` files and in `language` \
        blocks.",
    needs: &[],
    check: Check::Root(check),
};

const V0_12: Version = Version::new(0, 12, 0);

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    if let Some(finding) = check_for_conflict(root) {
        return vec![finding];
    }

    let terms = root.core_terms();
    let mut excluding = terms
        .iter()
        .filter(|term| !term.constraint.allows(&root.release.version));
    if cx.policy.target.is_some() {
        return excluding
            .map(|term| report_excluded_target(root, term))
            .collect();
    }
    excluding
        .next()
        .map(|term| report_excluded_default(root, term))
        .into_iter()
        .collect()
}

fn report_excluded_default(root: &Root, term: &ModuleConstraint) -> Finding {
    let message = format!(
        "required_version {} excludes {}, against which the root was checked",
        term.span.text(),
        root.release
    );

    Finding::new(Severity::Warning, term.span, message)
        .help("name the release that you use, or want to use, with --target")
}

fn check_for_conflict(root: &Root) -> Option<Finding> {
    let conflicting = clash(Dialect::Core, root.core_terms(), |term| term.constraint)?;

    let finding = advice::report_conflict(&root.release.tool.to_string(), &conflicting)?;
    Some(finding.note(consequence(root)).help("relax one of them"))
}

fn report_excluded_target(root: &Root, term: &ModuleConstraint) -> Finding {
    let message = format!(
        "required_version {} excludes {}",
        term.span.text(),
        root.release
    );
    let help = if term.node.installed {
        "move to a version of this module that allows it"
    } else {
        "change the constraint as part of the upgrade, by hand or with --move-pins"
    };
    let mut finding = Finding::new(Severity::Error, term.span, message)
        .note(consequence(root))
        .help(help);

    // A root that is held below 0.13 must have legacy addresses in its state. That is only inferred
    // for a state that was not read; the state rules report on one that was.
    let is_below_0_13 = term.constraint.lowest_from(&V0_13).is_none();
    if is_below_0_13 && root.state_not_read.is_some() && !root.release.is_0_13() {
        finding = upgrade::through_0_13(finding);
    }

    let is_below_0_12 = term.constraint.lowest_from(&V0_12).is_none();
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
