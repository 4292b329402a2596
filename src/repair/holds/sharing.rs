//! Holds a fix that is right for one module alone, where its files are part of something more.
//!
//! A declaration is worked out for one module's files. It goes wrong where another module links to
//! one of those files, or where Terragrunt adds files of its own.

use std::collections::HashSet;

use crate::config::module::Module;
use crate::config::terragrunt::{IfExists, Unit, is_generated};
use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::value::path::FilePath;

/// `written` are the files that the fix changes, and `roots` those that use any of them.
pub fn hold(fix: &Fix, written: &[FilePath], roots: &[&Root]) -> Option<Hold> {
    if let Some(hold) = roots.iter().find_map(|root| overwritten(root, written)) {
        return Some(hold);
    }

    fix.steps.iter().find_map(|step| {
        let Step::Declare { module, .. } = step else {
            return None;
        };
        roots.iter().find_map(|root| {
            linked_from(root, module, written).or_else(|| declared_by_terragrunt(root, module))
        })
    })
}

/// The units that may run a module which is not in their tree.
pub fn units_of_unknown_source(model: &Model) -> Vec<&Root> {
    let roots = model.roots.iter();
    roots.filter(|root| root.may_run_other_modules()).collect()
}

pub fn hold_for_unknown_source(fix: &Fix, units: &[&Root]) -> Option<Hold> {
    const REASON: &str = "a Terragrunt unit may run this module and add a `required_providers` block, of which \
        a module can have only one";

    let declared = fix
        .steps
        .iter()
        .filter(|step| matches!(step, Step::Declare { .. }));
    let unit = declared
        .map(Step::path)
        .find_map(|dir| units.iter().find(|unit| unit.may_add_requirements_to(dir)))?;
    Some(Hold::because(REASON).at(&unit.dir))
}

/// A hold if the fix would change what the code does for a root that does not need that.
pub fn hold_for_other_roots(finding: &Finding, fix: &Fix, roots: &[&Root]) -> Option<Hold> {
    if !fix.changes_meaning {
        return None;
    }
    let own: HashSet<&FilePath> = finding.roots.iter().collect();
    let other = roots.iter().find(|root| !own.contains(&root.dir))?;
    let reason = "another root uses the same file, and the change would alter its plan";
    Some(Hold::because(reason).at(&other.dir))
}

/// A hold if a migration reaches a root that its rule did not see.
pub fn hold_for_roots_outside(fix: &Fix, roots: &[&Root]) -> Option<Hold> {
    fix.migration.as_ref()?;

    let outside = roots.iter().find(|root| !root.in_scope)?;
    let reason = "a root outside the inputs uses a file that it must change, and that root's state \
        and lock file cannot follow; add that root";
    Some(Hold::because(reason).at(&outside.dir))
}

/// A hold if one of the files is Terragrunt's own, or one that it replaces.
fn overwritten(root: &Root, written: &[FilePath]) -> Option<Hold> {
    const REASON: &str = "Terragrunt writes a file that it must change";

    let module = root.module();
    for file in &module.files {
        if written.contains(&file.source.path) && is_generated(&file.source.text) {
            return Some(Hold::because(REASON).at(&file.source.path));
        }
    }

    let generated = root.unit.as_ref()?.generated.iter().find(|generated| {
        let name = generated.name.as_ref();
        let replaces = generated.if_exists != IfExists::Keep
            || generated
                .parsed()
                .is_some_and(|file| module.contains(&file.source.path));
        replaces && name.is_some_and(|name| written.contains(&module.dir.join(name)))
    })?;
    Some(Hold::because(REASON).at(Location::unquoted(&generated.span)))
}

/// A hold if another of the root's modules has, through a link, a changed file of `module`.
fn linked_from(root: &Root, module: &Module, written: &[FilePath]) -> Option<Hold> {
    let own = written.iter().filter(|path| module.contains(path));
    let other = own
        .flat_map(|path| root.tree.nodes_with(path))
        .find(|node| node.module.dir != module.dir)?;

    let reason =
        "another module links to a file that it must change, and has requirements of its own";
    Some(Hold::because(reason).at(&other.module.dir))
}

/// A module may have only one `required_providers` block, so none is written or added to where
/// Terragrunt may bring another.
fn declared_by_terragrunt(root: &Root, module: &Module) -> Option<Hold> {
    let unit: &Unit = root.unit.as_ref()?;
    if root.module().dir != module.dir {
        return None;
    }

    let reason = "Terragrunt may add a `required_providers` block, and a module can have only one";
    let mut generated = unit.generated.iter();
    if let Some(file) = generated.find(|file| file.may_require_providers()) {
        return Some(Hold::because(reason).at(Location::unquoted(&file.span)));
    }

    let may_add_more =
        root.tree.lacks_source || unit.broken_include.is_some() || has_copied_files(root);
    may_add_more.then(|| Hold::because(reason).at(&root.dir))
}

/// Whether Terragrunt copies files from the unit's folder over a module that lies elsewhere.
fn has_copied_files(root: &Root) -> bool {
    let module = root.module();
    let mut folders = module
        .files
        .iter()
        .map(|file| file.source.path.real().parent());
    module.dir != root.dir && folders.any(|folder| folder == Some(root.dir.real()))
}
