//! Holds a fix that is right for one module alone, where its files are part of something more.
//!
//! A declaration is worked out for one module's files. It goes wrong where another module links to
//! one of those files, or where Terragrunt adds files of its own.

use crate::config::module::Module;
use crate::config::terragrunt::{GENERATED_MARK, Unit};
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::model::tree::GapKind;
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

/// A hold if the fix would change what the code does for a root that does not need that.
pub fn hold_for_other_roots(finding: &Finding, fix: &Fix, roots: &[&Root]) -> Option<Hold> {
    if !fix.changes_meaning {
        return None;
    }
    let other = roots
        .iter()
        .find(|root| !finding.roots.contains(&root.dir))?;
    let reason = "another root uses the same file, and the change would alter its plan";
    Some(Hold::because(reason).at(&other.dir))
}

/// A hold if one of the files is Terragrunt's own, or one that it replaces.
fn overwritten(root: &Root, written: &[FilePath]) -> Option<Hold> {
    const REASON: &str = "Terragrunt writes a file that it must change";

    let module = root.module();
    for file in &module.files {
        if written.contains(&file.source.path) && file.source.text.starts_with(GENERATED_MARK) {
            return Some(Hold::because(REASON).at(&file.source.path));
        }
    }

    let generated = root.unit.as_ref()?.generated.iter().find(|generated| {
        let name = generated.name.as_ref();
        name.is_some_and(|name| written.contains(&module.dir.join(name)))
    })?;
    Some(Hold::because(REASON).at(Location::unquoted(&generated.span)))
}

/// A hold if another of the root's modules has, through a link, a changed file of `module`.
fn linked_from(root: &Root, module: &Module, written: &[FilePath]) -> Option<Hold> {
    let others = root
        .tree
        .nodes
        .iter()
        .filter(|node| node.module.dir != module.dir);

    for other in others.map(|node| &node.module) {
        if written
            .iter()
            .any(|path| module.contains(path) && other.contains(path))
        {
            let reason = "another module links to a file that it must change, and has requirements of its own";
            return Some(Hold::because(reason).at(&other.dir));
        }
    }
    None
}

/// A module may have only one `required_providers` block, so none is written or added to where
/// Terragrunt may bring another.
fn declared_by_terragrunt(root: &Root, module: &Module) -> Option<Hold> {
    let unit: &Unit = root.unit.as_ref()?;
    if root.module().dir != module.dir {
        return None;
    }

    let generated = unit
        .generated
        .iter()
        .find(|generated| generated.may_require_providers)
        .map(|generated| &generated.span);
    let unseen = root
        .tree
        .gaps
        .iter()
        .find(|gap| gap.kind == GapKind::Generated && !root.generates_at(&gap.span))
        .map(|gap| &gap.span);

    let reason = "Terragrunt may add a `required_providers` block, and a module can have only one";
    Some(Hold::because(reason).at(Location::unquoted(generated.or(unseen)?)))
}
