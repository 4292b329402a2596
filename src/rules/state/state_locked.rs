use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("state-locked"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Someone holds the lock on a state",
    explanation: "`plan`, `apply` and `fix` fail while the lock is held. A local lock ends with the process that holds it. A \
        lock in S3 or DynamoDB never expires, so one that a crashed job left behind must be removed with \
        `force-unlock`. terraform-doctor never does that for you.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(holder) = &file.snapshot.holder else {
        return Vec::new();
    };
    let finding = Finding::new(
        Severity::Warning,
        &file.path,
        format!("this state is locked by {}", holder.holder()),
    )
    .note("other runs stop with \"Error acquiring the state lock\"");
    if file.snapshot.remote.is_none() {
        return vec![
            finding
                .help("wait for that process to end, which frees the lock; `force-unlock` cannot"),
        ];
    }
    let id = if holder.id.is_empty() || holder.id.starts_with('-') {
        "LOCK-ID"
    } else {
        &holder.id
    };
    let command = advice::on_state(cx, file, cx.release_of(file).tool, &["force-unlock", id]);
    let place = if file.workspace.is_none() {
        " in its root and workspace"
    } else {
        ""
    };
    vec![
        finding
            .help(format!(
                "wait; or, if you are sure that this run is dead, unlock it{place}"
            ))
            .command(command),
    ]
}
