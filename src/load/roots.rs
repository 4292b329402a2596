//! Decides which folders are roots, and reads what belongs to each.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::Loader;
use super::disk::Folder;
use super::inputs::Found;
use crate::config::backend::BackendConfig;
use crate::config::names::{LOCK_FILE, STATE_FILE, TERRAGRUNT};
use crate::config::terragrunt::Unit;
use crate::lockfile::{self, LockFile};
use crate::model::root::{Gap, GapKind, ModuleTree, Root};
use crate::modules::manifest::Manifest;
use crate::providers::RootFolders;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Span;

impl Loader<'_> {
    /// The roots among the folders that were walked.
    pub fn roots(&self, found: &Found) -> Vec<Root> {
        let candidates = found
            .folders
            .par_iter()
            .filter(|folder| folder.has_configuration() || folder.has(TERRAGRUNT));
        let surveys: Vec<_> = candidates
            .map(|folder| {
                (
                    folder,
                    self.modules.survey(folder),
                    self.modules.unit(folder),
                )
            })
            .collect();
        let units = || {
            surveys
                .iter()
                .filter_map(|(folder, _, unit)| Some((folder, unit.as_ref()?)))
        };
        let included: HashSet<&Path> = units()
            .flat_map(|(_, unit)| &unit.included)
            .filter(|path| path.ends_with(TERRAGRUNT))
            .filter_map(|path| path.parent())
            .collect();
        let sourced: HashSet<FilePath> = units()
            .filter_map(|(folder, unit)| self.modules.unit_source(&folder.path, unit))
            .collect();
        let calls: HashMap<&FilePath, &Vec<FilePath>> = surveys
            .iter()
            .map(|(folder, (called, _), _)| (&folder.path, called))
            .collect();
        let called: HashSet<&FilePath> =
            calls.values().copied().flatten().chain(&sourced).collect();
        let mut dirs: Vec<&FilePath> = Vec::new();
        for (folder, (_, backend), unit) in &surveys {
            let unit = unit
                .as_ref()
                .filter(|_| !included.contains(folder.path.real()));
            // Terragrunt fills in a module's empty `backend "s3" {}`.
            let has_backend = backend
                .is_some_and(|has_arguments| has_arguments || !sourced.contains(&folder.path));
            let is_run = has_backend
                || [LOCK_FILE, STATE_FILE, "terraform.tfstate.d"]
                    .iter()
                    .any(|name| folder.has(name));
            let is_unit = unit.is_some_and(|unit| {
                unit.source.is_some()
                    || !unit.unreadable.is_empty()
                    || unit.broken_include.is_some()
                    || folder.has_configuration()
            });
            if is_unit || folder.has_configuration() && (is_run || !called.contains(&folder.path)) {
                dirs.push(&folder.path);
            }
        }
        // Modules that only call each other would otherwise go unchecked.
        let mut reached: HashSet<&FilePath> = HashSet::new();
        let mut waiting: Vec<&FilePath> = dirs.iter().copied().chain(&sourced).collect();
        let mut others = surveys
            .iter()
            .map(|(folder, ..)| folder)
            .filter(|folder| folder.has_configuration());
        loop {
            while let Some(dir) = waiting.pop() {
                waiting.extend(
                    calls
                        .get(dir)
                        .filter(|_| reached.insert(dir))
                        .into_iter()
                        .copied()
                        .flatten(),
                );
            }
            let Some(unreached) = others.find(|folder| !reached.contains(&folder.path)) else {
                break;
            };
            dirs.push(&unreached.path);
            waiting.push(&unreached.path);
        }
        dirs.sort();
        dirs.par_iter().map(|dir| self.root(dir, true)).collect()
    }

    pub fn root(&self, dir: &FilePath, in_scope: bool) -> Root {
        let folder = self.disk.folder(dir);
        let lock = folder
            .file(LOCK_FILE)
            .and_then(|path| self.disk.read(&path))
            .map(|source| Arc::new(lockfile::parse(source)));
        let versions = self.modules.versions(dir);
        let names_tofu = versions.iter().any(|(tool, ..)| *tool == Tool::Tofu)
            && versions.iter().all(|(tool, ..)| *tool == Tool::Tofu);

        let uses_tofu = folder.has_tofu_files()
            || folder.has(".opentofu-version")
            || names_tofu
            || lock.as_deref().is_some_and(is_tofus);
        let tool = if uses_tofu {
            Tool::Tofu
        } else {
            Tool::Terraform
        };
        let release = self.policy.release(tool);
        let data_dir = self.data_dir(&folder);
        let in_data_dir = |name: &str| {
            data_dir
                .as_ref()
                .map(|dir| dir.join(name))
                .filter(|path| path.real().is_file())
                .and_then(|path| self.disk.read(&path))
        };
        let manifest = in_data_dir("modules/modules.json")
            .map(|source| Manifest::parse(&source.text))
            .unwrap_or_default();
        let pointer = in_data_dir(STATE_FILE).and_then(|source| BackendConfig::from_cache(&source));
        let unit = self.modules.unit(&folder);
        let source_dir = unit
            .as_ref()
            .and_then(|unit| self.modules.unit_source(dir, unit));
        let mut tree = self.tree(dir, source_dir.as_ref().unwrap_or(dir), &manifest, &release);
        if let Some(unit) = &unit {
            add_unit_gaps(&mut tree, unit, &folder, source_dir.as_ref());
        }
        let written = tree.nodes[0].module.backend.as_ref();
        let backend = self.backend(
            dir,
            written,
            unit.as_ref().and_then(|unit| unit.backend.as_ref()),
            pointer.as_ref(),
        );
        let mut root = Root {
            dir: dir.clone(),
            in_scope,
            tool,
            needs: tree.needs(release.tool),
            state_not_read: (unit.as_ref().is_some_and(|unit| unit.source.is_some())
                && backend.is_none())
            .then(|| "Terragrunt keeps it in its cache, or its location is not known".into()),
            release,
            tree,
            backend,
            cached_backend: pointer,
            unit,
            pins: versions
                .iter()
                .filter_map(|(_, _, pin)| pin.clone())
                .collect(),
            lock,
            states: Vec::new(),
            vendored: Default::default(),
            mirrored: BTreeMap::new(),
            not_installed: Vec::new(),
        };
        self.add_plugins(&mut root);
        root
    }

    /// `.terraform`, or the folder that `TF_DATA_DIR` names, if it is there.
    fn data_dir(&self, folder: &Folder) -> Option<FilePath> {
        match &self.options.data_dir {
            // An absolute one serves a single root: the one in which it was set.
            Some(path) if path.is_relative() || folder.path.real() == self.options.naming.here => {
                self.disk.resolve(&folder.path.real().join(path))
            }
            _ => folder
                .has(".terraform")
                .then(|| folder.path.join(".terraform")),
        }
    }

    pub fn surroundings(&self, root: Option<&Root>, tool: Tool) -> RootFolders {
        let folder = root.map(|root| self.disk.folder(&root.dir));
        let vendored = folder
            .as_ref()
            .filter(|folder| folder.has("terraform.d"))
            .map(|folder| folder.path.join("terraform.d").join("plugins"));
        RootFolders {
            tool,
            vendored,
            installed: folder
                .and_then(|folder| self.data_dir(&folder))
                .map(|dir| dir.join("providers")),
        }
    }
}

pub fn is_tofus(lock: &LockFile) -> bool {
    lock.entries
        .iter()
        .any(|entry| entry.provider.host() == Tool::Tofu.registry())
        || lock.source.text.contains("\"tofu init\"")
}

fn add_unit_gaps(
    tree: &mut ModuleTree,
    unit: &Unit,
    folder: &Folder,
    source_dir: Option<&FilePath>,
) {
    tree.unreadable.clone_from(&unit.unreadable);
    let mut gap = |span: &Span, reason: String| {
        tree.gaps.push(Gap {
            span: span.clone(),
            kind: GapKind::Generated,
            reason,
        })
    };
    if let Some(source) = &unit.source {
        match (&source.value, source_dir) {
            (Err(why), _) => gap(
                &source.span,
                format!("Terragrunt's source depends on {why}"),
            ),
            (_, None) => gap(
                &source.span,
                "Terragrunt's source is remote or missing".into(),
            ),
            (_, Some(dir)) if *dir != folder.path && folder.has_configuration() => {
                gap(
                    &source.span,
                    "Terragrunt copies the unit's own files over its source".into(),
                );
            }
            _ => {}
        }
    }
    if let Some(span) = &unit.generates {
        gap(span, "Terragrunt generates files".into());
    }
    if let Some(include) = &unit.broken_include {
        gap(
            &include.span,
            format!("Terragrunt's include depends on {}", include.value),
        );
    }
}
