//! The warning for a provider whose version nothing holds once its legacy state is repaired.
//!
//! Terraform 0.12 kept using the plugin in `.terraform`, however old. Later releases ignore that
//! plugin, so with no upper bound and no lock entry their first `init` takes the newest version.

use crate::model::root::Root;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;

/// The warning for giving `from` the address `to`, if that is a legacy name and needs one. With no
/// root, nothing is known about its version.
pub fn warning(root: Option<&Root>, from: &ProviderRef, to: &Provider) -> Option<String> {
    let root = root?;
    let name = from.legacy_name()?;
    let to = root.translate(to.clone());
    if to.is_builtin() || root.lock_entry(&to).is_some() || has_upper_bound(root, name, &to) {
        return None;
    }

    let bound = if root.tree.is_complete() {
        "no upper bound"
    } else {
        "no upper bound in what was read,"
    };
    let advice = match root.plugins_of_0_12.get(name) {
        Some(version) => format!(
            "{version} is in use, so require \"~> {}.{}\" first",
            version.major, version.minor
        ),
        None => "require the version in use first".to_owned(),
    };
    Some(format!(
        "{name} has {bound} and no lock, so the next `init` takes its newest major version; {advice}"
    ))
}

fn has_upper_bound(root: &Root, name: &str, to: &Provider) -> bool {
    let mut by_name = root
        .tree
        .nodes
        .iter()
        .filter_map(|node| node.module.providers.get(name))
        .flat_map(|local| local.constraints());

    root.constraint(to).is_capped()
        || by_name.any(|written| written.value.as_ref().is_ok_and(|bound| bound.is_capped()))
}
