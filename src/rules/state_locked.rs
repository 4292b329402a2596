use super::{Check, Cx, Rule};
use crate::config::s3::DEFAULT_WORKSPACE;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::stored::StateFile;

pub const RULE: Rule = Rule {
    id: RuleId("state-locked"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Someone holds the lock on a state",
    explanation: "`plan`, `apply` and `fix` fail while the lock is held. A local lock ends with the process that holds it. A \
        lock in S3 or DynamoDB never expires, so one that a crashed job left behind must be removed with \
        `force-unlock`. terraform-doctor never does that for you.",
    check: Check::State(check),
};

fn check(cx: &Cx, file: &StateFile) -> Vec<Finding> {
    let Some(holder) = &file.snapshot.holder else { return Vec::new() };
    let finding = Finding::new(Severity::Warning, &file.path, format!("this state is locked by {}", holder.holder()))
        .note("other runs stop with \"Error acquiring the state lock\"");
    if file.snapshot.remote.is_none() {
        return vec![finding.help("wait for that process to end, which frees the lock; `force-unlock` cannot")];
    }
    let workspace = file
        .workspace
        .as_ref()
        .filter(|name| *name != DEFAULT_WORKSPACE)
        .map(|name| format!(" in the workspace {name}"));
    let words = cx.model.root(file.root).map_or(vec!["terraform".to_owned()], |root| root.command_words());
    let id = if holder.id.is_empty() || holder.id.starts_with('-') { "LOCK-ID" } else { &holder.id };
    let command = cx.policy.shell.command(words.iter().map(String::as_str).chain(["force-unlock", id]));
    vec![
        finding
            .help(format!(
                "wait; or, if you are sure that this run is dead, unlock it{}",
                workspace.unwrap_or_default()
            ))
            .command(command),
    ]
}
