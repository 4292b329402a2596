//! Puts together the working folder of a Terragrunt unit in a copy, as Terragrunt does in its cache.
//!
//! Terragrunt itself is never run, and neither are its hooks.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::file_copy::{Below, FileCopy};
use super::scratch;
use crate::config::terragrunt::{GeneratedContents, IfExists, Unit, is_configuration};
use crate::model::root::Root;
use crate::model::tree::GapKind;
use crate::model::verification::Obstacle;
use crate::value::package::{Entry, Package};
use crate::value::path::{FilePath, Storage};

/// Why the unit's module cannot be put together, if it cannot.
pub fn obstacle(root: &Root) -> Option<Obstacle> {
    let unit = root.unit.as_ref()?;
    if !unit.unreadable.is_empty() {
        let cause = "one of its Terragrunt files does not parse";
        return Some(Obstacle::new(cause, "correct that file first"));
    }
    if !root.tree.lacks_terragrunt_files() {
        return None;
    }

    let mut gaps = root.tree.gaps.iter();
    let gap = gaps.find(|gap| {
        matches!(gap.kind, GapKind::Generated | GapKind::Refused)
            || gap.reason.starts_with("Terragrunt's source")
    })?;
    let next_step = match gap.kind {
        GapKind::NotFetched => "add --online, which fetches the source",
        _ => "run `terragrunt validate` in the unit",
    };
    Some(Obstacle::new(
        format!("its module cannot be put together: {}", gap.reason),
        next_step,
    ))
}

/// Lays the unit's own files and the generated ones over its module. Returns the working folder.
pub fn assemble(root: &Root, unit: &Unit, files: &mut FileCopy) -> Result<PathBuf, Obstacle> {
    let module_dir = &root.module().dir;
    let working_dir = match module_dir.storage() {
        Storage::Fetched { package, inside } => add_package(package, files)?.join(inside),
        _ => files.place_of(module_dir.real()),
    };

    if *module_dir != root.dir {
        files.add_folder(root.dir.real(), &working_dir, Below::Files)?;

        let called = root.tree.nodes[1..].iter();
        for dir in called.filter_map(|node| node.module.dir.on_disk()) {
            if let Ok(inside) = dir.strip_prefix(root.dir.real()) {
                files.add_folder(dir, &working_dir.join(inside), Below::Files)?;
            }
        }
    }

    add_generated(root, unit, files, &working_dir)?;
    Ok(working_dir)
}

/// The copy's own override takes the place of a generated backend.
fn add_generated(
    root: &Root,
    unit: &Unit,
    files: &mut FileCopy,
    working_dir: &Path,
) -> Result<(), Obstacle> {
    for generated in &unit.generated {
        let Some(name) = generated.name.as_deref().filter(|name| stays_inside(name)) else {
            continue;
        };
        let place = working_dir.join(name);
        if generated.if_exists == IfExists::Keep && place.exists() {
            continue;
        }

        let mut in_module = root.module().files.iter();
        match &generated.contents {
            GeneratedContents::Parsed(file) if in_module.any(|other| Arc::ptr_eq(file, other)) => {
                files.add_bytes(&place, file.source.bytes(), file.source.path.clone())?;
            }
            _ if is_configuration(name) => scratch::remove(&place)?,
            _ => {}
        }
    }
    Ok(())
}

/// Writes what the cache keeps of a package, which is its configuration and templates.
fn add_package(package: &Arc<Package>, files: &mut FileCopy) -> Result<PathBuf, Obstacle> {
    let top = files.top.join("package");
    let contents = &package.contents;

    for (inside, entry) in contents.0.iter().filter(|(name, _)| stays_inside(name)) {
        let place = top.join(inside);
        if let Some(bytes) = contents.file(inside) {
            files.add_bytes(&place, bytes, FilePath::fetched(package, inside.clone()))?;
        } else if matches!(entry, Entry::Folder { .. }) {
            scratch::create_folders(&place)?;
        } else if let Ok(target) = contents.resolve(inside)
            && stays_inside(&target)
        {
            scratch::link(&top.join(target), &place)?;
        }
    }
    Ok(top)
}

fn stays_inside(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    parts.all(|part| matches!(part, Component::Normal(_)))
}
