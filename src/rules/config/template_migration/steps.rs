//! Turns the decisions on a group of roots into the steps of one fix.
//!
//! The lock files are written first, then the configuration, and the states last.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use semver::Version;

use super::leaving;
use super::members::{LeftBlocks, Member, UsingModule};
use crate::config::declare::SourceEdits;
use crate::config::template_provider::Unmarked;
use crate::config::template_provider::{self, Form};
use crate::lockfile::change::LockChange;
use crate::model::fix::{Fix, Migration, StateEdit, Step};
use crate::model::hold::Hold;
use crate::model::lock::Lock;
use crate::model::resolve::{self, WriteBlocker};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::Context;
use crate::rules::state::advice;
use crate::value::addr::Provider;
use crate::value::edit;
use crate::value::path::FilePath;
use crate::value::release::V0_15;

/// The first release that has `range()`.
const WITH_RANGE: Since = Since::terraform(Version::new(0, 12, 2));

/// The first that has `nonsensitive()`.
const WITH_NONSENSITIVE: Since = Since::terraform(V0_15);
const MAY_COMPRESS_OTHERWISE: &str = "cloudinit 2.4.0 renders the same bytes as the template provider, gzipped too; nothing promises \
    that of later versions, so read the next plan or add --verify=plan";

/// The steps for a group of roots, by what they change.
pub struct Steps<'a> {
    cx: &'a Context<'a>,
    left: &'a LeftBlocks,
    /// Every file of a module that names the provider, even one that has no edits.
    texts: BTreeMap<FilePath, SourceEdits>,
    states: Vec<Step>,
    locks: Vec<Step>,
    migration: Migration,
    since: Since,
}

impl<'a> Steps<'a> {
    pub fn new(cx: &'a Context<'a>, left: &'a LeftBlocks) -> Self {
        Self {
            cx,
            left,
            texts: BTreeMap::new(),
            states: Vec::new(),
            locks: Vec::new(),
            migration: Migration::default(),
            since: Since::HCL_2,
        }
    }

    /// `leaves` says whether the root then needs the provider no longer.
    pub fn add_root(&mut self, member: &Member, leaves: bool) -> Result<(), Hold> {
        let mut needs_cloud_init = false;
        for module in &member.modules {
            needs_cloud_init |= self.add_module(module, leaves)?;
        }

        // An entry that is dropped from under the lock entry would leave that unused.
        let mut blocks = member
            .modules
            .iter()
            .flat_map(|module| module.blocks.iter());
        let is_still_in_code = blocks.any(|block| self.left.reason(&block.span).is_some());
        if leaves || is_still_in_code {
            self.add_states(member)?;
        }
        self.add_lock(member.root, leaves, needs_cloud_init)
    }

    /// None if there is nothing to change.
    pub fn finish(self) -> Option<Fix> {
        let mut edited: Vec<SourceEdits> = self.texts.into_values().collect();
        edited.retain(|file| !file.edits.is_empty());

        let mut steps = self.locks;
        for SourceEdits { source, edits } in edited {
            steps.push(Step::Edit { source, edits });
        }
        steps.extend(self.states);

        (!steps.is_empty()).then(|| Fix {
            migration: Some(self.migration),
            ..Fix::of_steps(steps, self.since)
        })
    }

    /// Returns whether the module gets a `cloudinit_config`.
    fn add_module(&mut self, using: &UsingModule, leaves: bool) -> Result<bool, Hold> {
        let module = &using.node.module;
        let rewrites = self.left.rewrites(using);
        let gets_cloud_init = rewrites
            .iter()
            .any(|rewrite| matches!(rewrite.form, Form::CloudInit(_)));

        for rewrite in &rewrites {
            if rewrite.unmarked != Unmarked::default() {
                self.since = WITH_NONSENSITIVE;
            } else if rewrite.form.has_count() && self.since == Since::HCL_2 {
                self.since = WITH_RANGE;
            }
        }

        if gets_cloud_init {
            self.migration.notices.insert(MAY_COMPRESS_OTHERWISE);
        }

        let mut changes = template_provider::edits(module, &rewrites);
        if leaves {
            let has_cloud_init = gets_cloud_init || module.providers.contains_key("cloudinit");
            changes.extend(template_provider::remove_declarations(
                module,
                &using.local_names,
                has_cloud_init,
            ));
        }

        let mut by_file: HashMap<&FilePath, Vec<&SourceEdits>> = HashMap::new();
        for change in &changes {
            by_file.entry(&change.source.path).or_default().push(change);
        }
        for source in module.files.iter().map(|file| &file.source) {
            let own = by_file.get(&source.path).into_iter().flatten();
            self.add_file(SourceEdits {
                source: Arc::clone(source),
                edits: own.flat_map(|change| change.edits.clone()).collect(),
            })?;
        }
        Ok(gets_cloud_init)
    }

    /// Modules that share a file, through a link or under Terragrunt, must want the same of it.
    fn add_file(&mut self, mut file: SourceEdits) -> Result<(), Hold> {
        edit::sort(&mut file.edits);
        let path = file.source.path.clone();

        match self.texts.get(&path) {
            Some(earlier) if earlier.edits != file.edits => {
                let reason =
                    "several modules share a file, and would each need it changed in another way";
                Err(Hold::because(reason).at(&path))
            }
            _ => {
                self.texts.insert(path, file);
                Ok(())
            }
        }
    }

    fn add_states(&mut self, member: &Member) -> Result<(), Hold> {
        for file in self.cx.model.states_of(member.root) {
            let dropped: Vec<usize> = leaving::entries_of_provider(file)
                .filter(|entry| leaving::is_dropped(member, self.left, entry))
                .map(|entry| entry.index)
                .collect();
            if dropped.is_empty() {
                continue;
            }

            match resolve::write_blocker(self.cx.model, self.cx.policy, file) {
                // No address changes, so Terraform 0.12 can read the result.
                None | Some(WriteBlocker::PinnedBefore013(_) | WriteBlocker::UnresolvedName(_)) => {
                }
                Some(blocker) => return Err(advice::hold_for(&blocker)),
            }
            self.states.push(Step::State {
                path: file.path.clone(),
                edit: StateEdit::DropData(dropped),
            });
        }
        Ok(())
    }

    fn add_lock(&mut self, root: &Root, leaves: bool, needs_cloud_init: bool) -> Result<(), Hold> {
        let cloud_init = Provider::cloud_init(root.release.tool);
        let lacks_cloud_init = needs_cloud_init && !root.needs.contains_key(&cloud_init);

        let Some(lock) = self.lock_of(root) else {
            return if lacks_cloud_init {
                check_mirror(self.cx, root, &cloud_init)
            } else {
                Ok(())
            };
        };
        if !lock.file.is_valid() {
            let reason = "the lock file must change too; make it valid first";
            return Err(Hold::because(reason).at(&lock.file.source.path));
        }

        let mut changes = Vec::new();
        if lacks_cloud_init && lock.file.entry(&cloud_init).is_none() {
            let entry = cloud_init_entry(self.cx, root, lock, &cloud_init);
            changes.push(entry.map_err(|reason| Hold::because(reason).at(&lock.file.source.path))?);
        }
        if leaves {
            let locked = lock.file.entries.iter().map(|entry| &entry.provider);
            changes.extend(
                locked
                    .filter(|provider| provider.is_template())
                    .cloned()
                    .map(LockChange::Remove),
            );
        }

        if !changes.is_empty() {
            self.locks.push(Step::Lock {
                source: Arc::clone(&lock.file.source),
                tool: root.release.tool,
                changes,
            });
        }
        Ok(())
    }

    fn lock_of(&self, root: &Root) -> Option<&'a Lock> {
        let model = self.cx.model;
        let mut existing = model.locks.iter().filter(|lock| lock.exists);
        existing.find(|lock| {
            model
                .root(lock.root)
                .is_some_and(|owner| owner.dir == root.dir)
        })
    }
}

/// With no lock file nothing has to be looked up, but `init` must still find the provider.
fn check_mirror(cx: &Context, root: &Root, cloud_init: &Provider) -> Result<(), Hold> {
    let is_mirror_in_use = root.mirrored.keys().any(Provider::is_template);
    if !is_mirror_in_use || root.mirrored.contains_key(cloud_init) || cx.policy.online {
        return Ok(());
    }

    Err(Hold::because(
        "the template provider comes from a mirror that lacks hashicorp/cloudinit; add it there, or \
         give --online if `init` may download it",
    ))
}

fn cloud_init_entry(
    cx: &Context,
    root: &Root,
    lock: &Lock,
    cloud_init: &Provider,
) -> Result<LockChange, &'static str> {
    let entries = &lock.file.entries;
    let templates = entries.iter().filter(|entry| entry.provider.is_template());

    if lock.shared {
        return Err(
            "the lock file is shared through a link, and other roots have no use for hashicorp/cloudinit",
        );
    }
    if templates
        .clone()
        .any(|entry| entry.provider.host() != cloud_init.host())
    {
        return Err(
            "the lock file has entries for the other tool's registry, and must move from there first",
        );
    }
    if !root.tree.is_complete() {
        return Err(
            "hashicorp/cloudinit must be locked, and a module that was not read may limit its version",
        );
    }

    let new = lock.addable.get(cloud_init).ok_or(
        "hashicorp/cloudinit must be locked, and no hashes of it are known; add --online or --mirror",
    )?;

    // A registry's zh hashes cover every platform, and a mirror's h1 hash covers one.
    let may_lose_platforms = cx.policy.platforms.is_empty()
        && !new.hashes.iter().any(|hash| hash.is_zh())
        && templates
            .into_iter()
            .any(|entry| entry.hashes.len() > new.hashes.len());
    if may_lose_platforms {
        return Err(
            "hashicorp/cloudinit would be locked for fewer platforms; add --online or --platform",
        );
    }
    Ok(LockChange::Add(new.clone()))
}
