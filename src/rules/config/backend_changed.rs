//! Reports a backend that differs from that of the last `init`, or of the commit that a change starts from.

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::whereabouts::{EarlierBackend, EarlierState, When};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command};
use crate::value::path::FilePath;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("backend-changed"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A backend has changed since `init`, or since the commit of `--changed-since`",
    explanation: "After a `backend` block changes, `init` stops and offers two flags. `-migrate-state` copies the \
        state to the new place. `-reconfigure` copies nothing, and neither does the plain `init` of a clean \
        checkout: where the key has changed, the next plan then creates every object again.\n\n\
        This rule names the right flag. With `--remote` it reads every workspace in both places, and it is an error if \
        the old one has objects and the new one has no state, or another one.\n\n\
        `init` records the settings in `.terraform/terraform.tfstate`, with a checksum of the block. A value that \
        only `-backend-config` has overridden is no change.",
    tags: &[Tag::State],
    needs: &[Need::Places],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The key was `app.tfstate` at the last `init`.",
    input: fixture!("backend-changed/fires", ["backend.tf"], listed: [".terraform/terraform.tfstate"]),
    repair: Repair::ByHand(&["terraform init -migrate-state"]),
    solution: "Let `init` copy the state to the new key.",
    repaired: fixture!("backend-changed/example-repaired", [], listed: [".terraform/terraform.tfstate"]),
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

    let fates: Option<Vec<_>> = earlier
        .states
        .as_ref()
        .filter(|_| root.state_not_read.is_none())
        .and_then(|states| states.iter().map(|old| fate_of(cx, root, old)).collect());
    let worst = fates
        .as_ref()
        .and_then(|fates| fates.iter().max_by_key(|(fate, ..)| *fate));
    let old = worst
        .map(|(_, path, _)| *path)
        .or(earlier.place.as_ref())
        .map_or(format!("the {} backend", earlier.kind), ToString::to_string);

    let is_error = worst.is_some_and(|(fate, ..)| *fate > Fate::Copied);
    let message = format!("at {since}, this root kept its state in {old}");
    let finding = Finding::new(Severity::error_if(is_error), location, message).note(consequence);
    let migrate = match earlier.when {
        When::LastInit => "copy the state to the new place",
        When::BaseCommit => {
            "before this change is merged, copy the state from a working copy that has the old settings"
        }
    };
    let Some(fates) = &fates else {
        return finding
            .help(format!("{migrate}, unless that was done; `init -reconfigure` is right only then, and --remote tells which"))
            .command(init("-migrate-state"));
    };

    let is_any_copied = fates.iter().any(|(fate, ..)| *fate == Fate::Copied);
    match worst {
        Some((Fate::Displaced, _, objects)) => finding
            .note(format!("the old place has {}, and the state in the new one has none of them", count(*objects, "object")))
            .help("check the new settings, which may be another root's: -migrate-state would overwrite that state, and after -reconfigure a plan would destroy its objects"),
        Some((Fate::LeftBehind, _, objects)) => {
            let finding = finding.note(format!(
                "the old place has {}, and the new one has no state, so a plan there would create them again",
                count(*objects, "object")
            ));
            if is_any_copied {
                finding.help("other workspaces were copied already, and -migrate-state would overwrite them; copy this one with `state pull` and `state push`")
            } else {
                finding.help(migrate).command(init("-migrate-state"))
            }
        }
        Some((Fate::Copied, ..)) => finding
            .help("the new place has a state, which -migrate-state would overwrite")
            .command(init("-reconfigure")),
        Some((Fate::Empty, ..)) | None => finding
            .help("the old place has no objects, so copy nothing")
            .command(init("-reconfigure")),
    }
}

/// What has become of one workspace's state, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Empty,
    Copied,
    LeftBehind,
    /// Another state lies in its new place.
    Displaced,
}

/// It comes with the old place and its number of objects. None if either state cannot be read.
fn fate_of<'a>(
    cx: &Context,
    root: &Root,
    old: &'a EarlierState,
) -> Option<(Fate, &'a FilePath, usize)> {
    let before = old.snapshot.document.state()?;
    let objects = before.objects().count();
    let mut planned = cx.model.planned_states(root);
    let now =
        planned.find(|file| file.workspace.as_ref() == Some(&old.workspace) && !file.is_blank());

    let fate = match now {
        _ if objects == 0 => Fate::Empty,
        None => Fate::LeftBehind,
        // A copy that `init` makes may get a new lineage.
        Some(now)
            if now.state()?.lineage != before.lineage
                && before.objects_not_in(now.state()).len() == objects =>
        {
            Fate::Displaced
        }
        Some(_) => Fate::Copied,
    };
    Some((fate, &old.path, objects))
}
