//! Reports a backend that differs from that of the last `init`, or of the commit that a change starts from.

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::whereabouts::{EarlierBackend, When};
use crate::rules::{Check, Context, Rule, command};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("backend-changed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A backend has changed since `init`, or since the commit of `--changed-since`",
    explanation: "After a `backend` block changes, `init` stops and offers two flags. `-migrate-state` copies the \
        state to the new place. `-reconfigure` copies nothing, and neither does the plain `init` of a clean \
        checkout: where the key has changed, the next plan then creates every object again.\n\n\
        This rule names the right flag. With `--remote` it reads both places, and it is an error if the old one has \
        objects and the new one has no state.\n\n\
        `init` records the settings in `.terraform/terraform.tfstate`, with a checksum of the block. A value that \
        only `-backend-config` has overridden is no change.",
    tags: &[Tag::State],
    needs: &[Need::Places],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    // A working copy that was initialised before the same change has one finding, not two.
    let earlier = &root.whereabouts.earlier;
    let main = earlier
        .iter()
        .find(|earlier| earlier.is_elsewhere)
        .or(earlier.first());
    main.map(|earlier| report(cx, root, earlier))
        .into_iter()
        .collect()
}

fn report(cx: &Context, root: &Root, earlier: &EarlierBackend) -> Finding {
    let location = root
        .backend
        .as_ref()
        .map_or(Location::from(&root.dir), |backend| {
            Location::from(&backend.span)
        });
    let init = |flag| command::in_root(cx, root, &["init", flag]);
    let (since, consequence) = match earlier.when {
        When::LastInit => (
            "the last `init`",
            "in this working copy, `init` stops until it is given a flag",
        ),
        When::BaseCommit => (
            "the base commit",
            "`init` in a clean checkout does not notice, and moves no state",
        ),
    };

    if !earlier.is_elsewhere {
        return Finding::new(
            Severity::Warning,
            location,
            format!("the backend's settings have changed since {since}"),
        )
        .note(consequence)
        .help("the state stays where it is, so copy nothing")
        .command(init("-reconfigure"));
    }

    let old = earlier
        .place
        .as_ref()
        .map_or(format!("the {} backend", earlier.kind), ToString::to_string);
    let has_new_state = cx.model.planned_states(root).any(|file| !file.is_blank());
    let lacks_new_state = !has_new_state && root.state_not_read.is_none();
    let left_behind = earlier
        .objects
        .filter(|&objects| objects > 0 && lacks_new_state);

    let message = format!("at {since}, this root kept its state in {old}");
    let finding = Finding::new(Severity::error_if(left_behind.is_some()), location, message)
        .note(consequence);
    let migrate = match earlier.when {
        When::LastInit => "copy the state to the new place",
        When::BaseCommit => {
            "before this change is merged, copy the state from a working copy that has the old settings"
        }
    };

    match left_behind {
        Some(objects) => finding
            .note(format!("the old place has {}, and the new one has no state, so a plan there would create them again", count(objects, "object")))
            .help(migrate)
            .command(init("-migrate-state")),
        None if has_new_state || earlier.objects == Some(0) => finding
            .help(if has_new_state { "the new place has a state, which -migrate-state would overwrite" } else { "the old place has no objects, so copy nothing" })
            .command(init("-reconfigure")),
        None => finding
            .help(format!("{migrate}, unless that was done; `init -reconfigure` is right only then, and --remote tells which"))
            .command(init("-migrate-state")),
    }
}
