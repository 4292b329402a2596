//! Reports the objects that the next plan would destroy because nothing declares their addresses.
//!
//! Each finding has the objects of one state that share a cause, and for which the same can be done.

use super::losses::{Losses, with_places};
use super::moved_blocks;
use crate::model::finding::{Finding, Severity, Tag};
use crate::model::outlook::{Cause, Evidence, Loss};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: moved_blocks::WRITING_RULE,
    severity: Severity::Error,
    fix: "with `--select`, where a move is proved",
    summary: "The next plan would destroy objects",
    explanation: "A state records each object under an address, such as `aws_db_instance.main` or \
        `module.app.aws_subnet.zone[0]`. A plan destroys every object whose address the configuration no \
        longer declares, and `prevent_destroy` does not stop it once the block is gone. That happens when a \
        block or a call is renamed or deleted, when `count` and `for_each` replace each other or shrink, and \
        when a `moved` block misses. A deposed object, which an earlier replacement left behind, is destroyed \
        too.\n\n\
        It is an error where the loss is surely unintended: the object has a new address, a `moved` block does \
        not save it, or the same plan imports it. Otherwise it is a warning, and so is whatever rests on the \
        default of a variable. A `count` or `for_each` that cannot be worked out gives no finding. Only a \
        provider can tell what must be replaced, so a plan may destroy more than is listed.\n\n\
        `fix --select state-would-destroy` writes `moved` blocks for the objects whose new address is proved by \
        an import, by their stored values or by git's history.",
    tags: &[Tag::State],
    needs: &[Need::Pairing, Need::History],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "The block `terraform_data.db` was renamed to `database`. The state still has the object under its \
        old address, with the same `input`.",
    input: fixture!(
        "state-would-destroy/example",
        ["main.tf", "terraform.tfstate"]
    ),
    repair: Repair::Fix,
    solution: "A `moved` block takes the object to its new address, and the plan destroys nothing.",
    repaired: fixture!("state-would-destroy/example-repaired", ["moved.tf"]),
};

/// What the objects of one finding share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Story {
    /// With the doubt about its move, if there is one.
    Renamed(Evidence, Option<&'static str>),
    Imported,
    Lost(Cause),
}

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(root) = cx
        .model
        .root(file.root)
        .filter(|root| root.plans_from(file))
    else {
        return Vec::new();
    };

    Losses::grouped(file, file.outlook.destroys(), |loss| story_of(file, loss))
        .map(|(story, losses)| report(cx, root, story, &losses))
        .collect()
}

fn story_of(file: &StateFile, loss: &Loss) -> Story {
    match loss
        .saved_at
        .as_ref()
        .map(|(_, index)| &file.outlook.proposals[*index])
    {
        Some(proposal) => Story::Renamed(proposal.evidence, proposal.doubt),
        None if loss.imported_by.is_some() => Story::Imported,
        None => Story::Lost(loss.cause),
    }
}

fn report(cx: &Context, root: &Root, story: Story, losses: &Losses) -> Finding {
    let is_grave = !matches!(story, Story::Lost(cause) if !matches!(cause, Cause::MoveMisses | Cause::MoveBlocked));
    let finding = losses.finding(is_grave, |objects| {
        format!("the next plan would destroy {objects}: {}", why(story))
    });

    let all = || losses.members.iter().map(|(_, loss)| *loss);
    let finding = with_places(
        finding,
        all().filter_map(|loss| loss.place.as_ref()),
        "this block decides it",
    );
    let finding = with_places(
        finding,
        all().filter_map(|loss| loss.imported_by.as_ref()),
        "this imports the same object",
    );

    match story {
        Story::Renamed(evidence, _) => {
            moved_blocks::offer(cx, root, losses, finding.note(proof(evidence)))
        }
        Story::Imported => {
            finding.help("replace the import with a `moved` block from the old address")
        }
        Story::Lost(cause) => finding.help(help(cause)),
    }
}

fn why(story: Story) -> &'static str {
    match story {
        Story::Renamed(Evidence::Import, _) | Story::Imported => {
            "it imports the same object at another address"
        }
        Story::Renamed(..) => "the address has changed, and no `moved` block leads to the new one",
        Story::Lost(Cause::BlockGone) => "the `resource` block is gone",
        Story::Lost(Cause::CallGone) => "the `module` block is gone",
        Story::Lost(Cause::KindOfKey) => "the block now gives another kind of key",
        Story::Lost(Cause::KeyGone) => "the block no longer has such an instance",
        Story::Lost(Cause::MoveMisses) => {
            "a `moved` block leads to an address that is not declared"
        }
        Story::Lost(Cause::MoveBlocked) => {
            "a `moved` block leads to an address that the state has already"
        }
        Story::Lost(Cause::Removed) => "a `removed` block says so",
        Story::Lost(Cause::Deposed | Cause::Tainted) => {
            "an earlier replacement left a deposed object there"
        }
    }
}

fn proof(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Import => "the import names the id that the state has for the old address",
        Evidence::History => {
            "in git, one change replaced the block with one that has the same body"
        }
        Evidence::ModuleFits => "all the objects of the module fit under just one new call",
        Evidence::Values => "just one new block has the arguments that the state has stored",
        Evidence::MovedBlock => "a `moved` block turns off the move that `count` otherwise implies",
    }
}

fn help(cause: Cause) -> &'static str {
    match cause {
        Cause::BlockGone | Cause::CallGone => {
            "if it has a new address, add a `moved` block; to leave it running, add a `removed` block with \
             `destroy = false`"
        }
        Cause::KindOfKey => {
            "to keep it, add a `moved` block from each old key to the new one that means the same object"
        }
        Cause::KeyGone => {
            "to keep it, restore its key, or add a `moved` block to the key that it has now"
        }
        Cause::MoveMisses => "correct the `to` of the `moved` block",
        Cause::MoveBlocked => {
            "find out which object is in use; to keep both, declare another address and move the old one there"
        }
        Cause::Removed => "to leave it running, set `destroy = false` in the block's `lifecycle`",
        Cause::Deposed | Cause::Tainted => {
            "check that nothing uses the old object any longer; applying destroys it"
        }
    }
}
