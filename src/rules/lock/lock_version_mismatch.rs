//! Reports a locked version that the constraints of the root and its modules do not allow.
//!
//! Choosing another version of a provider is the user's decision, so the fix waits for `--upgrade`.

use super::advice;
use crate::lockfile::LockEntry;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::upgrade::init_accepts;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command, quotes};
use crate::value::addr::Provider;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-version-mismatch"),
    severity: Severity::Error,
    fix: "with --upgrade, and a mirror or --online",
    summary: "The locked version breaks a constraint",
    explanation: "The lock file, `.terraform.lock.hcl`, records one version of each provider. \
        The root, or a module that it calls directly or indirectly, has a version constraint \
        that does not allow the recorded version. `init` fails until it is run with `-upgrade`, \
        which picks the versions anew.\n\n\
        `fix --upgrade` moves only the entries that break a constraint, each to the newest \
        version that is allowed, and leaves every other provider where it is. It needs a mirror \
        or `--online`, and all the root's modules must have been read. Without that flag, no \
        locked version ever changes.",
    tags: &[Tag::Lock],
    needs: &[Need::PackageHashes, Need::Upgrades],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "The constraint was raised to `~> 1.0`, but the lock file still holds 0.9.0. \
        `../mirror` has version 1.0.0.",
    input: fixture!(
        "lock-version-mismatch/example",
        ["args", "main.tf", ".terraform.lock.hcl"]
    ),
    repair: Repair::Fix,
    solution: "The entry moves to the newest version that the constraint allows.",
    repaired: fixture!(
        "lock-version-mismatch/example-repaired",
        ["args", ".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };

    lock.file
        .entries
        .iter()
        .filter_map(|entry| check_entry(cx, lock, root, entry))
        .collect()
}

fn check_entry(cx: &Context, lock: &Lock, root: &Root, entry: &LockEntry) -> Option<Finding> {
    let provider = provider_locked_by(entry, lock, root);
    let constraint = root.constraint(&provider);
    if init_accepts(entry, &constraint, &lock.release) {
        return None;
    }

    // If no version at all would do, `constraint-conflict` reports that.
    let is_satisfiable = constraint.lowest().is_some();
    if !is_satisfiable {
        return None;
    }

    let message = format!(
        "{} is locked at {}, but must be {constraint}",
        entry.provider.short(),
        entry.version
    );
    let mut finding = Finding::new(Severity::Error, &entry.version_span, message)
        .provider(&entry.provider)
        .note(quotes::no_matching_version(root.release.tool))
        .help("relax the constraint, or choose a new version, as this does for every provider and module");

    for term in root.terms(&provider) {
        if !term.constraint.allows(&entry.version) {
            let requirement = format!("{} requires {}", term.node.path, term.constraint);
            finding = finding.related(term.span, requirement);
        }
    }

    if let Some(upgrade) = lock.upgrades.get(&entry.provider) {
        finding = advice::offer_upgrade(lock, upgrade, finding);
    } else if cx.policy.upgrades.is_empty() && provider == entry.provider {
        let online = (!cx.policy.online).then_some("--online");
        let flags = Vec::from_iter(["--upgrade"].into_iter().chain(online));
        finding = finding
            .help("relax the constraint, or move this entry alone, or choose all versions anew")
            .command(cx.policy.fix_command(&flags));
    }
    Some(finding.command(command::in_root(cx, root, &["init", "-upgrade"])))
}

/// The provider that `init` will hold to the entry's version.
///
/// That is the entry's own, except that OpenTofu carries the versions of HashiCorp's providers over
/// to its own registry when the file has no entry for them there.
fn provider_locked_by(entry: &LockEntry, lock: &Lock, root: &Root) -> Provider {
    if lock.is_on_wrong_registry(entry, Some(root)) && entry.provider.namespace() == "hashicorp" {
        let moved = entry.provider.on_registry_of(Tool::Tofu);
        if lock.file.entry(&moved).is_none() {
            return moved;
        }
    }
    entry.provider.clone()
}
