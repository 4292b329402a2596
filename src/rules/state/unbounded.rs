//! Keeps a provider at its major version once its legacy state is repaired.
//!
//! Terraform 0.12 kept using the plugin in `.terraform`, however old. Later releases ignore that
//! plugin, so with no upper bound and no lock entry their first `init` takes the newest version. A root
//! with no such plugin would get the newest from 0.12 as well.

use semver::Version;

use super::sources;
use crate::model::fix::Step;
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;

/// The step that bounds the legacy provider `name`, whose new address is `to`, if it needs one.
pub fn bound(
    cx: &Context,
    file: &StateFile,
    name: &str,
    to: &Provider,
) -> Result<Option<Step>, Hold> {
    let Some((root, in_use)) = plugin_in_use(cx, file, name) else {
        return Ok(None);
    };
    if !is_unbounded(root, name, to) {
        return Ok(None);
    }

    let Some(version) = in_use else {
        return Err(Hold::because(format!(
            "{name} has no upper bound, and later releases would not take the version that is installed; \
            require that version first, as `terraform version` shows it"
        )));
    };
    let constraint = format!("~> {}.{}", version.major, version.minor);
    if !root.in_scope {
        return Err(Hold::because(format!(
            "{name} must first be kept at the version in use; require \"{constraint}\", or give the whole \
            root {} as an input",
            root.dir
        )));
    }
    sources::constrain_in_root(root, name, to, constraint).map(Some)
}

/// The root and the version of its plugin, if the state is written where 0.12 runs it. The plugin is out of
/// date once another of the root's states has moved on, and says nothing about a copy.
fn plugin_in_use<'a>(
    cx: &Context<'a>,
    file: &StateFile,
    name: &str,
) -> Option<(&'a Root, &'a Option<Version>)> {
    let root = cx.model.root(file.root)?;
    let version = root.plugins_of_0_12.get(name)?;

    let is_copy =
        file.is_stray || !cx.policy.writes_in_place || (file.workspace.is_none() && !root.in_scope);
    let moved_on = root.providers_in(
        cx.model
            .states_in_use(root)
            .filter(|other| other.path != file.path),
    );
    let is_current = moved_on.iter().all(|provider| provider.name() != name);
    (!is_copy && is_current).then_some((root, version))
}

/// The warning for giving `from` the address `to`, if that is a legacy name that gets no bound.
/// With no root, nothing is known about its bounds either.
pub fn warning(
    cx: &Context,
    file: &StateFile,
    from: &ProviderRef,
    to: &Provider,
) -> Option<String> {
    let root = cx.model.root(file.root)?;
    let name = from.legacy_name()?;
    if plugin_in_use(cx, file, name).is_some()
        || !is_unbounded(root, name, &root.translate(to.clone()))
    {
        return None;
    }

    let bound = if root.tree.is_complete() {
        "no upper bound"
    } else {
        "no upper bound in what was read,"
    };
    Some(format!(
        "{name} has {bound} and no lock, so the next `init` takes its newest major version; require the \
        version in use first"
    ))
}

fn is_unbounded(root: &Root, name: &str, to: &Provider) -> bool {
    let mut by_name = root
        .tree
        .nodes
        .iter()
        .filter_map(|node| node.module.providers.get(name))
        .flat_map(|local| local.constraints());

    !to.is_builtin()
        && root.lock_entry(to).is_none()
        && !root.constraint(to).is_capped()
        && !by_name.any(|written| written.value.as_ref().is_ok_and(|bound| bound.is_capped()))
}
