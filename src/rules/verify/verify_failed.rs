//! Reports each error that the real binary gave for a copy of a root.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::model::verification::{Refusal, Verification};
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("verify-failed"),
    severity: Severity::Error,
    fix: "no",
    summary: "The real binary refuses the root",
    explanation: "With `--verify`, the real Terraform or OpenTofu runs `init` and `validate` on a \
        private copy of each root, and with `--verify=plan` also `plan`. This rule reports each \
        error that it gives, at the file and line that it names. A state that the root's providers cannot \
        read is reported by `state-schema`.\n\n\
        An error that another finding already explains is left out. Only the first line of an error \
        is shown, without anything that could be a value. `--verify-details` shows all of it.\n\n\
        Under `plan` and `fix` the copy has the planned repairs, and those of a root that fails are \
        held.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Verification(check),
};

const EXAMPLE: Example = Example {
    problem: "A root has a `set` block in a `helm_release`, and its lock file names version 3 of \
        the helm provider, which takes `set` only as an argument.",
    input: None,
    repair: Repair::BeyondFiles {
        scan: "terraform-doctor scan --verify --verify-details",
    },
    solution: "Write `set = [{ ... }]`, or lock version 2 of the provider.",
    repaired: None,
};

fn check(_: &Context, _: &Root, verification: &Verification) -> Vec<Finding> {
    let refusals = verification.refusals.iter();
    refusals
        .map(|refusal| report(verification, refusal))
        .collect()
}

/// The message of the finding for a refusal.
pub fn message(verification: &Verification, refusal: &Refusal) -> String {
    let tool = verification.binary.tool.command();
    let message = format!(
        "`{tool} {}` fails: {}",
        refusal.stage.command(),
        refusal.summary
    );

    match &refusal.in_module {
        Some(place) => format!("{message} ({place})"),
        None => message,
    }
}

fn report(verification: &Verification, refusal: &Refusal) -> Finding {
    let binary = &verification.binary;
    let copy = if verification.is_rehearsal {
        "a copy with the planned repairs"
    } else {
        "a copy"
    };

    let location = refusal.location.clone();
    let mut finding = Finding::new(Severity::Error, location, message(verification, refusal));
    finding = finding.note(match &refusal.workspace {
        Some(name) => format!("{binary} said so of {copy}, in the workspace {name}"),
        None => format!("{binary} said so of {copy}"),
    });
    finding.notes.extend(refusal.detail.clone());

    finding.provider = refusal.provider.as_ref().map(ToString::to_string);
    finding.states.extend(refusal.state.clone());
    finding.help(help(refusal))
}

fn help(refusal: &Refusal) -> &'static str {
    match (&refusal.in_module, &refusal.detail) {
        (Some(_), _) => {
            "lock an older provider, or move to a version of the module that works; a new version can destroy objects, so read its plan"
        }
        (None, Some(_)) => "correct what the message names",
        (None, None) => "--verify-details shows the whole message, which can quote values",
    }
}
