use crate::lockfile::LockEntry;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule, command};
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("lock-version-mismatch"),
    severity: Severity::Error,
    fix: "no",
    summary: "The locked version breaks a constraint",
    explanation: "Some module in the tree does not allow the version in the lock file, so `init` fails until it is run with \
        `-upgrade`. terraform-doctor never changes a locked version.",
    needs: &[Need::PackageHashes],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };
    let report = |entry: &LockEntry| {
        // OpenTofu carries the versions of HashiCorp's providers over to its own registry.
        let is_carried = lock.is_on_wrong_registry(entry, Some(root))
            && entry.provider.namespace() == "hashicorp";
        let carried = Some(entry.provider.on_registry_of(Tool::Tofu))
            .filter(|moved| is_carried && lock.file.entry(moved).is_none());
        let provider = carried.as_ref().unwrap_or(&entry.provider);
        let (all, version) = (root.constraint(provider), &entry.version);
        let is_lenient = !lock.release.is_from(Tool::Terraform, 1, 9);
        // If no version at all would do, `constraint-conflict` says so.
        if all.is_empty()
            || all.allows(version)
            || is_lenient && all.allows_before_1_9(version)
            || all.lowest().is_none()
        {
            return None;
        }
        let message = format!(
            "{} is locked at {version}, but must be {all}",
            entry.provider.short()
        );
        let finding = Finding::new(Severity::Error, &entry.version_span, message)
            .provider(&entry.provider)
            .note("`init` stops with \"Failed to query available provider packages\"")
            .help("relax the constraint, or choose new versions")
            .command(command::in_root(cx, root, &["init", "-upgrade"]));
        let broken = root
            .terms(provider)
            .into_iter()
            .filter(|term| !term.constraint.allows(version));
        Some(broken.fold(finding, |finding, term| {
            finding.related(
                term.span,
                format!("{} requires {}", term.node.path, term.constraint),
            )
        }))
    };
    lock.file.entries.iter().filter_map(report).collect()
}
