//! Puts together the root module of a Terragrunt unit, as Terragrunt does in its cache.
//!
//! The unit's `source` comes first. The unit's own files are laid over that, and then the generated
//! ones. Whatever cannot be worked out becomes a gap that names the reason.

use std::collections::BTreeMap;
use std::env;
use std::sync::Arc;

use super::loader::Loader;
use crate::config::file::ConfigFile;
use crate::config::module::Module;
use crate::config::names;
use crate::config::terragrunt::{GeneratedContents, GeneratedFile, IfExists, Unit, is_generated};
use crate::io::disk::Folder;
use crate::model::tree::{Gap, GapKind, ModuleTree, RemoteCall};
use crate::modules::{self, Fetch, Manifest, ModuleDir, NotResolved, Writer};
use crate::value::addr::{ModuleAddress, RemoteSource};
use crate::value::release::{Release, Tool};
use crate::value::source::{Span, Spanned};

/// The variable that names the registry of a `tfr:///` source.
const DEFAULT_REGISTRY: &str = "TG_TF_DEFAULT_REGISTRY_HOST";

/// Where a unit's `source` leads.
struct UnitSource {
    found: ModuleDir,
    /// None for a local one.
    address: Option<ModuleAddress>,
}

/// The configuration files in Terragrunt's working folder, by name.
type WorkingFiles = BTreeMap<String, Arc<ConfigFile>>;

impl Loader<'_> {
    pub fn read_unit_tree(
        &self,
        folder: &Folder,
        unit: &Unit,
        manifest: &Manifest,
        release: &Release,
    ) -> ModuleTree {
        let source = unit.source.as_ref().map(|source| {
            (
                &source.span,
                self.find_source(folder, unit, &source.value, release),
            )
        });
        let module_dir = match &source {
            Some((_, Ok(source))) => &source.found.dir,
            _ => &folder.path,
        };

        let mut gaps = unknown_parts(unit);
        let mut files = WorkingFiles::new();
        for layer in [&self.files.folder(module_dir), folder] {
            let named = self.modules.configuration(layer);
            files.extend(
                named
                    .iter()
                    .map(|named| (named.name.clone(), Arc::clone(&named.file))),
            );
        }
        for generated in &unit.generated {
            // A source that was not read may have a file of that name.
            if generated.if_exists != IfExists::Keep || !matches!(source, Some((_, Err(_)))) {
                gaps.extend(generate(&mut files, generated));
            }
        }

        if gaps.is_empty() && !matches!(source, Some((_, Err(_)))) {
            gaps.extend(unusable_module(unit, &files));
        }

        let mut module = Module::new(module_dir.clone(), read_by(release.tool, &files));
        module.has_variants = files.keys().any(|name| names::is_tofu_only(name));
        if release.tool == Tool::Terraform {
            let unread = files.iter().filter(|(name, _)| names::is_tofu_only(name));
            module.tofu_only_files = unread.map(|(_, file)| Arc::clone(file)).collect();
        }

        let mut tree = self.read_tree(&folder.path, Arc::new(module), manifest, release);
        tree.unreadable.clone_from(&unit.unreadable);
        if let Some((span, source)) = source {
            add_source(&mut tree, span, source);
        }
        gaps.extend(self.gaps_in_copy(&folder.path, unit, &tree));
        tree.gaps.extend(gaps);
        tree
    }

    fn find_source(
        &self,
        folder: &Folder,
        unit: &Unit,
        source: &Result<String, String>,
        release: &Release,
    ) -> Result<UnitSource, NotResolved> {
        let text = source
            .as_ref()
            .map_err(|why| NotResolved::new(GapKind::Generated, format!("depends on {why}")))?;
        if let Some(dir) = self.modules.unit_source(&folder.path, unit) {
            return Ok(UnitSource {
                found: ModuleDir::own(dir),
                address: None,
            });
        }

        let registry =
            env::var(DEFAULT_REGISTRY).unwrap_or_else(|_| release.tool.registry().into());
        let parsed = RemoteSource::parse_terragrunt(text, &registry)
            .filter(|_| !text.starts_with(['.', '/']));
        let Some((source, version)) = parsed else {
            let reason = "is no folder that exists, and no address that is understood";
            return Err(NotResolved::new(GapKind::Generated, reason));
        };

        let written = modules::address_of(Some(source), version.as_deref(), release)
            .map_err(|reason| NotResolved::new(GapKind::Generated, reason))?;
        let address = self.variant.replacement(&written).unwrap_or(written);
        let fetch = Fetch {
            address: &address,
            writer: Writer::ScannedCode,
            expands_stars: true,
        };

        Ok(UnitSource {
            found: fetch.folder(&self.shared.packages)?,
            address: Some(address),
        })
    }
}

fn add_source(tree: &mut ModuleTree, span: &Span, source: Result<UnitSource, NotResolved>) {
    match source {
        Ok(UnitSource { found, address }) if found.is_remote => {
            tree.remote_calls.push(Arc::new(RemoteCall {
                span: span.clone(),
                callee: 0,
                address,
                version: found.version,
            }));
        }
        Ok(_) => {}
        Err(why) => {
            tree.lacks_source = true;
            tree.wanted.extend(why.wanted.map(|address| *address));
            tree.gaps.push(Gap {
                span: span.clone(),
                kind: why.kind,
                reason: format!("Terragrunt's source {}", why.reason),
            });
        }
    }
}

/// Writes one generated file among the others. The gap says why the result is not known.
fn generate(files: &mut WorkingFiles, generated: &GeneratedFile) -> Option<Gap> {
    if let Some(name) = &generated.name
        && let Some(existing) = files.get(name)
    {
        let is_replaced = match generated.if_exists {
            IfExists::Keep => return None,
            IfExists::Replace => true,
            IfExists::ReplaceOwn => {
                is_generated(&existing.source.text) || existing.source.path.is_generated()
            }
            IfExists::Stop => false,
        };

        // A block that is not known may be disabled.
        if !is_replaced && !matches!(generated.contents, GeneratedContents::Unknown { .. }) {
            let reason = format!("the module has a file {name}, which Terragrunt may not replace");
            return Some(gap(GapKind::Refused, &generated.span, reason));
        }
        files.remove(name);
    }

    match &generated.contents {
        GeneratedContents::Parsed(file) => {
            let name = generated
                .name
                .as_deref()
                .unwrap_or(file.source.path.shown());
            files.insert(name.to_owned(), Arc::clone(file));

            let reason = "the path of a file that Terragrunt generates is not known";
            let is_unnamed = generated.name.is_none();
            is_unnamed.then(|| gap(GapKind::Generated, &generated.span, reason.into()))
        }
        GeneratedContents::Backend | GeneratedContents::Nothing => None,
        GeneratedContents::Unknown { reason, .. } => {
            let reason = format!("a file that Terragrunt generates depends on {reason}");
            Some(gap(GapKind::Generated, &generated.span, reason))
        }
    }
}

/// What keeps Terragrunt from running a module all of whose files are known.
fn unusable_module(unit: &Unit, files: &WorkingFiles) -> Option<Gap> {
    if files.values().any(|file| file.unreadable.is_some()) {
        return None;
    }
    if files.is_empty()
        && unit.backend.is_none()
        && let Some(source) = &unit.source
    {
        let reason = "the folder that Terragrunt's source names has no configuration";
        return Some(gap(GapKind::Refused, &source.span, reason.into()));
    }

    let remote_state = &unit.backend.as_ref()?.span;
    let mut with_backend = files.iter().filter(|(_, file)| file.backend.is_some());
    if !unit.generates_backend {
        // Terragrunt is content with such a block anywhere in its copy, so this may not stop it.
        let reason = "the module has no `backend` block for `remote_state` to fill in";
        let lacks_block = with_backend.next().is_none();
        return lacks_block.then(|| gap(GapKind::Generated, remote_state, reason.into()));
    }

    let mut generated = unit.generated.iter();
    let generated = generated.find(|file| matches!(file.contents, GeneratedContents::Backend))?;
    let name = generated.name.as_ref()?;
    if names::is_override(name) || files.contains_key(name) {
        return None;
    }
    let (other, _) = with_backend.find(|(_, file)| !file.is_override)?;
    let reason = format!("`remote_state` generates a `backend` block, and {other} has one too");
    Some(gap(GapKind::Refused, remote_state, reason))
}

fn read_by(tool: Tool, files: &WorkingFiles) -> Vec<Arc<ConfigFile>> {
    files
        .iter()
        .filter(|(name, _)| names::is_read_by(tool, name, |other| files.contains_key(other)))
        .map(|(_, file)| Arc::clone(file))
        .collect()
}

/// What the evaluation of the unit's own settings left open, and what Terragrunt refuses in them.
fn unknown_parts(unit: &Unit) -> Vec<Gap> {
    let mut gaps = Vec::new();

    for Spanned { value, span } in &unit.refusals {
        gaps.push(gap(GapKind::Refused, span, value.clone()));
    }
    for Spanned { value, span } in &unit.unknowns {
        gaps.push(gap(GapKind::Generated, span, value.clone()));
    }
    if let Some(Spanned { value, span }) = &unit.broken_include {
        let reason = format!("Terragrunt's include depends on {value}");
        gaps.push(gap(GapKind::Generated, span, reason));
    }
    if let Some(Spanned {
        value: Err(why),
        span,
    }) = &unit.version_constraint
    {
        let reason = format!("Terragrunt's version constraint depends on {why}");
        gaps.push(gap(GapKind::Generated, &name_only(span), reason));
    }
    gaps
}

/// The first word of an argument, so that a report shows nothing of its value.
fn name_only(argument: &Span) -> Span {
    let length = argument.text().find([' ', '=']).unwrap_or_default();
    let start = argument.range.start;
    argument.source.span(start..start + length)
}

fn gap(kind: GapKind, span: &Span, reason: String) -> Gap {
    Gap {
        span: span.clone(),
        kind,
        reason,
    }
}
