//! Reads lock files and gathers the evidence about their entries.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use semver::Version;

use super::disk::EntryKind;
use super::inputs::Found;
use super::roots::is_tofus;
use super::{DOWNLOADS, Loader, on_pool};
use crate::backends::redirect::Origin;
use crate::config::names::LOCK_FILE;
use crate::lockfile::change::NewEntry;
use crate::lockfile::{self, LockFile};
use crate::model::Model;
use crate::model::coverage::{EntryCoverage, assess};
use crate::model::evidence::Hashes;
use crate::model::lock::Lock;
use crate::model::policy::Need;
use crate::providers::{HashQuery, RootFolders};
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::Tool;
use crate::value::source::Source;

/// An entry that is there, or one that could be added, and the platforms to find hashes for.
struct Subject {
    lock: usize,
    provider: Provider,
    version: Version,
    recorded: Hashes,
    platforms: Vec<Platform>,
    around: RootFolders,
    is_new: bool,
}

impl Loader<'_> {
    /// A lock file that was given by name is judged with the configuration beside it.
    pub fn add_lock_owners(&self, model: &mut Model, found: &Found) {
        let owned: HashSet<FilePath> = model
            .roots
            .iter()
            .filter_map(|root| Some(root.lock.as_ref()?.source.path.clone()))
            .collect();
        for path in found
            .locks
            .iter()
            .filter(|path| path.name() == LOCK_FILE && !owned.contains(path))
        {
            let dir = path
                .real()
                .parent()
                .map(|dir| self.disk.naming.name(dir.to_owned()));
            dir.filter(|dir| self.disk.folder(dir).has_configuration())
                .map(|dir| self.context_root(model, &dir));
        }
    }

    pub fn add_locks(&self, model: &mut Model, found: &Found) {
        model.locks = self.lock_files(model, found);
        if !self.policy.needs.contains(&Need::PackageHashes) {
            return;
        }
        let weigh = || {
            let subjects: Vec<Subject> = model
                .locks
                .par_iter()
                .enumerate()
                .flat_map_iter(|(index, lock)| self.subjects(model, index, lock))
                .collect();
            self.prefetch(&subjects);
            subjects
                .into_par_iter()
                .map(|subject| (self.assess(&subject), subject))
                .collect::<Vec<_>>()
        };
        let results = if self.session.lookups.may_connect() {
            on_pool(&self.session.download_pool, DOWNLOADS, weigh)
        } else {
            weigh()
        };
        for (
            assessment,
            Subject {
                lock,
                provider,
                version,
                platforms,
                is_new,
                ..
            },
        ) in results
        {
            let lock = &mut model.locks[lock];
            if !is_new {
                lock.coverage.insert(provider, assessment);
            } else if assessment.covered_after_repair == platforms {
                let constraints = lock
                    .root
                    .map(|root| model.roots[root].constraint(&provider).to_string())
                    .unwrap_or_default();
                lock.addable.insert(
                    provider.clone(),
                    NewEntry {
                        provider,
                        version,
                        constraints,
                        hashes: assessment.additions,
                    },
                );
            } else {
                lock.not_addable.insert(provider, (version, assessment));
            }
        }
    }

    fn lock_files(&self, model: &Model, found: &Found) -> Vec<Lock> {
        let new = |file: Arc<LockFile>, exists, root: Option<usize>| {
            let tool = if is_tofus(&file) {
                Tool::Tofu
            } else {
                Tool::Terraform
            };
            let release = model
                .root(root)
                .map_or_else(|| self.policy.release(tool), |root| root.release.clone());
            Lock {
                file,
                exists,
                shared: false,
                root,
                release,
                coverage: BTreeMap::new(),
                addable: BTreeMap::new(),
                not_addable: BTreeMap::new(),
            }
        };
        let (mut locks, mut users) = (Vec::new(), HashMap::new());
        for (index, root) in model.roots.iter().enumerate() {
            let folder = self.disk.folder(&root.dir);
            match &root.lock {
                Some(file) if found.locks.contains(&file.source.path) => {
                    *users.entry(file.source.path.clone()).or_insert(0) += 1;
                    let shared = folder
                        .entry(LOCK_FILE)
                        .is_some_and(|entry| entry.kind == EntryKind::Link);
                    locks.push(Lock {
                        shared,
                        ..new(Arc::clone(file), true, Some(index))
                    });
                }
                None if root.in_scope && !folder.has(LOCK_FILE) => {
                    locks.push(new(
                        Arc::new(lockfile::parse(Source::new(
                            root.dir.join(LOCK_FILE),
                            Vec::new(),
                        ))),
                        false,
                        Some(index),
                    ));
                }
                _ => {}
            }
        }
        locks.iter_mut().for_each(|lock| {
            lock.shared |= users
                .get(&lock.file.source.path)
                .is_some_and(|users| *users > 1)
        });
        let configured = model
            .roots
            .iter()
            .position(|root| Some(&root.dir) == self.options.config_dir.as_ref());
        let loose: Vec<&FilePath> = found
            .locks
            .iter()
            .filter(|path| !users.contains_key(path))
            .collect();
        let read = |path: &&FilePath| match self.session.origin(path) {
            Origin::Stdin(bytes) => Some(Source::new(
                (*path).clone(),
                self.disk.overlay.files.get(path).unwrap_or(&bytes).clone(),
            )),
            Origin::File(path) => self.disk.read(&path),
        };
        locks.par_extend(
            loose
                .par_iter()
                .filter_map(read)
                .map(|source| new(Arc::new(lockfile::parse(source)), true, configured)),
        );
        locks
    }

    fn subjects(&self, model: &Model, index: usize, lock: &Lock) -> Vec<Subject> {
        let root = model.root(lock.root);
        let around = self.surroundings(root, lock.release.tool);
        let subject = |provider: &Provider, version, recorded: Hashes, platforms, is_new| Subject {
            lock: index,
            provider: provider.clone(),
            version,
            recorded,
            platforms,
            around: around.clone(),
            is_new,
        };
        let mut subjects = Vec::new();
        for entry in lock
            .file
            .entries
            .iter()
            .filter(|entry| lock.file.is_valid() && !lock.is_on_wrong_registry(entry, root))
        {
            let platforms = if entry.h1().next().is_none() {
                self.policy.platforms_to_lock()
            } else {
                self.policy.platforms.clone()
            };
            subjects.push(subject(
                &entry.provider,
                entry.version.clone(),
                entry.hashes.clone(),
                platforms,
                false,
            ));
        }
        let may_add = match lock.exists {
            true => self.policy.needs.contains(&Need::NewLockEntries),
            false => self.policy.needs.contains(&Need::NewLockFiles),
        };
        // A module that was not read may forbid the version that would be chosen.
        if let Some(root) = root.filter(|root| may_add && root.tree.is_complete()) {
            for provider in lock.missing_providers(model) {
                let version = self.session.lookups.newest_version(
                    &provider,
                    &root.constraint(&provider),
                    &around,
                );
                subjects.extend(version.map(|version| {
                    subject(
                        &provider,
                        version,
                        Hashes::new(),
                        self.policy.platforms_to_lock(),
                        true,
                    )
                }));
            }
        }
        subjects
    }

    /// Fetches each distinct package on a thread of its own. Left to the entries, many threads would wait for one download.
    fn prefetch(&self, subjects: &[Subject]) {
        let mut seen = HashSet::new();
        let pairs = subjects.iter().flat_map(|subject| {
            subject
                .platforms
                .iter()
                .map(move |platform| (subject, platform))
        });
        let distinct: Vec<_> = pairs
            .filter(|(subject, platform)| {
                seen.insert((&subject.provider, &subject.version, *platform))
            })
            .collect();
        distinct
            .into_par_iter()
            .with_max_len(1)
            .for_each(|(subject, platform)| {
                let Subject {
                    provider,
                    version,
                    recorded,
                    around,
                    ..
                } = subject;
                self.session.lookups.hashes(
                    &HashQuery {
                        provider,
                        version,
                        recorded,
                        platforms: std::slice::from_ref(platform),
                    },
                    around,
                );
            });
    }

    fn assess(
        &self,
        Subject {
            provider,
            version,
            recorded,
            platforms,
            around,
            ..
        }: &Subject,
    ) -> EntryCoverage {
        let sources = self.session.lookups.hashes(
            &HashQuery {
                provider,
                version,
                recorded,
                platforms,
            },
            around,
        );
        assess(
            version,
            recorded,
            &self.policy.platforms,
            platforms,
            &sources,
        )
    }
}
