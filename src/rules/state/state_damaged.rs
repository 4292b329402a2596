use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::Content;

pub const RULE: Rule = Rule {
    id: RuleId("state-damaged"),
    severity: Severity::Error,
    fix: "no",
    summary: "A state cannot be loaded",
    explanation: "The file is cut off, is not JSON, holds an instance twice or has an unknown format version. It is never \
        written, and no upload is offered for it. Restore it from a backup or an earlier object version, or \
        download it again.",
    needs: &[],
    check: Check::State(check),
};

fn check(_: &Context, file: &StateFile) -> Vec<Finding> {
    let finding = match file.content() {
        Content::Damaged(damage) => {
            let message = format!("this state cannot be loaded: {}", damage.cause);
            Finding::new(
                Severity::Error,
                Location::at(&file.path, damage.position),
                message,
            )
            .help("download it again, or restore it from a backup or an earlier object version")
        }
        // It only stops Terraform where Terraform looks for a state.
        Content::Other(kind) => Finding::new(
            Severity::error_if(file.workspace.is_some()),
            &file.path,
            format!("this is {kind}, not a state"),
        )
        .help("give it another name, or leave it out with --exclude"),
        Content::State(_) | Content::Empty | Content::Encrypted => return Vec::new(),
    };
    vec![finding]
}
