//! The diff of a state, by address, and Terraform's own commands for the same change.
//!
//! Commands are only given if they would have exactly the same result.

use crate::state::StateDocument;
use crate::state::flaw::Flaw;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::conversion;
use super::description::{Description, Hunk};
use crate::model::finding::AffectedResource;
use crate::model::stored::StateFile;
use crate::repair::plan::StateChange;
use crate::rules::Context;
use crate::rules::state::commands::replace_provider;
use crate::rules::state::unbounded;
use crate::state::difference::{Difference, ProviderChange};
use crate::state::{ProviderField, Resource, State};
use crate::value::release::Tool;

/// The entries that get one provider string in place of another.
struct Move<'a> {
    from: &'a ProviderField,
    to: &'a ProviderField,
    resources: Vec<AffectedResource>,
}

pub fn describe(cx: &Context, file: &StateFile, change: &StateChange) -> Description {
    let mut description = Description {
        is_copy: file.workspace.is_none(),
        ..Description::new(&file.path)
    };
    description.note_encodings(
        change.before.document.encoding,
        change.after.document.encoding,
    );
    describe_digest(&mut description, change);

    let mended = describe_mending(&mut description, change);
    let (Some(before), Some(after)) = (mended.state(), change.after.document.state()) else {
        return description;
    };
    let difference = Difference::between(before, after);
    let moves = group_moves(&difference);

    if difference.converts {
        conversion::add_notes(&mut description, cx.model.root(file.root), after);
    } else {
        match replace_provider_commands(cx, file, after, &moves) {
            Ok(commands) => description.commands = commands,
            Err(why) => description.notes.push(format!(
                "`state replace-provider` cannot do the same: {why}"
            )),
        }
    }

    description.notes.extend(version_warnings(cx, file, &moves));

    description
        .hunks
        .extend(moves.into_iter().map(|moved| move_hunk(moved, change)));
    conversion::add_hunks(&mut description, &difference);
    describe_dropped(&mut description, &difference);

    if let Some(serial) = difference.serial {
        description
            .notes
            .push(format!("serial {} becomes {serial}", before.serial));
    }
    if let Some(writer) = difference.writer {
        description.notes.push(format!("terraform_version becomes {writer}, so that 0.12 refuses the file and cannot misread it"));
    }
    description
}

/// Returns the state that the other edits start from.
fn describe_mending<'a>(
    description: &mut Description,
    change: &'a StateChange,
) -> &'a StateDocument {
    let mut document = &change.before.document;
    for _ in 0..change.after.document.times_mended {
        let mut cured: BTreeMap<&str, Vec<&Flaw>> = BTreeMap::new();
        for flaw in document.flaws.iter() {
            if let Some(cure) = flaw.kind.cure() {
                cured.entry(cure).or_default().push(flaw);
            }
        }
        description
            .hunks
            .extend(cured.into_iter().map(|(cure, flaws)| Hunk {
                heading: cure.to_owned(),
                resources: AffectedResource::of_flaws(&flaws),
                ..Hunk::default()
            }));

        document = document.mended.as_deref().unwrap_or(document);
        description.notes.extend(
            document
                .state()
                .map(|state| format!("mending raises the serial to {}", state.serial)),
        );
    }
    document
}

fn describe_dropped(description: &mut Description, difference: &Difference) {
    let dropped = difference.dropped.iter();
    let (empty, data): (Vec<&Resource>, Vec<&Resource>) =
        dropped.partition(|resource| resource.instances.is_empty());

    for (heading, resources) in [
        ("entries with no instances are dropped", empty),
        (
            "the results of data sources that are gone are dropped",
            data,
        ),
    ] {
        description
            .hunks
            .extend(Hunk::of_entries(heading, &resources));
    }
}

fn describe_digest(description: &mut Description, change: &StateChange) {
    let stored_after = change.after.digests().and_then(|digests| digests.stored);
    let digests = change
        .before
        .digests()
        .filter(|digests| digests.is_mismatch() || digests.stored != stored_after);
    let (Some(remote), Some(digests)) = (&change.before.remote, digests) else {
        return;
    };

    // The digest of a state that is also rewritten is not known until its bytes are.
    let new_digest = stored_after.filter(|_| !change.rewrites());
    description.hunks.push(Hunk {
        heading: "the digest in DynamoDB".into(),
        removed: digests.stored.iter().map(ToString::to_string).collect(),
        added: new_digest.iter().map(ToString::to_string).collect(),
        resources: Vec::new(),
    });
    description
        .notes
        .extend(remote.describe(change.before.document.state()));
}

/// One warning for each provider that the next `init` is free to upgrade.
fn version_warnings(cx: &Context, file: &StateFile, moves: &[Move]) -> BTreeSet<String> {
    moves
        .iter()
        .filter_map(|moved| {
            let to = moved.to.reference()?.provider(Tool::Terraform)?;
            unbounded::warning(cx, file, moved.from.reference()?, &to)
        })
        .collect()
}

/// In the order of their provider strings.
fn group_moves<'a>(difference: &Difference<'a>) -> Vec<Move<'a>> {
    let mut changes: Vec<&ProviderChange> = difference.moved.iter().collect();
    changes.sort_by_key(|change| strings_of(change));

    changes
        .chunk_by(|a, b| strings_of(a) == strings_of(b))
        .map(|group| Move {
            from: group[0].old,
            to: group[0].new,
            resources: group
                .iter()
                .map(|change| AffectedResource::of(change.resource))
                .collect(),
        })
        .collect()
}

fn strings_of<'a>(change: &ProviderChange<'a>) -> (&'a str, &'a str) {
    (&change.old.value.text, &change.new.value.text)
}

fn move_hunk(moved: Move, change: &StateChange) -> Hunk {
    let basis = change
        .bases
        .get(&moved.to.value.text)
        .map_or("", String::as_str);
    Hunk {
        heading: format!("from {basis}"),
        removed: vec![moved.from.value.text.clone()],
        added: vec![moved.to.value.text.clone()],
        resources: moved.resources,
    }
}

/// Terraform's commands for the same moves, or why there are none. `state replace-provider` moves
/// every entry of a provider, in all modules.
fn replace_provider_commands(
    cx: &Context,
    file: &StateFile,
    after: &State,
    moves: &[Move],
) -> Result<Vec<String>, &'static str> {
    let tool = cx.release_of(file).tool;
    let mut new_address_of = HashMap::new();
    let mut commands = Vec::new();

    for moved in moves {
        let from = moved
            .from
            .reference()
            .ok_or("it would drop the entries that it cannot parse")?;
        let to = moved
            .to
            .reference()
            .and_then(|to| to.provider(Tool::Terraform))
            .ok_or("the new address is invalid")?;
        match new_address_of.insert(from.address(tool), to.clone()) {
            None => commands.push(replace_provider(cx, file, from, &to)?),
            Some(earlier) if earlier == to => {}
            Some(_) => return Err("one name gets different addresses in different modules"),
        }
    }

    if addresses_in(after, tool)
        .iter()
        .any(|address| new_address_of.contains_key(address))
    {
        return Err("it would also move the entries that keep their address");
    }
    Ok(commands)
}

/// The provider addresses in a state, as `state replace-provider` takes them.
fn addresses_in(state: &State, tool: Tool) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut addresses = Vec::new();
    for (_, field) in state.fields() {
        if seen.insert(&field.value.text)
            && let Some(reference) = field.reference()
        {
            addresses.push(reference.address(tool));
        }
    }
    addresses
}
