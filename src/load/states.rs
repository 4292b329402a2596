//! Finds the states of each root, and those that belong to none, and reads them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::Loader;
use super::disk::EntryKind;
use super::inputs::Found;
use crate::backends::s3::location::Location;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::config::names::STATE_FILE;
use crate::io::progress;
use crate::model::root::Root;
use crate::model::stored::{Snapshot, StateFile};
use crate::model::{Failure, Model, resolve};
use crate::state::Content;
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// Under a prefix, larger objects with other names than a state's are looked into before they are fetched.
const PEEK_ABOVE: u64 = 1 << 20;

pub struct Wanted {
    pub path: FilePath,
    pub location: Option<Location>,
    pub root: Option<usize>,
    pub workspace: Option<String>,
    pub in_scope: bool,
    pub expectation: Expectation,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expectation {
    /// The user named it, so it must be a state.
    Named,
    /// Its name or place says that it is one.
    Likely,
    /// It is just an object under a prefix, of this size.
    Anything(u64),
}

impl Loader<'_> {
    pub fn add_states(&self, model: &mut Model, found: &Found) {
        let configured = self
            .options
            .config_dir
            .as_ref()
            .map(|dir| self.context_root(model, dir));
        let own: HashSet<FilePath> = model
            .roots
            .iter()
            .flat_map(|root| self.local_states(root))
            .map(|(path, _)| path)
            .collect();
        for path in found.states.keys().filter(|path| !own.contains(path)) {
            self.add_owner(model, path);
        }
        self.add_lock_owners(model, found);
        let mut wanted = Vec::new();
        for (index, root) in model.roots.iter().enumerate() {
            for (path, workspace) in self.local_states(root) {
                let named = found.states.get_key_value(&path);
                let in_scope =
                    named.is_some() || root.in_scope && !self.policy.scope.is_excluded(path.real());
                let expectation = if named.is_some_and(|(_, named)| *named) {
                    Expectation::Named
                } else {
                    Expectation::Likely
                };
                let path = named
                    .filter(|(_, named)| **named)
                    .map_or(path.clone(), |(given, _)| given.clone());
                let in_scope =
                    in_scope && (expectation == Expectation::Named || self.is_chosen(&workspace));
                wanted.push(Wanted {
                    path,
                    location: None,
                    root: Some(index),
                    workspace: Some(workspace),
                    in_scope,
                    expectation,
                });
            }
        }
        for left_out in wanted.iter().filter(|wanted| !wanted.in_scope) {
            let root = left_out
                .root
                .map(|index| &mut model.roots[index])
                .filter(|root| root.in_scope);
            root.into_iter().for_each(|root| {
                root.state_not_read = Some(format!("{} was left out", left_out.path))
            });
        }
        wanted.extend(self.remote_states(model));
        let owned: HashSet<FilePath> = wanted.iter().map(|wanted| wanted.path.clone()).collect();
        let local = found.states.iter().map(|(path, named)| {
            (
                path.clone(),
                None,
                if *named {
                    Expectation::Named
                } else {
                    Expectation::Likely
                },
            )
        });
        let loose = local
            .chain(found.s3.iter().flat_map(|url| self.objects(url)))
            .filter(|(path, ..)| !owned.contains(path));
        wanted.extend(loose.map(|(path, location, expectation)| Wanted {
            path,
            location,
            root: configured,
            workspace: None,
            in_scope: true,
            expectation,
        }));
        // Reading a state only for its root's sake is wasted unless something about that root is judged.
        wanted.retain(|wanted| {
            wanted.in_scope
                || !found.locks.is_empty()
                || model.root(wanted.root).is_some_and(|root| root.in_scope)
        });
        self.read_all(model, wanted);
        self.look_up_legacy_names(model);
    }

    fn is_chosen(&self, workspace: &str) -> bool {
        self.options
            .workspace
            .as_ref()
            .is_none_or(|chosen| chosen == workspace)
    }

    /// The index of the root in `dir`, which is read now if it was not among the inputs.
    pub fn context_root(&self, model: &mut Model, dir: &FilePath) -> usize {
        model
            .roots
            .iter()
            .position(|root| root.dir == *dir)
            .unwrap_or_else(|| {
                model.roots.push(self.root(dir, false));
                model.roots.len() - 1
            })
    }

    /// Adds the root, a few folders up at most, that has `path` as one of its own state paths.
    fn add_owner(&self, model: &mut Model, path: &FilePath) {
        for dir in path
            .real()
            .ancestors()
            .skip(1)
            .take(3)
            .filter(|dir| dir.is_absolute() && std::fs::read_dir(dir).is_ok())
        {
            let dir = self.disk.naming.name(dir.to_owned());
            let is_known = || model.roots.iter().any(|root| root.dir == dir);
            if self.disk.folder(&dir).has_configuration() && !is_known() {
                let root = self.root(&dir, false);
                if self.local_states(&root).iter().any(|(own, _)| own == path) {
                    return model.roots.push(root);
                }
            }
        }
    }

    /// The files at a root's own state paths, each with its workspace.
    fn local_states(&self, root: &Root) -> Vec<(FilePath, String)> {
        let folder = self.disk.folder(&root.dir);
        let setting = |name: &str| {
            root.backend
                .as_ref()
                .filter(|backend| backend.is_local())
                .and_then(|backend| backend.text(name))
        };
        let custom = |path: String| self.disk.resolve(&root.dir.real().join(path));
        let default = setting("path").map_or_else(|| folder.file(STATE_FILE), custom);
        let mut states: Vec<_> = default
            .map(|path| (path, DEFAULT_WORKSPACE.to_owned()))
            .into_iter()
            .collect();
        let usual = || {
            folder
                .entry("terraform.tfstate.d")
                .map(|entry| folder.path_of(entry))
        };
        if let Some(workspaces) = setting("workspace_dir")
            .map_or_else(usual, custom)
            .map(|dir| self.disk.folder(&dir))
        {
            for entry in workspaces
                .entries
                .iter()
                .filter(|entry| entry.kind != EntryKind::File)
            {
                states.extend(
                    self.disk
                        .folder(&workspaces.path_of(entry))
                        .file(STATE_FILE)
                        .map(|path| (path, entry.text().into_owned())),
                );
            }
        }
        states
    }

    /// None for something that turned out not to be a state, and need not have been one.
    fn read(&self, wanted: &Wanted) -> Result<Option<Arc<Snapshot>>, Failure> {
        let failure = |cause: anyhow::Error| Failure::new(&wanted.path, cause);
        if let Some(planned) = self.disk.overlay.states.get(&wanted.path) {
            return Ok(Some(Arc::clone(planned)));
        }
        if let (Expectation::Anything(size), Some(location)) =
            (wanted.expectation, &wanted.location)
            && size > PEEK_ABOVE
            && !self.session.s3.may_be_state(location).map_err(failure)?
        {
            return Ok(None);
        }
        let read = || {
            self.session
                .store(&wanted.path, wanted.location.as_ref(), None)?
                .read()
                .map(Arc::new)
        };
        let snapshot = self
            .session
            .snapshots
            .get(wanted.path.clone(), || read().map_err(failure))?;
        let is_orphan = snapshot.digest_mismatch().is_some();
        let refuse = |cause: String| Err(Failure::new(&wanted.path, cause));
        match (&snapshot.document.content, wanted.expectation) {
            _ if is_orphan || snapshot.holder.is_some() => Ok(Some(snapshot)),
            (Content::Other(kind), Expectation::Named) => refuse(format!(
                "it is {kind}, not a state; give the state file itself, or the root's folder"
            )),
            (Content::Empty, Expectation::Named)
                if snapshot
                    .remote
                    .as_ref()
                    .is_some_and(|remote| !remote.exists) =>
            {
                refuse("there is no such object; to list a prefix, end it with `/`".into())
            }
            (Content::Empty, Expectation::Named) => refuse(
                "it is empty, which Terraform takes for no state; if it is a download, that failed"
                    .into(),
            ),
            (Content::Empty, _) | (Content::Other(_), Expectation::Anything(_)) => Ok(None),
            (Content::Damaged(damage), Expectation::Anything(_)) if !damage.resembles_state => {
                Ok(None)
            }
            _ => Ok(Some(snapshot)),
        }
    }

    fn read_all(&self, model: &mut Model, wanted: Vec<Wanted>) {
        let is_remote = wanted.iter().any(|wanted| wanted.location.is_some());
        let bar = is_remote.then(|| progress::steps("states read", wanted.len()));
        let read = |wanted: &Wanted| (self.read(wanted), bar.as_ref().inspect(|bar| bar.inc(1))).0;
        let all = || {
            wanted
                .par_iter()
                .with_max_len(1)
                .map(read)
                .collect::<Vec<_>>()
        };
        let results = if is_remote {
            self.session.on_s3_pool(all)
        } else {
            all()
        };
        for (
            Wanted {
                path,
                root,
                workspace,
                in_scope,
                location,
                ..
            },
            result,
        ) in wanted.into_iter().zip(results)
        {
            match result {
                Ok(None) if location.is_some() && workspace.is_some() => {
                    model.notices.push(format!(
                        "there is no state at {path}; that is normal only before the first apply"
                    ))
                }
                Ok(None) => {}
                Ok(Some(snapshot)) => {
                    root.inspect(|&root| model.roots[root].states.push(model.states.len()));
                    model.states.push(StateFile {
                        path,
                        root,
                        workspace,
                        in_scope,
                        snapshot,
                    });
                }
                Err(failure) => {
                    root.inspect(|&root| {
                        model.roots[root].state_not_read = Some(format!("{path} could not be read"))
                    });
                    model.failures.extend(in_scope.then_some(failure));
                }
            }
        }
    }

    fn look_up_legacy_names(&self, model: &mut Model) {
        if !self.policy.online {
            return;
        }
        let mut addresses = HashMap::new();
        for file in model.states.iter().filter(|file| file.in_scope) {
            let around = self.surroundings(
                None,
                model
                    .root(file.root)
                    .map_or(Tool::Terraform, |root| root.release.tool),
            );
            for name in resolve::unresolved(model, self.policy, file) {
                addresses.extend(
                    self.session
                        .lookups
                        .legacy_address(name, &around)
                        .map(|provider| (name.to_owned(), provider)),
                );
            }
        }
        model.legacy_addresses = addresses;
    }
}
