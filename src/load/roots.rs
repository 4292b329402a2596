//! Decides which folders are roots, and reads what belongs to each.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::disk::Folder;
use super::inputs::Found;
use super::{BackendConfig, Loader};
use crate::config::backend::{self, Argument, Arguments, Backend};
use crate::config::manifest::Manifest;
use crate::config::names::{LOCK_FILE, STATE_FILE, TERRAGRUNT};
use crate::config::s3::Location;
use crate::config::terragrunt::Unit;
use crate::lockfile::{self, LockFile};
use crate::model::root::{Gap, GapKind, Root, Tree};
use crate::registry::Surroundings;
use crate::syntax::eval::Value;
use crate::value::path::FilePath;
use crate::value::release::Tool;

impl Loader<'_> {
    /// The roots among the folders that were walked.
    pub fn roots(&self, found: &Found) -> Vec<Root> {
        let candidates = found.folders.par_iter().filter(|folder| folder.has_configuration() || folder.has(TERRAGRUNT));
        let surveys: Vec<_> =
            candidates.map(|folder| (folder, self.modules.survey(folder), self.modules.unit(folder))).collect();
        let units = || surveys.iter().filter_map(|(folder, _, unit)| Some((folder, unit.as_ref()?)));
        let included: HashSet<&Path> = units()
            .flat_map(|(_, unit)| &unit.included)
            .filter(|path| path.ends_with(TERRAGRUNT))
            .filter_map(|path| path.parent())
            .collect();
        let sourced: HashSet<FilePath> =
            units().filter_map(|(folder, unit)| self.modules.unit_source(&folder.path, unit)).collect();
        let calls: HashMap<&FilePath, &Vec<FilePath>> =
            surveys.iter().map(|(folder, (called, _), _)| (&folder.path, called)).collect();
        let called: HashSet<&FilePath> = calls.values().copied().flatten().chain(&sourced).collect();
        let mut dirs: Vec<&FilePath> = Vec::new();
        for (folder, (_, backend), unit) in &surveys {
            let unit = unit.as_ref().filter(|_| !included.contains(folder.path.real()));
            // Terragrunt fills in a module's empty `backend "s3" {}`.
            let has_backend = backend.is_some_and(|has_arguments| has_arguments || !sourced.contains(&folder.path));
            let is_run =
                has_backend || [LOCK_FILE, STATE_FILE, "terraform.tfstate.d"].iter().any(|name| folder.has(name));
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
        let mut others = surveys.iter().map(|(folder, ..)| folder).filter(|folder| folder.has_configuration());
        loop {
            while let Some(dir) = waiting.pop() {
                waiting.extend(calls.get(dir).filter(|_| reached.insert(dir)).into_iter().copied().flatten());
            }
            let Some(unreached) = others.find(|folder| !reached.contains(&folder.path)) else { break };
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
        let tool = if uses_tofu { Tool::Tofu } else { Tool::Terraform };
        let release = self.policy.release(tool);
        let data_dir = self.data_dir(&folder);
        let in_data_dir = |name: &str| {
            data_dir
                .as_ref()
                .map(|dir| dir.join(name))
                .filter(|path| path.real().is_file())
                .and_then(|path| self.disk.read(&path))
        };
        let manifest =
            in_data_dir("modules/modules.json").map(|source| Manifest::parse(&source.text)).unwrap_or_default();
        let pointer = in_data_dir(STATE_FILE).and_then(|source| Backend::from_pointer(&source));
        let unit = self.modules.unit(&folder);
        let source_dir = unit.as_ref().and_then(|unit| self.modules.unit_source(dir, unit));
        let mut tree = self.tree(dir, source_dir.as_ref().unwrap_or(dir), &manifest, &release);
        if let Some(unit) = &unit {
            add_unit_gaps(&mut tree, unit, &folder, source_dir.as_ref());
        }
        let written = tree.nodes[0].module.backend.as_ref();
        let backend =
            self.backend(dir, written, unit.as_ref().and_then(|unit| unit.backend.as_ref()), pointer.as_ref());
        let mut root = Root {
            dir: dir.clone(),
            in_scope,
            tool,
            needs: tree.needs(release.tool),
            state_not_read: (unit.as_ref().is_some_and(|unit| unit.source.is_some()) && backend.is_none())
                .then(|| "Terragrunt keeps it in its cache, or its location is not known".into()),
            release,
            tree,
            backend,
            pointer,
            unit,
            pins: versions.iter().filter_map(|(_, _, pin)| pin.clone()).collect(),
            lock,
            states: Vec::new(),
            vendored: Default::default(),
            mirrored: BTreeMap::new(),
            not_installed: Vec::new(),
        };
        self.add_plugins(&mut root, data_dir.as_ref());
        root
    }

    /// `.terraform`, or the folder that `TF_DATA_DIR` names, if it is there.
    fn data_dir(&self, folder: &Folder) -> Option<FilePath> {
        match &self.options.data_dir {
            // An absolute one serves a single root: the one in which it was set.
            Some(path) if path.is_relative() || folder.path.real() == self.options.naming.here => {
                self.disk.resolve(&folder.path.real().join(path))
            }
            _ => folder.has(".terraform").then(|| folder.path.join(".terraform")),
        }
    }

    pub fn surroundings(&self, root: Option<&Root>, tool: Tool) -> Surroundings {
        let folder = root.map(|root| self.disk.folder(&root.dir));
        let vendored = folder
            .as_ref()
            .filter(|folder| folder.has("terraform.d"))
            .map(|folder| folder.path.join("terraform.d").join("plugins"));
        Surroundings {
            tool,
            vendored,
            installed: folder.and_then(|folder| self.data_dir(&folder)).map(|dir| dir.join("providers")),
        }
    }

    /// The block's arguments, completed as `init` would complete them.
    fn backend(
        &self,
        dir: &FilePath,
        written: Option<&Backend>,
        generated: Option<&Backend>,
        pointer: Option<&Backend>,
    ) -> Option<Backend> {
        let mut backend = generated.or(written)?.clone();
        let given: Arguments =
            self.options.backend_config.iter().flat_map(|given| self.given_arguments(dir, given)).collect();
        let is_elsewhere = |pointer: &Backend| {
            ["bucket", "key"]
                .iter()
                .any(|name| given.get(*name).is_some_and(|given| given.value.text().ok() != pointer.text(name)))
        };
        let same_kind = |other: &&Backend| other.kind == backend.kind;
        let (written, pointer) =
            (written.filter(same_kind), pointer.filter(same_kind).filter(|pointer| !is_elsewhere(pointer)));
        for (name, argument) in written.iter().chain(&pointer).flat_map(|other| &other.arguments) {
            let own = backend.arguments.entry(name.clone()).or_insert_with(|| argument.clone());
            if own.value.is_unknown() && argument.value != Value::Null {
                own.value = argument.value.clone();
            }
        }
        // `-backend-config` overrides the block, and so does an edit since `init`; which happened cannot be told.
        for name in [
            "bucket",
            "key",
            "dynamodb_table",
            "use_lockfile",
            "workspace_key_prefix",
            "profile",
            "role_arn",
            "endpoint",
        ] {
            if pointer.and_then(|pointer| pointer.text(name)).is_some_and(|text| backend.text(name) != Some(text)) {
                let why = "whether the backend block or the last `init` is right (--backend-config settles it)";
                backend
                    .arguments
                    .entry(name.to_owned())
                    .and_modify(|argument| argument.value = Value::Unknown(why.into()));
            }
        }
        backend.arguments.extend(given);
        Some(backend)
    }

    /// A file is looked for in the root, where `init` would look, and then in the working folder.
    fn given_arguments(&self, dir: &FilePath, given: &BackendConfig) -> Arguments {
        let single = |name: &str, value| Arguments::from([(name.to_owned(), Argument { value, written: None })]);
        let path = match given {
            BackendConfig::Pair(name, text) => return single(name, backend::parse_value(text)),
            BackendConfig::File(path) => path,
        };
        let file = self.disk.resolve(&dir.real().join(path)).or_else(|| self.disk.resolve(path));
        let parsed = file.and_then(|file| self.disk.read(&file)).and_then(|source| {
            let refuse = |error: crate::syntax::SyntaxError| {
                self.disk.fail(
                    &source.path,
                    format!("it does not parse at line {}: {}", source.position(error.offset).line, error.message),
                );
            };
            backend::parse_arguments(&source).map_err(refuse).ok()
        });
        parsed.unwrap_or_else(|| {
            single("bucket", Value::Unknown(format!("the unreadable or missing file {}", path.display())))
        })
    }

    /// Where the `default` workspace of an S3 backend lies, or why that is not known.
    pub fn s3_location(&self, root: &Root) -> Option<Result<Location, String>> {
        let backend = root.backend.as_ref().filter(|backend| backend.kind == "s3")?;
        Some(Location::from_backend(backend, root.dir.real()).map(|location| self.session.with_flags(location)))
    }
}

pub fn is_tofus(lock: &LockFile) -> bool {
    lock.entries.iter().any(|entry| entry.provider.host() == Tool::Tofu.registry())
        || lock.source.text.contains("\"tofu init\"")
}

fn add_unit_gaps(tree: &mut Tree, unit: &Unit, folder: &Folder, source_dir: Option<&FilePath>) {
    tree.unreadable.clone_from(&unit.unreadable);
    let mut gap = |span: &crate::value::source::Span, reason: String| {
        tree.gaps.push(Gap { span: span.clone(), kind: GapKind::Generated, reason })
    };
    if let Some(source) = &unit.source {
        match (&source.value, source_dir) {
            (Err(why), _) => gap(&source.span, format!("Terragrunt's source depends on {why}")),
            (_, None) => gap(&source.span, "Terragrunt's source is remote or missing".into()),
            (_, Some(dir)) if *dir != folder.path && folder.has_configuration() => {
                gap(&source.span, "Terragrunt copies the unit's own files over its source".into());
            }
            _ => {}
        }
    }
    if let Some(span) = &unit.generates {
        gap(span, "Terragrunt generates files".into());
    }
    if let Some(include) = &unit.broken_include {
        gap(&include.span, format!("Terragrunt's include depends on {}", include.value));
    }
}
