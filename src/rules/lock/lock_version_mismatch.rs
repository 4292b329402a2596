//! Reports a locked version that the constraints of the root and its modules do not allow.
//!
//! There is no fix, because choosing another version of a provider is the user's decision.

use semver::Version;

use crate::lockfile::LockEntry;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, command, quotes};
use crate::value::addr::Provider;
use crate::value::constraint::Constraint;
use crate::value::release::{Release, Tool};

pub const RULE: Rule = Rule {
    id: RuleId("lock-version-mismatch"),
    severity: Severity::Error,
    fix: "no",
    summary: "The locked version breaks a constraint",
    explanation: "The lock file, `.terraform.lock.hcl`, records one version of each provider. \
        The root, or a module that it calls directly or indirectly, has a version constraint \
        that does not allow the recorded version. `init` fails until it is run with `-upgrade`, \
        which picks the versions anew.\n\n\
        There is no fix, because terraform-doctor never changes a locked version.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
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
    if init_accepts(&entry.version, &constraint, &lock.release) {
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
        .help("relax the constraint, or choose new versions")
        .command(command::in_root(cx, root, &["init", "-upgrade"]));

    for term in root.terms(&provider) {
        if !term.constraint.allows(&entry.version) {
            let requirement = format!("{} requires {}", term.node.path, term.constraint);
            finding = finding.related(term.span, requirement);
        }
    }
    Some(finding)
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

fn init_accepts(version: &Version, constraint: &Constraint, release: &Release) -> bool {
    if constraint.is_empty() || constraint.allows(version) {
        return true;
    }

    // Before Terraform 1.9, a constraint that names a prerelease overrode all the others.
    !release.is_from(Tool::Terraform, 1, 9) && constraint.allows_before_1_9(version)
}
