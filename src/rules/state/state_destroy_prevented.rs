//! Reports the objects at which a plan stops, because it would have to destroy them and their block forbids that.

use super::losses::{Losses, with_places};
use super::moved_blocks;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::outlook::Cause;
use crate::model::policy::Need;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("state-destroy-prevented"),
    severity: Severity::Error,
    fix: "with `--select state-destroy-prevented,state-would-destroy`, where a move is proved",
    summary: "`prevent_destroy` would stop the next plan",
    explanation: "`prevent_destroy = true` in a resource's `lifecycle` makes `plan` fail instead of destroying \
        one of its objects. That happens when the block stays and loses an instance, also because the module \
        around it does, and when an instance is tainted and so must be replaced.\n\n\
        It is a warning if it rests on the default of a variable. A block that is renamed or deleted protects \
        nothing, and `state-would-destroy` reports its objects.",
    tags: &[Tag::State],
    needs: &[Need::Pairing],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "The state has two disks, and `count` went down to 1.",
    input: fixture!("state-destroy-prevented/fires", ["main.tf"], listed: ["terraform.tfstate"]),
    repair: Repair::ByHand(&[]),
    solution: "Restore the count. If the second disk is to go, turn `prevent_destroy` off for one apply instead.",
    repaired: fixture!("state-destroy-prevented/example-repaired", ["main.tf"]),
};

/// What the objects of one finding share.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    is_tainted: bool,
    /// If they have new addresses, the doubt about their moves.
    moves: Option<Option<&'static str>>,
}

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(root) = cx
        .model
        .root(file.root)
        .filter(|root| root.plans_from(file))
    else {
        return Vec::new();
    };

    let protected = file
        .outlook
        .losses()
        .filter(|(_, loss)| loss.protected_by.is_some());
    let groups = Losses::grouped(file, protected, |loss| Kind {
        is_tainted: loss.cause == Cause::Tainted,
        moves: loss
            .saved_at
            .as_ref()
            .map(|(_, index)| file.outlook.proposals[*index].doubt),
    });

    let report = |(kind, losses): (Kind, Losses)| {
        let verb = if kind.is_tainted {
            "replace"
        } else {
            "destroy"
        };
        let finding = losses.finding(true, |objects| {
            format!("the next plan would have to {verb} {objects}, which `prevent_destroy` forbids")
        });

        let protections = losses
            .members
            .iter()
            .filter_map(|(_, loss)| loss.protected_by.as_ref());
        let finding = with_places(finding, protections, "this forbids it")
            .note("`plan` stops with \"Instance cannot be destroyed\"");
        if kind.moves.is_some() {
            moved_blocks::offer(cx, root, &losses, finding)
        } else if kind.is_tainted {
            finding.help("it is tainted; if it works, run `untaint`, and to destroy it and make it anew, turn `prevent_destroy` off")
        } else {
            finding.help("restore the instance or move it to its new key; to destroy it, turn `prevent_destroy` off for one apply")
        }
    };
    groups.map(report).collect()
}
