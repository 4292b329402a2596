use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, command};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("plugin-not-installed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "`.terraform` exists but lacks a locked provider",
    explanation: "The lock file changed after the last `init`, or a cached `.terraform` was restored in part. In this \
        working copy `plan` stops at `Required plugins are not installed` until `init` runs again.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let report = |provider: &Provider| {
        let entry = root
            .lock
            .as_ref()
            .filter(|_| !root.release.is_0_13())?
            .entry(provider)?;
        let finding = Finding::new(
            Severity::Warning,
            &entry.header,
            format!(
                "{} {} is locked but not installed",
                provider.short(),
                entry.version
            ),
        )
        .provider(provider)
        .note("in this working copy, `plan` stops with \"Required plugins are not installed\"")
        .help("initialise the root again");
        Some(finding.command(command::in_root(cx, root, &["init"])))
    };
    root.not_installed.iter().filter_map(report).collect()
}
