//! Chooses the roots that go to the provider versions which `--upgrade` names.
//!
//! A root moves with all the named providers or with none. Roots that share a file in which a constraint changes
//! move together.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use semver::Version;

use super::choose::PinMove;
use super::constraints::ConstraintMove;
use super::edits::{self, PinEdit};
use crate::load::{Session, WantedEntry};
use crate::lockfile::change::{LockChange, NewEntry};
use crate::model::Model;
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::hold::HoldKind;
use crate::model::root::Root;
use crate::model::schema::{Lack, VersionsInRoot};
use crate::model::since::Since;
use crate::model::upgrade_verdict::{Takes, judge_upgrades};
use crate::model::verdict;
use crate::repair::holds::{self, old_code, why_not_writable};
use crate::repair::users::Users;
use crate::value::groups;
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::words::{and, clip};

/// The first Terraform that can start a provider of protocol 6.
const PROTOCOL_6: Since = Since::terraform(Version::new(0, 15, 4));

/// Why each root stays, by its folder, as a clause that follows "because".
type Reasons = BTreeMap<FilePath, String>;

/// What changes for one root.
struct RootMove<'a> {
    index: usize,
    moves: Vec<ConstraintMove<'a>>,
    edits: Vec<PinEdit>,
    entries: Vec<NewEntry>,
}

/// The groups that move. The reason why each other root does not is added to `staying`.
pub fn choose(
    session: &Session,
    model: &Model,
    findings: &[Finding],
    staying: &mut Reasons,
) -> Vec<PinMove> {
    if session.policy.upgrades.versions.is_empty() {
        return Vec::new();
    }

    let chooser = Chooser {
        session,
        model,
        users: Users::new(model),
        why_not_writable: Memo::default(),
    };
    let findings_by_root = verdict::by_root(findings);
    let mut moving = Vec::new();

    for (index, root) in model
        .roots
        .iter()
        .enumerate()
        .filter(|(_, root)| !staying.contains_key(&root.dir))
        .collect::<Vec<_>>()
    {
        let findings = findings_by_root.get(&root.dir).map(Vec::as_slice);
        match chooser.move_of(index, findings.unwrap_or_default()) {
            Ok(found) => moving.extend(found),
            Err(reason) => drop(staying.insert(root.dir.clone(), reason)),
        }
    }

    chooser.add_entries(&mut moving, staying);
    chooser.in_groups(moving, staying)
}

struct Chooser<'a> {
    session: &'a Session<'a>,
    model: &'a Model,
    users: Users<'a>,
    why_not_writable: Memo<FilePath, Option<&'static str>>,
}

impl<'a> Chooser<'a> {
    /// None if the root has nothing to move.
    fn move_of(&self, index: usize, findings: &[&Finding]) -> Result<Option<RootMove<'a>>, String> {
        let root = &self.model.roots[index];
        let mut moves = Vec::new();

        for (provider, versions) in &root.versions {
            let Some(upgrade) = &versions.upgrade else {
                continue;
            };
            let raises_floor = root.may_be_module()
                && findings.iter().any(|finding| {
                    let since = finding
                        .fix
                        .as_ref()
                        .and_then(|fix| fix.provider_since.as_ref());
                    since.is_some_and(|since| since.provider == *provider)
                        && finding
                            .hold
                            .as_ref()
                            .is_some_and(|hold| hold.kind == HoldKind::ProviderVersion)
                });

            if let Some(target) = upgrade
                .to
                .as_ref()
                .or(Some(&versions.present).filter(|_| raises_floor))
            {
                let request = &upgrade.request;
                let version = target.version.as_ref().ok_or_else(|| {
                    format!(
                        "no version of {} was found; add --online or --mirror",
                        request.label()
                    )
                })?;
                moves.push(ConstraintMove {
                    root,
                    provider,
                    request,
                    version,
                    raises_floor,
                });
            }
        }

        let mut edits = Vec::new();
        if let Some(reason) = self.why_unfit(root, &moves, findings) {
            return Err(reason);
        }
        for moved in &moves {
            edits.extend(moved.edits()?);
        }

        if !edits.is_empty() && !self.session.policy.move_constraints {
            return Err("a constraint is changed only with --move-pins".to_owned());
        }
        for path in edits.iter().map(|edit| &edit.source.path) {
            self.check_writable(path)?;
        }
        Ok((!moves.is_empty()).then_some(RootMove {
            index,
            moves,
            edits,
            entries: Vec::new(),
        }))
    }

    fn check_writable(&self, path: &FilePath) -> Result<(), String> {
        let reason = self.why_not_writable.get(path.clone(), || {
            why_not_writable(self.session, &self.users, path)
        });
        reason.map_or(Ok(()), |reason| {
            Err(format!("{path} holds a pin and {reason}"))
        })
    }

    /// Why it cannot be shown that the root would work on the new versions.
    fn why_unfit(
        &self,
        root: &Root,
        moves: &[ConstraintMove],
        findings: &[&Finding],
    ) -> Option<String> {
        if moves.is_empty() {
            return None;
        } else if !root.in_scope {
            return Some("a root is moved only if its folder is among the inputs".to_owned());
        }

        let versions = moves
            .iter()
            .map(|moved| (moved, &root.versions[moved.provider]));
        let verdicts = judge_upgrades(root, self.session.policy, findings);

        for (moved, versions) in versions {
            let verdict = verdicts
                .iter()
                .find(|verdict| verdict.provider == moved.provider.to_string())?;
            let is_excused = verdict.takes == Takes::NotChecked
                && is_small_step_unchecked(moved, versions)
                && root.tree.is_complete();
            if verdict.takes > Takes::Fix && !is_excused {
                return Some(format!(
                    "{} for {}: {}",
                    verdict.takes.describe(),
                    verdict.wanted,
                    clip(&and(&verdict.causes), 200)
                ));
            }

            if versions
                .schema()
                .is_some_and(|schema| schema.shapes.protocol > 5)
                && root.pin_below(&PROTOCOL_6).is_some()
                && !self.session.policy.move_pins
            {
                return Some(format!(
                    "{} needs Terraform 1.0, and the root is pinned to an older release",
                    verdict.wanted
                ));
            }
        }

        let has_unfinished_repair = root
            .unfinished_repair
            .as_ref()
            .is_some_and(|repair| repair.rest.is_err());
        let unfinished = has_unfinished_repair.then_some("an earlier repair is unfinished");
        unfinished
            .or_else(|| old_code::why_not_moved(self.model, root))
            .map(str::to_owned)
    }

    /// Looks up the hashes for all the roots at once, and takes out those whose entry cannot be made.
    fn add_entries(&self, moving: &mut Vec<RootMove>, staying: &mut Reasons) {
        let locks = self.model.locks.iter().enumerate();
        let lock_of: HashMap<usize, usize> = locks
            .filter_map(|(index, lock)| Some((lock.root?, index)))
            .collect();

        let (mut owners, mut wanted) = (Vec::new(), Vec::new());
        for (position, RootMove { index, moves, .. }) in moving.iter().enumerate() {
            for moved in moves
                .iter()
                .filter(|moved| moved.root.lock_entry(moved.provider).is_some())
            {
                match self.lock_to_change(moved, lock_of.get(index).copied()) {
                    Ok(lock) => {
                        owners.push((position, moved.result()));
                        wanted.push(WantedEntry {
                            lock,
                            provider: moved.provider,
                            version: moved.version,
                        });
                    }
                    Err(reason) => drop(staying.insert(moved.root.dir.clone(), reason)),
                }
            }
        }

        let entries = self.session.new_entries(self.model, &wanted);
        for ((position, constraints), entry) in owners.into_iter().zip(entries) {
            let owner = &mut moving[position];
            let entry = entry.and_then(|entry| {
                holds::why_not_locked(self.session.policy, &entry).map_or(Ok(entry), Err)
            });
            match entry {
                Ok(entry) => owner.entries.push(NewEntry {
                    constraints: constraints.to_string(),
                    ..entry
                }),
                Err(reason) => {
                    drop(staying.insert(self.model.roots[owner.index].dir.clone(), reason))
                }
            }
        }

        moving.retain(|found| {
            !staying.contains_key(&self.model.roots[found.index].dir)
                && (!found.edits.is_empty() || !found.entries.is_empty())
        });
    }

    fn lock_to_change(
        &self,
        moved: &ConstraintMove,
        index: Option<usize>,
    ) -> Result<usize, String> {
        let index = index.ok_or("its lock file is not among the inputs")?;
        let lock = &self.model.locks[index];

        if lock.shared {
            Err(
                "the lock file is shared through a link, and other roots may need another version"
                    .to_owned(),
            )
        } else if !lock.file.is_valid() || lock.file.entry(moved.provider).is_none() {
            Err("the lock file must be repaired first".to_owned())
        } else {
            self.check_writable(&lock.file.source.path).map(|()| index)
        }
    }

    fn in_groups(&self, moving: Vec<RootMove>, staying: &mut Reasons) -> Vec<PinMove> {
        let edited: HashSet<FilePath> = moving
            .iter()
            .flat_map(|found| &found.edits)
            .map(|edit| edit.source.path.clone())
            .collect();
        let mut moving: BTreeMap<usize, RootMove> = moving
            .into_iter()
            .map(|found| (found.index, found))
            .collect();

        let mut reached: BTreeSet<usize> = self.users.indexes(&edited);
        reached.extend(moving.keys());
        let roots = &self.model.roots;
        let tied = groups::tied(&Vec::from_iter(reached), |index| {
            roots[index]
                .paths_used()
                .into_iter()
                .filter(|path| edited.contains(path))
        });

        let mut groups = Vec::new();
        for group in tied {
            let members = group
                .iter()
                .filter_map(|index| moving.remove(index))
                .collect::<Vec<_>>();
            let is_stuck = |index: &&usize| {
                !roots[**index].in_scope || staying.contains_key(&roots[**index].dir)
            };

            let Some(&stuck) = group.iter().find(is_stuck) else {
                groups.push(self.joined(members));
                continue;
            };
            let why = if roots[stuck].in_scope {
                "cannot move"
            } else {
                "is not among the inputs"
            };
            for member in members {
                let reason = format!(
                    "a file with a constraint is shared with {}, which {why}",
                    roots[stuck].dir
                );
                staying.insert(roots[member.index].dir.clone(), reason);
            }
        }
        groups
    }

    fn joined(&self, members: Vec<RootMove>) -> PinMove {
        let mut group = PinMove::default();

        for RootMove {
            index,
            edits,
            entries,
            ..
        } in members
        {
            let root = &self.model.roots[index];
            group.roots.push(root.dir.clone());
            group.edits.extend(edits);

            if let Some(lock) = root.lock.as_ref().filter(|_| !entries.is_empty()) {
                let changes = entries.into_iter().map(LockChange::Replace).collect();
                let step = Step::Lock {
                    source: Arc::clone(&lock.source),
                    tool: root.release.tool,
                    changes,
                };
                group.locks.push(Fix::of(step, Since::ALWAYS));
            }
        }

        group.edits = edits::without_repeats(group.edits);
        group
    }
}

/// Whether no schemas were asked for, and the move stays within one major version. Below 1.0, a minor one counts as such.
fn is_small_step_unchecked(moved: &ConstraintMove, versions: &VersionsInRoot) -> bool {
    let series = |version: &Version| {
        (
            version.major,
            if version.major == 0 { version.minor } else { 0 },
        )
    };
    let today = versions
        .present
        .version
        .clone()
        .or_else(|| moved.root.constraint(moved.provider).lowest());

    matches!(versions.present.schema, Err(Lack::NotAskedFor))
        && today.is_some_and(|today| series(&today) == series(moved.version))
}
