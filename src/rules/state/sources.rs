//! The steps that give a provider its `source` in a root's modules.
//!
//! A state's address is of no use unless every module means the same provider by its name. So the
//! steps are returned for all the modules that need one, or a hold says why there are none.

use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::config::module::Module;
use crate::model::finding::Finding;
use crate::model::fix::Step;
use crate::model::hold::Hold;
use crate::model::pinned::{Availability, PinnedVersion};
use crate::model::resolve;
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::rules::Context;
use crate::value::addr::Provider;
use crate::value::edit::Edit;
use crate::value::source::Span;

/// The declarations with which the legacy name `name` means `to` wherever it has no `source`.
pub fn for_legacy_name(
    cx: &Context,
    root: &Root,
    name: &str,
    to: &Provider,
) -> Result<Vec<Step>, Hold> {
    let implied = Provider::implied(name, root.release.tool);
    let destination = root.translate(to.clone());
    if destination == implied {
        return Ok(Vec::new());
    }
    check_version(root, &implied, &destination)?;

    let mut steps = Vec::new();
    for node in &root.tree.nodes {
        if !lacks_source(node, name) {
            continue;
        }

        let resolved = resolve::legacy_name(cx.model, cx.policy, Some(root), &node.path, name);
        if resolved.is_some_and(|resolved| resolved.provider == *to) {
            check_other_roots(cx, root, node, name)?;
            steps.push(change(root, node, name, &destination)?);
        }
    }
    Ok(steps)
}

/// Whether a module uses `name` with no `source`.
fn lacks_source(node: &ModuleNode, name: &str) -> bool {
    let local = node.module.providers.get(name);
    local.is_some_and(|local| !local.has_source())
}

fn is_root_module(root: &Root, node: &ModuleNode) -> bool {
    node.module.dir == root.module().dir
}

/// The step that gives the local name `name` the address `to`, whether or not it has a `source`.
pub fn change(root: &Root, node: &ModuleNode, name: &str, to: &Provider) -> Result<Step, Hold> {
    let module = &node.module;
    let local = &module.providers[name];
    let source = source_text(root, to);

    if node.is_remote {
        return Err(remote_module(node, &source).at(&local.span));
    }
    let may_be_generated = is_root_module(root, node) && root.tree.lacks_terragrunt_files();
    if may_be_generated || !declare::is_possible(module, name) {
        let reason = format!(
            "the source of {name} cannot be written safely in {}; make it \"{source}\" by hand",
            local.span.source.path
        );
        return Err(Hold::because(reason).at(&local.span));
    }

    let entry = local.requirement.as_ref();
    Ok(match entry.and_then(|entry| entry.source.as_ref()) {
        Some(written) => replacement(&written.span, &source),
        None => declaration(module, name, source),
    })
}

/// The step that adds a constraint on `to`, under the local name `name`, to the root module.
pub fn constrain_in_root(
    root: &Root,
    name: &str,
    to: &Provider,
    constraint: String,
) -> Result<Step, Hold> {
    let module = root.module();
    let local = module
        .providers
        .get(name)
        .filter(|local| local.has_source());
    let means_another =
        local.is_some() && module.provider(name, root.release.tool).as_ref() != Some(to);

    if means_another || root.tree.lacks_terragrunt_files() || !declare::is_possible(module, name) {
        let reason = format!(
            "{name} needs an upper bound, which cannot be written safely; require \"{constraint}\" by hand"
        );
        return Err(Hold::because(reason).at(&root.dir));
    }

    Ok(Step::Declare {
        module: Arc::clone(module),
        name: name.to_owned(),
        declaration: Declaration {
            source: local.is_none().then(|| source_text(root, to)),
            versions: vec![constraint],
            ..Declaration::default()
        },
    })
}

fn replacement(written: &Span, source: &str) -> Step {
    let edit = Edit::replace(written.range.clone(), format!("\"{source}\""));
    Step::Edit {
        source: Arc::clone(&written.source),
        edits: vec![edit],
    }
}

fn declaration(module: &Arc<Module>, name: &str, source: String) -> Step {
    Step::Declare {
        module: Arc::clone(module),
        name: name.to_owned(),
        declaration: Declaration {
            source: Some(source),
            ..Declaration::default()
        },
    }
}

/// An address as a `source` gives it. The host is left out where the root's tool assumes it.
fn source_text(root: &Root, provider: &Provider) -> String {
    if provider.host() == root.release.tool.registry() {
        provider.short()
    } else {
        provider.to_string()
    }
}

fn remote_module(node: &ModuleNode, source: &str) -> Hold {
    Hold::because(format!(
        "{} is a remote module; move to a version of it that gives the source {source}",
        node.path
    ))
}

/// Holds a repair that puts `to` in the place of `from` although it lacks the pinned version.
pub fn check_version(root: &Root, from: &Provider, to: &Provider) -> Result<(), Hold> {
    match PinnedVersion::of(root, from, to).availability_at(root, to) {
        Availability::Lacking(reason) => Err(Hold::because(reason)),
        Availability::Available | Availability::Unknown => Ok(()),
    }
}

/// Says so if nothing shows that `to` has a version within the bounds that the root sets.
pub fn note_unchecked_version(
    finding: Finding,
    root: &Root,
    from: &Provider,
    to: &Provider,
) -> Finding {
    let pinned = PinnedVersion::of(root, from, to);
    let is_unknown = matches!(pinned.availability_at(root, to), Availability::Unknown);
    if !is_unknown || !pinned.has_upper_bound() {
        return finding;
    }

    finding.note(format!(
        "it is not known whether {} has {pinned}; --online or a mirror can tell",
        to.short()
    ))
}

/// Holds a new `source` in a module that another root runs today with the implied address.
pub fn check_other_roots(
    cx: &Context,
    root: &Root,
    node: &ModuleNode,
    name: &str,
) -> Result<(), Hold> {
    let mut others = cx.model.roots.iter().filter(|other| other.dir != root.dir);
    let Some(other) = others.find(|other| runs_with_implied(cx, other, &node.module, name)) else {
        return Ok(());
    };

    Err(Hold::because(format!(
        "the root {} uses {} too, and installs hashicorp/{name} for it; move both with --map",
        other.dir, node.module.dir
    )))
}

/// A root whose state still has the legacy name has not settled on any address yet.
fn runs_with_implied(cx: &Context, root: &Root, module: &Module, name: &str) -> bool {
    let mut nodes = root.tree.nodes.iter();
    if !nodes.any(|node| node.module.dir == module.dir)
        || !resolve::installs_without_source(root, name)
    {
        return false;
    }

    !cx.model
        .states_of(root)
        .flat_map(|file| file.fields())
        .any(|(_, field)| field.reference().and_then(|found| found.legacy_name()) == Some(name))
}
