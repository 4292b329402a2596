//! Reports a locked provider that is missing from a root's existing `.terraform` folder.

use super::selection;
use crate::lockfile::LockEntry;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, command};

pub const RULE: Rule = Rule {
    id: RuleId("plugin-not-installed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "`.terraform` exists but lacks a locked provider",
    explanation: "`init` installs the providers that the lock file lists into the root's \
        `.terraform` folder. That folder exists here, but it lacks the locked version of a \
        provider. Either the lock file changed after the last `init`, or a cached copy of \
        `.terraform` was only partly restored.\n\n\
        In this working copy, `plan` stops with `Required plugins are not installed` until you \
        run `init` again.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    root.not_installed
        .iter()
        .filter_map(|provider| selection::lock_entry(root, provider))
        .map(|entry| report(cx, root, entry))
        .collect()
}

fn report(cx: &Context, root: &Root, entry: &LockEntry) -> Finding {
    let message = format!(
        "{} {} is locked but not installed",
        entry.provider.short(),
        entry.version
    );

    Finding::new(Severity::Warning, &entry.header, message)
        .provider(&entry.provider)
        .note("in this working copy, `plan` stops with \"Required plugins are not installed\"")
        .help("initialise the root again")
        .command(command::in_root(cx, root, &["init"]))
}
