use super::advice;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("lock-file-missing"),
    severity: Severity::Note,
    fix: "if selected by id",
    summary: "A root that needs providers has no lock file",
    explanation: "Each clean `init` picks the newest allowed versions, so two runs of one commit can differ. `init \
        -lockfile=readonly` fails, which makes this an error under `--lockfile readonly`.",
    needs: &[Need::PackageHashes, Need::NewLockFiles],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx
        .model
        .root(lock.root)
        .filter(|root| !lock.exists && !root.is_library())
    else {
        return Vec::new();
    };
    let missing_providers = lock.missing_providers(cx.model);
    if missing_providers.is_empty() {
        return Vec::new();
    }
    let finding = Finding::new(
        if cx.policy.readonly {
            Severity::Error
        } else {
            Severity::Note
        },
        &root.dir,
        "this root has no lock file",
    )
    .note("each clean `init` picks provider versions anew; with -lockfile=readonly it fails");
    let additions: Option<Vec<LockChange>> = missing_providers
        .iter()
        .map(|provider| lock.addable.get(provider).cloned().map(LockChange::Add))
        .collect();
    vec![match additions {
        Some(changes) => finding
            .help("create one")
            .fix(advice::lock_fix(cx, lock, changes)),
        None => finding
            .help("create one and commit it")
            .command(advice::providers_lock(cx, lock)),
    }]
}
