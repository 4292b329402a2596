//! Reports a locked provider that is missing from a root's existing `.terraform` folder, or whose
//! copy there is damaged.

use super::selection;
use crate::lockfile::LockEntry;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::plugins::MirrorPackage;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command};

pub const RULE: Rule = Rule {
    id: RuleId("plugin-not-installed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "`.terraform` exists but lacks a sound copy of a locked provider",
    explanation: "`init` installs the providers that the lock file lists into the root's \
        `.terraform` folder. That folder exists here, but it lacks the locked version of a \
        provider. Either the lock file changed after the last `init`, or a cached copy of \
        `.terraform` was only partly restored.\n\n\
        In this working copy, `plan` stops with `Required plugins are not installed` until you \
        run `init` again.\n\n\
        The rule also reports a copy that matches no hash in the lock file, as happens when a \
        download is cut short. It hashes only copies of up to 4 MiB, unless you select it by its id.",
    tags: &[],
    needs: &[Need::InstalledHashes],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root has a `.terraform` folder, but the provider that its lock file names \
        is not in it.",
    input: fixture!(
        "plugin-not-installed/fires",
        ["main.tf", ".terraform.lock.hcl"],
        listed: [".terraform/environment"]
    ),
    repair: Repair::ByHand(&["terraform init"]),
    solution: "Initialise the root again, which installs the provider.",
    repaired: fixture!(
        "plugin-not-installed/example-repaired",
        [],
        listed: [".terraform/providers/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
    ),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let missing = root
        .not_installed
        .iter()
        .filter_map(|provider| selection::lock_entry(root, provider))
        .map(|entry| report(cx, root, entry));
    let altered = root.altered_plugins.iter().filter_map(|package| {
        let entry = selection::lock_entry(root, &package.provider)?;
        Some(report_altered(cx, root, entry, package))
    });

    missing.chain(altered).collect()
}

fn report_altered(
    cx: &Context,
    root: &Root,
    entry: &LockEntry,
    package: &MirrorPackage,
) -> Finding {
    let message = format!(
        "the installed {} {} matches no locked hash",
        entry.provider.short(),
        entry.version
    );

    Finding::new(Severity::Warning, &entry.header, message)
        .provider(&entry.provider)
        .platform(Some(&package.platform))
        .related(&package.path, "this copy")
        .note("in this working copy, `plan` refuses to start it")
        .help("delete that copy, and the one in the plugin cache if it links there; then initialise the root again")
        .command(command::in_root(cx, root, &["init"]))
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
