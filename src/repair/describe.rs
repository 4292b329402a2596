//! Puts a plan into words and diffs. A state's diff shows addresses only, and a configuration's has
//! no context lines and masks every literal that the change leaves alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use similar::{DiffTag, TextDiff};

use super::plan::{Plan, rewrites};
use crate::model::finding::AffectedResource;
use crate::model::stored::{Snapshot, StateFile};
use crate::output::report::{Change, Hunk};
use crate::rules::Context;
use crate::rules::state::advice;
use crate::state::rewrite::Difference;
use crate::state::{ProviderField, State};
use crate::syntax::lexical::lex;
use crate::syntax::mask;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::{Encoding, Source};

pub fn changes(cx: &Context, plan: &Plan) -> Vec<Change> {
    let files: HashMap<&FilePath, &StateFile> = cx
        .model
        .states
        .iter()
        .rev()
        .map(|file| (&file.path, file))
        .collect();
    let states = plan
        .overlay
        .states
        .iter()
        .map(|(path, wanted)| state(cx, plan, files[path], wanted));
    let locks: HashSet<&FilePath> = cx
        .model
        .locks
        .iter()
        .map(|lock| &lock.file.source.path)
        .collect();
    let texts = plan.originals.iter().map(|(path, old)| {
        text(
            old,
            &Source::new(path.clone(), plan.overlay.files[path].clone()),
            locks.contains(path),
        )
    });
    let executables = plan.executables.iter().map(|(path, (_, in_index))| {
        let place = if *in_index {
            ", also in git's index, for you to commit"
        } else {
            ""
        };
        Change {
            notes: vec![format!("becomes executable{place}")],
            ..Change::new(path)
        }
    });
    let mut changes: Vec<Change> = states.chain(texts).chain(executables).collect();
    changes.sort_by(|a, b| a.path.shown().cmp(b.path.shown()));
    changes
}

fn reencoding(old: Encoding, new: Encoding) -> Option<String> {
    (old != new).then(|| format!("is converted from {old} to {new}"))
}

fn state(cx: &Context, plan: &Plan, file: &StateFile, wanted: &Snapshot) -> Change {
    let mut change = Change {
        is_state: true,
        ..Change::new(&file.path)
    };
    change.notes.extend(reencoding(
        file.snapshot.document.encoding,
        wanted.document.encoding,
    ));
    if let Some((place, remote)) = file
        .snapshot
        .remote
        .as_ref()
        .zip(file.snapshot.digest_mismatch())
    {
        let becomes = remote
            .computed
            .filter(|_| !rewrites(&file.snapshot, wanted));
        let (removed, added) = (
            remote.stored.iter().map(ToString::to_string).collect(),
            becomes.iter().map(ToString::to_string).collect(),
        );
        change.hunks.push(Hunk {
            heading: "the digest in DynamoDB".into(),
            removed,
            added,
            resources: Vec::new(),
        });
        change.notes.extend(place.describe(file.state()));
    }
    let Some((before, after)) = file.state().zip(wanted.document.state()) else {
        return change;
    };
    let difference = Difference::between(before, after);
    let mut moves: BTreeMap<(&str, &str), (&ProviderField, &ProviderField, Vec<AffectedResource>)> =
        BTreeMap::new();
    for (resource, old, new) in &difference.moved {
        moves
            .entry((&old.value.text, &new.value.text))
            .or_insert((old, new, Vec::new()))
            .2
            .push(AffectedResource::of(resource));
    }
    change.commands = commands(
        cx,
        file,
        after,
        moves.values().map(|(old, new, _)| (*old, *new)),
    )
    .unwrap_or_else(|why| {
        change.notes.push(format!(
            "`state replace-provider` cannot do the same: {why}"
        ));
        Vec::new()
    });
    if file.workspace.is_none() && !change.commands.is_empty() {
        change.command_scope = "for the backend, root and workspace that this file was copied from";
    }
    for ((old, new), (_, _, resources)) in moves {
        let basis = plan
            .bases
            .get(&(file.path.clone(), new.to_owned()))
            .map_or("", String::as_str);
        change.hunks.push(Hunk {
            heading: format!("from {basis}"),
            removed: vec![old.into()],
            added: vec![new.into()],
            resources,
        });
    }
    if !difference.dropped.is_empty() {
        let resources = difference
            .dropped
            .iter()
            .copied()
            .map(AffectedResource::of)
            .collect();
        change.hunks.push(Hunk {
            heading: "entries with no instances are dropped".into(),
            removed: Vec::new(),
            added: Vec::new(),
            resources,
        });
    }
    change.notes.extend(
        difference
            .serial
            .map(|serial| format!("serial {} becomes {serial}", before.serial)),
    );
    change.notes.extend(difference.writer.map(|writer| {
        format!("terraform_version becomes {writer}, so that 0.12 refuses the file and cannot misread it")
    }));
    change
}

/// Terraform's own commands for the same moves, or why there are none.
fn commands<'a>(
    cx: &Context,
    file: &StateFile,
    after: &State,
    moves: impl Iterator<Item = (&'a ProviderField, &'a ProviderField)>,
) -> Result<Vec<String>, &'static str> {
    let (mut targets, mut commands) = (HashMap::new(), Vec::new());
    let tool = cx.release_of(file).tool;
    for (old, new) in moves {
        let from = old
            .reference()
            .ok_or("it would drop the entries that it cannot parse")?;
        let to = new
            .reference()
            .and_then(|to| to.provider(Tool::Terraform))
            .ok_or("the new address is invalid")?;
        match targets.insert(from.address(tool), to.clone()) {
            Some(earlier) if earlier != to => {
                return Err("one name gets different addresses in different modules");
            }
            Some(_) => {}
            None => commands.push(advice::replace_provider(cx, file, from, &to)?),
        }
    }
    let mut staying = after.fields().filter_map(|(_, field)| field.reference());
    let mut seen = HashSet::new();
    if staying.any(|reference| {
        seen.insert(std::ptr::from_ref(reference)) && targets.contains_key(&reference.address(tool))
    }) {
        return Err("it would also move the entries that keep their address");
    }
    Ok(commands)
}

fn text(old: &Source, new: &Source, is_lock: bool) -> Change {
    let mut change = Change::new(&old.path);
    change.notes.extend(
        reencoding(old.encoding, new.encoding)
            .or(old.bytes().is_empty().then(|| "is created".to_owned())),
    );
    let lexed = [old, new].map(|source| {
        if is_lock {
            Default::default()
        } else {
            lex(&source.text)
        }
    });
    // A literal that is there as often as before is not what the change is about.
    let mut surplus: HashMap<&str, isize> = HashMap::new();
    for (source, lexed, sign) in [(old, &lexed[0], -1), (new, &lexed[1], 1)] {
        lexed
            .literals
            .iter()
            .for_each(|range| *surplus.entry(&source.text[range.clone()]).or_default() += sign);
    }
    let lines = |source: &Source, side: usize, numbers: Range<usize>| {
        let is_shown = |range: &Range<usize>| {
            let literal = &source.text[range.clone()];
            let name = source.text[..range.start].trim_end_matches(['"', '=', ' ']);
            surplus[literal] != 0
                || name.ends_with("version")
                    && Constraint::parse(literal, Dialect::Provider).is_ok()
        };
        numbers
            .map(|index| mask::line(source, &lexed[side], index + 1, &is_shown).0)
            .collect()
    };
    for operation in TextDiff::from_lines(&old.text, &new.text)
        .ops()
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal)
    {
        change.hunks.push(Hunk {
            heading: format!("line {}", operation.old_range().start + 1),
            removed: lines(old, 0, operation.old_range()),
            added: lines(new, 1, operation.new_range()),
            resources: Vec::new(),
        });
    }
    change
}
