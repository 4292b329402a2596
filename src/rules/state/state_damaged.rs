//! Reports a file that should be a state but cannot be loaded as one, because it is damaged or is
//! a file of another kind. Nothing of its content is quoted.

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::{Content, Damage, OtherContent};

pub const RULE: Rule = Rule {
    id: RuleId("state-damaged"),
    severity: Severity::Error,
    fix: "no",
    summary: "A state cannot be loaded",
    explanation: "A state is the JSON file in which Terraform records the resources that it \
        manages. This one cannot be loaded, because it is cut off, is not JSON, holds the same \
        resource instance twice or has an unknown format version.\n\n\
        terraform-doctor never writes a damaged state, and offers no command to upload it. \
        Restore it from a backup or from an earlier version of the stored object, or download \
        it again.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    check: Check::State(check),
};

fn check(_: &Context, file: &StateFile) -> Vec<Finding> {
    match file.content() {
        Content::Damaged(damage) => vec![report_damage(file, damage)],
        Content::Other(kind) => vec![report_other_content(file, kind)],
        Content::State(_) | Content::Empty | Content::Encrypted => Vec::new(),
    }
}

fn report_damage(file: &StateFile, damage: &Damage) -> Finding {
    let location = Location::at(&file.path, damage.position);
    let message = format!("this state cannot be loaded: {}", damage.cause);

    Finding::new(Severity::Error, location, message)
        .help("download it again, or restore it from a backup or an earlier object version; take the newest, since \
            what was created after it is forgotten")
}

fn report_other_content(file: &StateFile, kind: &OtherContent) -> Finding {
    // Such a file stops Terraform only if it lies where Terraform looks for a state.
    let severity = Severity::error_if(file.workspace.is_some());

    Finding::new(severity, &file.path, format!("this is {kind}, not a state")).help(
        if file.workspace.is_some() {
            "put the real state back in its place; with none, `apply` creates every object again"
        } else {
            "give it another name, or leave it out with --exclude"
        },
    )
}
