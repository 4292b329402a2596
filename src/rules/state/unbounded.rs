//! Keeps a provider at its major version once its legacy state is repaired.
//!
//! Terraform 0.12 kept using the plugin in `.terraform`, however old. Later releases ignore that
//! plugin, so with no upper bound and no lock entry their first `init` takes the newest version. A root
//! with no such plugin would get the newest from 0.12 as well.

use super::sources;
use crate::model::fix::Step;
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;

/// The step that bounds the legacy provider `name`, whose new address is `to`, if it needs one.
pub fn bound(root: &Root, name: &str, to: &Provider) -> Result<Option<Step>, Hold> {
    let Some(in_use) = root.plugins_of_0_12.get(name) else {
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
    sources::constrain_in_root(root, name, to, constraint).map(Some)
}

/// The warning for giving `from` the address `to`, if that is a legacy name whose version nothing shows.
/// With no root, nothing is known about its bounds either.
pub fn warning(root: Option<&Root>, from: &ProviderRef, to: &Provider) -> Option<String> {
    let root = root?;
    let name = from.legacy_name()?;
    if root.plugins_of_0_12.contains_key(name)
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
