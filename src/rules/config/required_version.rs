use semver::Version;

use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::ModuleConstraint;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::constraint::{Dialect, clash};
use crate::value::release::V0_13;

pub const RULE: Rule = Rule {
    id: RuleId("required-version"),
    severity: Severity::Error,
    fix: "no",
    summary: "`required_version` excludes the target, or every release",
    explanation: "Every module's `required_version` must allow the running release. It is compared with `--target` only if \
        that is given. OpenTofu compares it with its own version; from 1.12 it does so only in `.tofu` files and \
        `language` blocks.",
    needs: &[],
    check: Check::Root(check),
};

const SAYS: &str = "`init` stops with \"Unsupported Terraform Core version\"";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let conflict = clash(Dialect::Core, root.core_terms(), |term| term.constraint);
    if let Some(finding) =
        conflict.and_then(|terms| advice::clash(&root.release.tool.to_string(), &terms))
    {
        return vec![finding.note(SAYS).help("relax one of them")];
    }
    let report = |term: ModuleConstraint| {
        let mut finding = Finding::new(
            Severity::Error,
            term.span,
            format!(
                "required_version {} excludes {}",
                term.span.text(),
                root.release
            ),
        )
        .note(SAYS)
        .help(if term.node.installed {
            "move to a version of this module that allows it"
        } else {
            "widen the constraint as part of the upgrade"
        });
        // A state that was read speaks for itself.
        if root.state_not_read.is_some()
            && !root.release.is_0_13()
            && term.constraint.lowest_from(&V0_13).is_none()
        {
            finding = upgrade::through_0_13(finding);
        }
        if term
            .constraint
            .lowest_from(&Version::new(0, 12, 0))
            .is_none()
        {
            upgrade::through_0_12(finding)
        } else {
            finding
        }
    };
    let excludes = |term: &ModuleConstraint| {
        cx.policy.target.is_some() && !term.constraint.allows(&root.release.version)
    };
    root.core_terms()
        .into_iter()
        .filter(excludes)
        .map(report)
        .collect()
}
