use super::advice;
use crate::lockfile::change::LockChange;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("lock-entry-missing"),
    severity: Severity::Warning,
    fix: "with a mirror, the cache or --online",
    summary: "A needed provider is not in the lock file",
    explanation: "Plain `init` picks the newest allowed version and changes the file. `init -lockfile=readonly` fails, which \
        makes this an error under `--lockfile readonly`. The fix locks the version that `init` would pick, if \
        every module was read.",
    needs: &[Need::PackageHashes, Need::NewLockEntries],
    check: Check::Lock(check),
};

fn check(cx: &Context, lock: &Lock) -> Vec<Finding> {
    let Some(root) = cx.model.root(lock.root).filter(|_| lock.exists) else {
        return Vec::new();
    };
    let report = |provider: Provider| {
        let mut finding = Finding::new(
            Severity::error_if(cx.policy.readonly),
            &lock.file.source.path,
            format!("{} is needed but not locked", provider.short()),
        )
        .provider(&provider)
        .note(
            "`init` changes the file; with -lockfile=readonly it stops with \"Provider dependency changes detected\"",
        );
        finding = match root.uses(&provider).next() {
            Some((node, local)) => finding.related(&local.span, format!("{} needs it", node.path)),
            None => finding.note("the state or a test needs it"),
        };
        match lock.addable.get(&provider) {
            Some(offer) => {
                finding
                    .help(format!("lock version {}", offer.version))
                    .fix(advice::lock_fix(
                        cx,
                        lock,
                        vec![LockChange::Add(offer.clone())],
                    ))
            }
            None => advice::by_hand(cx, lock, finding),
        }
    };
    lock.missing_providers(cx.model)
        .into_iter()
        .map(report)
        .collect()
}
