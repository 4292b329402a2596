//! Reports a state whose lock someone holds.
//!
//! There is never a fix, because only the user can know that the holder is dead.

use super::commands;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::lock_info::LockInfo;

pub const RULE: Rule = Rule {
    id: RuleId("state-locked"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Someone holds the lock on a state",
    explanation: "Terraform locks a state while it works on it, so that two runs cannot change \
        it at once. While someone else holds the lock, `terraform plan`, `terraform apply` and \
        `terraform-doctor fix` all fail.\n\n\
        The lock on a local state ends with the process that holds it. A lock in a remote backend \
        never expires, so one that a crashed job left behind must be removed with `terraform \
        force-unlock`. terraform-doctor never does that for you. A lock has no heartbeat, so its age does \
        not show that its holder is dead, and freeing that of a live run can lose its changes.\n\n\
        The `http` backend does not show its lock to a scan. In S3, a lock file is reported even if the \
        backend names only a table, and a table's lock if `--dynamodb-table` names that table.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "A `terraform apply` is running and holds the lock on `terraform.tfstate`. It has \
        described itself in a file beside the state. That file alone, without the running \
        process, is no lock.",
    input: fixture!(
        "state-locked/fires",
        [".terraform.tfstate.lock.info"],
        listed: ["terraform.tfstate"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Wait for the run to end. Terraform then releases the lock and deletes its \
        description, which leaves only the state.",
    repaired: fixture!(
        "state-locked/example-repaired",
        [],
        listed: ["terraform.tfstate"]
    ),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(lock) = &file.snapshot.holder else {
        return Vec::new();
    };

    let message = format!(
        "this state is locked by {}",
        lock.describe_holder(cx.policy.now)
    );
    let finding = Finding::new(Severity::Warning, &file.path, message)
        .note("other runs stop with \"Error acquiring the state lock\"");

    let Some(remote) = &file.snapshot.remote else {
        let help = "wait for that process to end, which frees the lock; `force-unlock` cannot";
        return vec![finding.help(help)];
    };
    if let Some(words) = &remote.break_lock {
        let help = "wait; or, if you are sure that its holder is dead, break the lock, which `force-unlock` cannot";
        let command = cx.policy.shell.command(words.iter().map(String::as_str));
        return vec![finding.help(help).command(command)];
    }

    let help = if file.workspace.is_some() {
        "wait; or, if you are sure that this run is dead, unlock it"
    } else {
        "wait; or, if you are sure that this run is dead, unlock it in its root and workspace"
    };
    vec![finding.help(help).command(force_unlock(cx, file, lock))]
}

fn force_unlock(cx: &Context, file: &StateFile, lock: &LockInfo) -> String {
    // The id comes from whoever took the lock, and must not be mistaken for an option.
    let id = if lock.id.is_empty() || lock.id.starts_with('-') {
        "LOCK-ID"
    } else {
        &lock.id
    };

    let tool = cx.release_of(file).tool;
    commands::in_backend(cx, file, tool, &["force-unlock", id])
}
