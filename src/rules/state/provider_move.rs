//! The one fix that moves a provider to another address in states, lock file and configuration.
//!
//! All three move at the same version, in every root that shares an edited module, or the move is
//! held.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::grouping::{self, StateEntry};
use super::{advice, sources};
use crate::lockfile::change::{LockChange, NewEntry};
use crate::lockfile::{LockEntry, LockFile};
use crate::model::destination::Move;
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::value::addr::Provider;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::groups;
use crate::value::path::FilePath;

/// The steps of a move, by what they change.
#[derive(Default)]
struct MoveSteps {
    states: Vec<Step>,
    locks: Vec<Step>,
    /// By the module's folder, so that a module that several roots share is edited once.
    sources: BTreeMap<FilePath, Vec<Step>>,
}

/// Gives a finding the fix that carries out a move, or the hold on it.
pub fn offer(cx: &Context, finding: Finding, root: &Root, requested: &Move) -> Finding {
    match fix(cx, root, requested) {
        Ok(fix) => {
            sources::note_unchecked_version(finding, root, &requested.from, &requested.to).fix(fix)
        }
        Err(hold) => finding.hold(hold),
    }
}

/// The fix that carries out a move, or the reason why some part of it cannot be made. The
/// states come last.
pub fn fix(cx: &Context, root: &Root, requested: &Move) -> Result<Fix, Hold> {
    let mut steps = MoveSteps::default();

    for sharing in roots_that_move_together(cx, root, requested) {
        let same_move = same_move_in(sharing, requested)?;
        steps.add_root(cx, sharing, same_move).map_err(|hold| {
            if sharing.dir == root.dir {
                hold
            } else {
                in_other_root(hold, sharing)
            }
        })?;
    }

    let mut all = steps.locks;
    all.extend(steps.sources.into_values().flatten());
    all.extend(steps.states);
    Ok(Fix::of_steps(all, Since::SOURCE_ADDRESSES))
}

/// Whether a move has more to change than states: a module, or a locked version to carry over.
pub fn reaches_beyond_states(root: &Root, requested: &Move) -> bool {
    if root.needs.contains_key(&requested.from) {
        return true;
    }

    let allowed = root.constraint(&requested.to);
    root.lock_entry(&requested.to).is_none()
        && root
            .lock_entry(&requested.from)
            .is_some_and(|entry| allowed.allows(&entry.version))
}

/// `root`, and then each root that is tied to it through modules whose source would change.
fn roots_that_move_together<'a>(
    cx: &Context<'a>,
    root: &'a Root,
    requested: &Move,
) -> Vec<&'a Root> {
    let roots = Vec::from_iter(
        [root]
            .into_iter()
            .chain(cx.model.roots.iter().filter(|other| other.dir != root.dir)),
    );
    let edited: HashSet<&FilePath> = roots
        .iter()
        .flat_map(|root| modules_to_edit(root, requested))
        .collect();

    let mut groups = groups::tied(&roots, |root| {
        root.tree
            .nodes
            .iter()
            .map(|node| &node.module.dir)
            .filter(|dir| edited.contains(dir))
    });
    groups.swap_remove(0)
}

fn modules_to_edit<'a>(
    root: &'a Root,
    requested: &Move,
) -> impl Iterator<Item = &'a FilePath> + use<'a> {
    let from = requested.from.on_registry_of(root.release.tool);
    let uses = root.uses(&requested.from).chain(root.uses(&from));
    uses.map(|(node, _)| &node.module.dir)
}

/// The move of `root` between the same addresses, on the registry of whichever tool it uses.
fn same_move_in<'a>(root: &'a Root, requested: &Move) -> Result<&'a Move, Hold> {
    let own = root
        .move_from(&requested.from)
        .or_else(|| root.move_from(&requested.from.on_registry_of(root.release.tool)));

    own.filter(|own| own.to.short() == requested.to.short())
        .ok_or_else(|| {
            Hold::because(format!(
                "the root {} shares a module and would not move to {}; move both with --map",
                root.dir,
                requested.to.short()
            ))
        })
}

fn in_other_root(hold: Hold, root: &Root) -> Hold {
    let reason = format!(
        "the root {} shares a module and cannot move: {}",
        root.dir, hold.reason
    );
    Hold { reason, ..hold }
}

impl MoveSteps {
    fn add_root(&mut self, cx: &Context, root: &Root, requested: &Move) -> Result<(), Hold> {
        sources::check_version(root, &requested.from, &requested.to)?;
        check_mirror_has_it(root, &requested.from, &requested.to)?;
        check_everything_was_read(cx, root)?;

        self.sources.extend(source_steps(root, requested)?);
        self.locks.extend(lock_step(cx, root, requested)?);
        for file in cx.model.states_of(root) {
            self.states.extend(state_step(cx, root, file, requested)?);
        }
        Ok(())
    }
}

/// A root that installs the provider from a mirror must find the new address there too.
pub fn check_mirror_has_it(root: &Root, from: &Provider, to: &Provider) -> Result<(), Hold> {
    if !root.mirrored.contains_key(from) || !root.unknown_addresses.contains(to) {
        return Ok(());
    }

    Err(Hold::because(format!(
        "{} comes from a mirror that lacks {}; check the spelling, and add it there or give --online",
        from.short(),
        to.short()
    )))
}

fn check_everything_was_read(cx: &Context, root: &Root) -> Result<(), Hold> {
    if !root.in_scope {
        return Err(Hold::because(format!(
            "the configuration and the lock file must move too; give the whole root {} as an input",
            root.dir
        )));
    }
    if let Some(gap) = root.tree.gaps.first() {
        let reason = format!(
            "a part of the configuration that may use the provider was not read: {}",
            gap.reason
        );
        return Err(Hold::because(reason).at(&gap.span));
    }
    if let Some(file) = root.tree.unreadable_files().next() {
        let path = &file.span.source.path;
        let reason = format!("{path} may use the provider; make it readable first");
        return Err(Hold::because(reason).at(path));
    }

    match cx.model.unread_state(root) {
        Some(why) => Err(Hold::because(format!(
            "a state that must move too was not read: {why}"
        ))),
        None => Ok(()),
    }
}

/// The steps for each module that means the old address, by its folder.
fn source_steps(root: &Root, requested: &Move) -> Result<BTreeMap<FilePath, Vec<Step>>, Hold> {
    let mut by_module: BTreeMap<FilePath, Vec<Step>> = BTreeMap::new();

    for used in root.needs.get(&requested.from).into_iter().flatten() {
        let node = &root.tree.nodes[used.node];
        let step = sources::change(root, node, &used.local_name, &requested.to)?;
        by_module
            .entry(node.module.dir.clone())
            .or_default()
            .push(step);
    }
    Ok(by_module)
}

/// The step that moves a state's entries, if it has any of the provider.
fn state_step(
    cx: &Context,
    root: &Root,
    file: &StateFile,
    requested: &Move,
) -> Result<Option<Step>, Hold> {
    let mut entries: Vec<StateEntry> = Vec::new();
    for group in grouping::by_provider_string(file) {
        let reference = group.field.reference();
        let stored = reference.and_then(|reference| reference.provider(root.release.tool));
        if stored.is_some_and(|stored| {
            stored == requested.from || root.translate(stored) == requested.from
        }) {
            entries.extend(group.entries);
        }
    }
    if entries.is_empty() {
        return Ok(None);
    }

    if let Some(blocker) = resolve::write_blocker(cx.model, cx.policy, file) {
        return Err(advice::hold_for(&blocker));
    }
    grouping::sort_in_file_order(&mut entries);

    let to = ResolvedProvider::new(requested.to.clone(), &requested.basis);
    Ok(Some(Step::State {
        path: file.path.clone(),
        edit: advice::move_entries(&entries, &to),
    }))
}

/// The step that locks the same version at the new address, if the provider is locked.
fn lock_step(cx: &Context, root: &Root, requested: &Move) -> Result<Option<Step>, Hold> {
    let Some(file) = &root.lock else {
        return Ok(None);
    };
    if !file.is_valid() {
        let reason = "the lock file must move too; make it valid first";
        return Err(Hold::because(reason).at(&file.source.path));
    }
    let Some(old) = root.lock_entry(&requested.from) else {
        return Ok(None);
    };
    check_entry_may_move(cx, file, old, requested)?;

    let mut changes = Vec::new();
    match file.entry(&requested.to) {
        Some(existing) => check_same_version(old, existing)?,
        None => changes.push(LockChange::Add(new_entry(cx, root, old, requested)?)),
    }
    changes.push(LockChange::Remove(old.provider.clone()));

    Ok(Some(Step::Lock {
        source: Arc::clone(&file.source),
        tool: root.release.tool,
        changes,
    }))
}

fn check_entry_may_move(
    cx: &Context,
    file: &LockFile,
    old: &LockEntry,
    requested: &Move,
) -> Result<(), Hold> {
    if old.provider != requested.from {
        let reason =
            "its lock entry is for the other tool's registry, and must move from there first";
        return Err(Hold::because(reason).at(&old.header));
    }

    let mut locks = cx.model.locks.iter();
    if locks.any(|lock| lock.shared && lock.file.source.path == file.source.path) {
        let reason = "its lock file is shared through a link, and other roots may need the entry";
        return Err(Hold::because(reason).at(&old.header));
    }
    Ok(())
}

fn check_same_version(old: &LockEntry, existing: &LockEntry) -> Result<(), Hold> {
    if old.version == existing.version {
        return Ok(());
    }

    let reason = format!(
        "{} is locked at {} and {} at {}; bring both to one version first",
        old.provider.short(),
        old.version,
        existing.provider.short(),
        existing.version
    );
    Err(Hold::because(reason).at(&existing.version_span))
}

fn new_entry(
    cx: &Context,
    root: &Root,
    old: &LockEntry,
    requested: &Move,
) -> Result<NewEntry, Hold> {
    let release = format!("{} {}", requested.to.short(), old.version);
    let constraints = [
        root.constraint(&requested.from),
        root.constraint(&requested.to),
    ];
    let constraint = Constraint::all(Dialect::Provider, &constraints);

    let obstacle = if !constraint.allows(&old.version) {
        format!("the constraint \"{constraint}\" does not allow {release}")
    } else if requested.hashes.is_empty() {
        format!("no hashes of {release} are known for the lock file; add --online or --mirror")
    } else if cx.policy.platforms.is_empty() && may_lose_platforms(old, requested) {
        format!("{release} would be locked for fewer platforms; add --online or --platform")
    } else {
        return Ok(NewEntry {
            provider: requested.to.clone(),
            version: old.version.clone(),
            constraints: constraint.to_string(),
            hashes: requested.hashes.clone(),
        });
    };
    Err(Hold::because(obstacle).at(&old.header))
}

/// A registry's zh hashes cover every platform, and a mirror's h1 hash covers one.
fn may_lose_platforms(old: &LockEntry, requested: &Move) -> bool {
    let has_zh = requested.hashes.iter().any(|hash| hash.is_zh());
    !has_zh && old.hashes.len() > requested.hashes.len()
}
