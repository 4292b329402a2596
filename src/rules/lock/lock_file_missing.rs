//! Reports a root that needs providers and has no lock file.
//!
//! A module that is only meant to be called is left alone, because Terraform reads the lock file of
//! the root and no other.

use super::advice;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-file-missing"),
    severity: Severity::Note,
    fix: "if selected by id",
    summary: "A root that needs providers has no lock file",
    explanation: "This root needs providers but has no lock file, `.terraform.lock.hcl`, to \
        record which versions of them it uses. Each `init` in a clean checkout picks the newest \
        allowed versions, so two runs of the same commit can differ.\n\n\
        `init -lockfile=readonly` may not create the file, so it fails. If your pipeline runs \
        it that way, pass `--lockfile readonly`, and this finding becomes an error.\n\n\
        Creating the file can mean downloading every provider, so the fix is offered only if \
        you ask for it with `--select lock-file-missing`. Only then is a folder reported that may be a \
        module, because it has no backend, provider block or state.",
    tags: &[Tag::Lock, Tag::Advice],
    needs: &[Need::PackageHashes, Need::NewLockFiles],
    example: EXAMPLE,
    check: Check::Lock(check),
};

const EXAMPLE: Example = Example {
    problem: "This root requires a provider and has no `.terraform.lock.hcl`. `../mirror` is a \
        filesystem mirror that holds the provider for both platforms.",
    input: fixture!("lock-file-missing/fires", ["args", "main.tf"]),
    repair: Repair::Fix,
    solution: "Because the rule is selected by its id, a lock file is created.",
    repaired: fixture!(
        "lock-file-missing/example-repaired",
        [".terraform.lock.hcl"]
    ),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root) else {
        return Vec::new();
    };
    // Selecting the rule asks for lock files, also where nothing else shows that a folder is a root.
    let may_be_module =
        root.is_library() || (root.may_be_module() && !cx.policy.is_chosen(RULE.id));
    if lock.exists || may_be_module || root.release.is_0_13() {
        return Vec::new();
    }
    let providers = cx.model.missing_providers(lock);
    if providers.is_empty() {
        return Vec::new();
    }

    let severity = if cx.policy.readonly && !root.may_be_module() {
        Severity::Error
    } else {
        Severity::Note
    };
    let finding = Finding::new(severity, &root.dir, "this root has no lock file")
        .note("each clean `init` picks provider versions anew; with -lockfile=readonly it fails");

    // The file is created only if every provider can be locked.
    let additions: Option<Vec<LockChange>> = providers
        .iter()
        .map(|provider| lock.addable.get(provider).cloned().map(LockChange::Add))
        .collect();
    let finding = match additions {
        Some(changes) => advice::offer_entries(cx, lock, finding.help("create one"), changes),
        None => advice::with_providers_lock(cx, lock, finding.help("create one and commit it; that locks the newest allowed versions, so first require those in use")),
    };
    vec![finding]
}
