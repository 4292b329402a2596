//! Reports one real object that two states manage, or one state twice.
//!
//! Objects are compared by hashes that are keyed for the run, and no identifier is ever shown.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use crate::known::object_ids::is_often_shared;
use crate::model::Model;
use crate::model::finding::{AffectedResource, Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::StateCheck;
use crate::rules::{Check, Context, Rule};
use crate::state::identity::Identifier;
use crate::state::values::ObjectIndex;
use crate::value::path::FilePath;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-object-shared"),
    severity: Severity::Warning,
    fix: "no",
    summary: "One real object is managed by two states, or twice in one",
    explanation: "Many objects can be created or imported twice with no error. Each apply then undoes the other's \
        settings, and a destroy in one place deletes the object under the other.\n\n\
        Objects of one type are compared by what names them in all the world: an `identity`, an ARN, a bucket's \
        name, an Azure id or a Google `self_link`. No other provider's ids are compared, since those repeat between \
        accounts and clusters. Backups, `errored.tfstate` and other files that no plan reads are left out. Two \
        states of one lineage are reported once, as a copy.\n\n\
        It is a note for the types that are often shared on purpose: `aws_default_*`, policy attachments, \
        `google_project_service` and `google_*_iam_member`.",
    tags: &[Tag::State],
    needs: &[Need::Places],
    example: EXAMPLE,
    check: Check::PreparedForStates(prepare),
};

const EXAMPLE: Example = Example {
    problem: "Two teams each have a block for the bucket `acme-logs`.",
    input: fixture!("state-object-shared/fires", ["security.tfstate"], listed: ["network.tfstate"]),
    repair: Repair::ByHand(&[]),
    solution: "One of them replaces its block with a `removed` block that has `destroy = false`, and applies.",
    repaired: fixture!("state-object-shared/example-repaired", ["security.tfstate"]),
};

/// How many of the other addresses a finding lists.
const MOST_PLACES: usize = 50;

/// The index of a state in the model, and an object in it.
type Holder = (usize, ObjectIndex);

/// Each is reported at the later of its two places, which points to the first.
fn prepare<'a>(cx: &'a Context<'a>) -> StateCheck<'a> {
    let model = cx.model;
    let mut seen = HashSet::new();
    let live = (0..model.states.len()).filter(|&index| {
        is_live(model, &model.states[index]) && seen.insert(&model.states[index].path)
    });

    let mut holders: Vec<(Identifier, Holder)> = live
        .flat_map(|index| identifiers(index, &model.states[index]))
        .collect();
    holders.par_sort_unstable();

    let mut repeats: HashMap<&FilePath, BTreeMap<ObjectIndex, Holder>> = HashMap::new();
    for same in holders.chunk_by(|a, b| a.0 == b.0) {
        for (_, (state, object)) in &same[1..] {
            repeats
                .entry(&model.states[*state].path)
                .or_default()
                .entry(*object)
                .or_insert(same[0].1);
        }
    }

    Box::new(move |file| {
        let mut groups: BTreeMap<(usize, bool), Vec<(ObjectIndex, ObjectIndex)>> = BTreeMap::new();
        for (&object, &(other, first)) in repeats.get(&file.path).into_iter().flatten() {
            let is_usual = file
                .state()
                .and_then(|state| state.object(object))
                .is_some_and(|(entry, _)| is_often_shared(&entry.address.resource.kind));
            let key = (other, is_usual && !is_copy(file, &model.states[other]));
            groups.entry(key).or_default().push((object, first));
        }
        let groups = groups.into_iter();
        groups
            .filter_map(|((other, is_usual), pairs)| {
                report(file, &model.states[other], &pairs, is_usual)
            })
            .collect()
    })
}

fn is_live(model: &Model, file: &StateFile) -> bool {
    !file.is_stray
        && !file.path.name().ends_with(".backup")
        && model
            .root(file.root)
            .is_none_or(|root| root.plans_from(file))
}

fn identifiers(index: usize, file: &StateFile) -> impl Iterator<Item = (Identifier, Holder)> {
    let entries = file
        .state()
        .into_iter()
        .flat_map(|state| &state.resources)
        .filter(|entry| entry.has_objects());
    entries.flat_map(move |entry| {
        let current = entry
            .instances
            .iter()
            .enumerate()
            .filter(|(_, instance)| !instance.is_deposed);
        current.flat_map(move |(position, instance)| {
            let all = instance.identifiers.global.into_iter().flatten();
            all.map(move |identifier| (identifier, (index, (entry.index, position))))
        })
    })
}

fn is_copy(file: &StateFile, other: &StateFile) -> bool {
    let lineages = file
        .state()
        .zip(other.state())
        .map(|(own, others)| (&own.lineage, &others.lineage));
    file.path != other.path
        && lineages.is_some_and(|(own, others)| !own.is_empty() && own == others)
}

/// `pairs` are an object of `file` and the same one in `other`.
fn report(
    file: &StateFile,
    other: &StateFile,
    pairs: &[(ObjectIndex, ObjectIndex)],
    is_usual: bool,
) -> Option<Finding> {
    let named = |file: &StateFile, object| {
        let (entry, instance) = file.state()?.object(object)?;
        let location = Location::at(
            &file.path,
            entry.providers.first().map(|field| field.position),
        );
        Some((format!("{}{}", entry.address, instance.key), location))
    };

    let objects = count(pairs.len(), "object");
    let (message, help) = if is_copy(file, other) {
        (
            format!(
                "this state and {} are copies of one, and share {objects}",
                other.path
            ),
            "delete the one that is out of use, and do not run `destroy` on it",
        )
    } else {
        let place = if file.path == other.path {
            "twice".to_owned()
        } else {
            format!("that {} manages too", other.path)
        };
        (
            format!("this state manages {objects} {place}"),
            "keep one of the two blocks, and put a `removed` block with `destroy = false` in the place of the other",
        )
    };

    let severity = if is_usual {
        Severity::Note
    } else {
        Severity::Warning
    };
    let mut finding = Finding::new(severity, named(file, pairs[0].0)?.1, message)
        .about(format_args!("{} {is_usual}", other.path))
        .note("each apply can undo the other's settings, and a destroy in one place deletes the object under the other")
        .help(help);
    finding.resources = pairs
        .iter()
        .filter_map(|(own, _)| Some(AffectedResource::named(named(file, *own)?.0, 1)))
        .collect();

    let firsts: BTreeSet<ObjectIndex> = pairs.iter().map(|(_, first)| *first).collect();
    for (address, location) in firsts
        .into_iter()
        .filter_map(|first| named(other, first))
        .take(MOST_PLACES)
    {
        finding = finding.related(location, format!("there it is {address}"));
    }
    Some(finding)
}
