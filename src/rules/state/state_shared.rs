//! Reports roots, units and environments that keep their state in one place.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::whereabouts::Place;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::path::FilePath;
use crate::value::words::{count, first_few};

pub const RULE: Rule = Rule {
    id: RuleId("state-shared"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Two roots, units or environments keep their state in one place",
    explanation: "A plan destroys every object in its state that its own configuration does not declare. So two \
        roots with the same bucket and key, as after a folder was copied, each plan to destroy what the other \
        made.\n\n\
        The places are compared as `init` would resolve them, with the workspace, and that needs no network. It is \
        an error only where the state was read, and one root's plan would destroy an object that another keeps. \
        Templates and examples often share a key and are never run. Backends that differ in \
        `workspace_key_prefix` are reported only if the state that they share exists.",
    tags: &[Tag::State],
    needs: &[Need::Places],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The folder `search` began as a copy of `billing`, and still has its key.",
    input: fixture!(
        "state-shared/fires",
        ["billing/backend.tf", "search/backend.tf"]
    ),
    repair: Repair::ByHand(&["terraform -chdir=search init -reconfigure"]),
    solution: "Give `search` a key of its own before it is first applied.",
    repaired: fixture!("state-shared/example-repaired", ["search/backend.tf"]),
};

/// All who use one state.
#[derive(Default)]
struct Sharing<'a> {
    names: BTreeSet<&'a str>,
    /// The state as each root has read it.
    files: Vec<&'a StateFile>,
}

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let roots = || cx.model.roots.iter().filter(|root| !root.is_also_called);
    let mut by_place: HashMap<&Place, Vec<&Root>> = HashMap::new();
    let mut by_state: HashMap<&FilePath, Sharing> = HashMap::new();

    for root in roots() {
        for place in &root.whereabouts.places {
            by_place.entry(place).or_default().push(root);
        }
        for file in cx
            .model
            .planned_states(root)
            .filter(|file| file.workspace.is_some() && !file.is_blank())
        {
            let sharing = by_state.entry(&file.path).or_default();
            sharing.names.insert(root.dir.shown());
            sharing.files.push(file);
        }
    }

    by_state.retain(|_, sharing| sharing.names.len() > 1);
    for (place, sharers) in by_place
        .into_iter()
        .filter(|(_, sharers)| sharers.len() > 1)
    {
        let names = sharers.iter().map(|root| root.dir.shown());
        by_state
            .entry(&place.first)
            .or_default()
            .names
            .extend(names);
    }

    let mut findings: HashMap<&str, Vec<(Severity, String, &FilePath, usize)>> = HashMap::new();
    for (path, sharing) in &by_state {
        let (message, doomed) = (message(path, sharing), contested(&sharing.files));
        for name in &sharing.names {
            findings.entry(name).or_default().push((
                Severity::error_if(doomed > 0),
                message.clone(),
                path,
                doomed,
            ));
        }
    }

    Box::new(move |root| {
        let own = findings.get(root.dir.shown()).into_iter().flatten();
        own.map(|(severity, message, path, doomed)| report(root, *severity, message, path, *doomed))
            .collect()
    })
}

fn message(path: &FilePath, sharing: &Sharing) -> String {
    match Vec::from_iter(&sharing.names)[..] {
        [only] => format!("several environments of {only} keep their state at {path}"),
        ref names => format!("{} keep their state in one place, {path}", first_few(names)),
    }
}

/// How many objects one of the roots would destroy, and another keep.
fn contested(files: &[&StateFile]) -> usize {
    let mut destroyers: HashMap<_, usize> = HashMap::new();
    for file in files {
        let objects: HashSet<_> = file
            .outlook
            .losses()
            .map(|(outcome, _)| outcome.object)
            .collect();
        objects
            .into_iter()
            .for_each(|object| *destroyers.entry(object).or_default() += 1);
    }
    destroyers
        .values()
        .filter(|&&roots| roots < files.len())
        .count()
}

fn report(
    root: &Root,
    severity: Severity,
    message: &str,
    path: &FilePath,
    doomed: usize,
) -> Finding {
    let location = root
        .backend
        .as_ref()
        .map_or(Location::from(&root.dir), |backend| {
            Location::from(&backend.span)
        });
    let consequence = match doomed {
        0 => "if more than one of them is applied, each plans to destroy what the others made"
            .to_owned(),
        _ => format!(
            "the plan of one would destroy {} that another declares",
            count(doomed, "object")
        ),
    };

    Finding::new(severity, location, message)
        .about(path)
        .note(consequence)
        .help(
            "give each a place of its own, and run `init -reconfigure` there; one whose objects are in the shared \
             state needs `init -migrate-state` instead, and then `state rm` for those of the others, or it destroys them",
        )
        .for_all_places()
}
