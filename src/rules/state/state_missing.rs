//! Reports a workspace that has no state, or an empty one.

use super::{commands, state_unpushed};
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::model::whereabouts::{MissingState, Trace};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-missing"),
    severity: Severity::Warning,
    fix: "no",
    summary: "There is no state, or an empty one",
    explanation: "With no state, a plan creates every object again. That is right for a new root, so it is a \
        warning. It is an error where a stored version, a backup, a digest in DynamoDB or the backend of the last \
        `init` shows that there was a state.\n\n\
        An unused workspace beside others that have a state is not reported. Nor is a folder that has no `backend` \
        block and no trace of a state, since that may be a module.\n\n\
        The real state may lie elsewhere, so `--move-pins` leaves such a root as it is, and so does every repair \
        that must have seen all its states. For roots that are new, add `--ignore state-missing`.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "A failed `state pull > terraform.tfstate` has left the state with no bytes. Its backup has an object.",
    input: fixture!("state-missing/fires", ["main.tf"], listed: ["terraform.tfstate", "terraform.tfstate.backup"]),
    repair: Repair::ByHand(&["terraform-doctor restore --from terraform.tfstate.backup"]),
    solution: "Restore the backup.",
    repaired: fixture!("state-missing/example-repaired", [], listed: ["terraform.tfstate"]),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    // Another rule says where the state is.
    let is_explained = state_unpushed::has_local_objects(cx.model, root)
        || root
            .whereabouts
            .earlier
            .iter()
            .flat_map(|earlier| earlier.states.iter().flatten())
            .filter_map(|old| old.snapshot.document.state())
            .any(|state| state.objects().next().is_some());
    let missing = root
        .whereabouts
        .missing
        .iter()
        .filter(|state| state.trace.is_some() || !is_explained);
    missing.map(|state| report(cx, root, state)).collect()
}

fn report(cx: &Context, root: &Root, state: &MissingState) -> Finding {
    let location = root
        .backend
        .as_ref()
        .map_or(Location::from(&root.dir), |backend| {
            Location::from(&backend.span)
        });
    let message = format!("the state at {} is missing or empty", state.path);
    let finding = Finding::new(Severity::error_if(state.trace.is_some()), location, message)
        .about(&state.path);
    let command = |words: &[&str]| {
        commands::own_in_root(cx, root, state.environment, &state.workspace, words)
    };

    let mut finding = match &state.trace {
        Some(Trace::Version { id, objects }) => finding
            .note(format!("{id} has {}, which the next plan would create again", count(*objects, "object")))
            .help("bring that back, unless they are gone")
            .command(command(&["restore", "--from", id])),
        Some(Trace::Digest) => finding
            .note("DynamoDB still has the digest of a state; without that state, a plan creates every object again")
            .help("find an earlier version or a copy of it")
            .command(command(&["history"])),
        None => finding
            .note("the next plan creates every object, which is right only before the first apply")
            .help("if the root was applied before, correct the place that its backend names"),
    };
    finding.states = vec![state.path.clone()];
    finding
}
