//! Reports a state under a scanned prefix that no root and no reader uses.

use std::collections::HashSet;

use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::rules::example::{Example, Repair};
use crate::rules::rule::StateCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-orphan"),
    severity: Severity::Note,
    fix: "no",
    summary: "No root or reader uses a state",
    explanation: "A state stays in its bucket when its root is deleted or given another key, and its objects go on \
        running with nobody to manage them. Give the folders and the bucket in one run, as in `scan . \
        s3://my-states/`, to find such states.\n\n\
        A state counts as used if it is that of a root's workspace, or if a `terraform_remote_state` reads it. \
        Another repository may own it, so this is a note. Nothing is reported while it is not known where some \
        root keeps its state, or when only the changed roots are checked.",
    tags: &[Tag::State],
    needs: &[Need::Places, Need::Readers],
    example: EXAMPLE,
    check: Check::PreparedForStates(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The folder of a root was deleted with no `destroy`, and its state is still in the bucket.",
    input: None,
    repair: Repair::BeyondFiles {
        scan: "terraform-doctor scan . s3://my-states/",
    },
    solution: "Bring the folder back from git. If its objects are to go, run `destroy` there.",
    repaired: None,
};

fn prepare<'a>(cx: &'a Context<'a>) -> StateCheck<'a> {
    let model = cx.model;
    let sees_all_users = model.states.iter().any(|file| file.is_listed)
        && model.roots.iter().any(|root| root.in_scope)
        && !model.has_left_out_inputs
        && model.root_with_unknown_place().is_none();
    if !sees_all_users {
        return Box::new(|_| Vec::new());
    }

    // A URL and a backend block may name one server in different ways, so only the addresses are compared.
    let places = || model.roots.iter().flat_map(|root| &root.whereabouts.places);
    let read = model
        .roots
        .iter()
        .flat_map(|root| &root.whereabouts.readers)
        .map(|reader| &reader.path);
    let used: HashSet<&str> = places()
        .map(|place| &place.first)
        .chain(read)
        .map(|path| path.shown())
        .collect();

    Box::new(move |file| {
        let shown = file.path.shown();
        if !file.is_listed || used.contains(shown) || places().any(|place| place.has_other(shown)) {
            return Vec::new();
        }

        let finding = match file.state().map(|state| state.objects().count()) {
            Some(0) => Finding::new(
                Severity::Note,
                &file.path,
                "no root or reader here uses this state, which has no objects",
            )
            .help("delete it, unless another repository owns it"),
            objects => {
                let contents =
                    objects.map(|objects| format!(", which has {}", count(objects, "object")));
                Finding::new(Severity::Note, &file.path, format!("no root or reader here uses this state{}", contents.unwrap_or_default()))
                    .help("unless another repository owns it, bring its root back, or correct that root's key")
            }
        };
        vec![finding]
    })
}
