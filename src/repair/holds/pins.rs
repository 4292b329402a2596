//! Holds a fix whose result a root's pins could not run.

use semver::Version;

use crate::model::Model;
use crate::model::finding::Location;
use crate::model::fix::{Fix, ProviderSince};
use crate::model::hold::{Hold, HoldKind};
use crate::model::pins::PinKind;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::value::release::Tool;

pub fn hold(fix: &Fix, root: &Root) -> Option<Hold> {
    let pin = root.pin_below(&fix.since)?;

    let needed = match pin.kind {
        PinKind::VersionFile(Tool::Tofu) => format!("OpenTofu {} or later", fix.since.tofu()),
        _ => oldest_release(&fix.since),
    };
    let is_other_tool = fix.since.of(Tool::Terraform).is_none()
        && !matches!(pin.kind, PinKind::VersionFile(Tool::Tofu));
    let pinned_to = if is_other_tool {
        "Terraform"
    } else {
        "older releases"
    };

    let reason = format!("the result needs {needed}, but a root is pinned to {pinned_to}");
    Some(Hold::new(HoldKind::Pin, reason).at(Location::unquoted(&pin.span)))
}

/// A hold if the root may run an older version of a provider than the result needs.
pub fn hold_for_provider(fix: &Fix, root: &Root) -> Option<Hold> {
    let ProviderSince {
        provider,
        version: needed,
    } = fix.provider_since.as_ref()?;
    let provider = provider.on_registry_of(root.release.tool);
    let provider = [provider.clone(), provider.on_registry_of(Tool::Terraform)]
        .into_iter()
        .find(|found| root.needs.contains_key(found))
        .unwrap_or(provider);

    let lowest = root
        .constraint(&provider)
        .lowest()
        .unwrap_or(Version::new(0, 0, 0));
    let present = root
        .versions
        .get(&provider)
        .and_then(|versions| versions.present.version.clone());
    let present = present.or_else(|| Some(root.lock_entry(&provider)?.version.clone()));

    let why = match present.unwrap_or(lowest.clone()) {
        version if version < *needed => format!("the root {} may run an older one", root.dir),
        // Its callers may be in other repositories.
        _ if root.may_be_module() && lowest.major < needed.major => {
            "the module's constraint allows older ones".to_owned()
        }
        _ => return None,
    };

    let name = provider.name();
    let reason = format!(
        "the result needs {name} {needed} or later, and {why}; --upgrade={name}@{} --move-pins moves it, if it is among the inputs",
        needed.major
    );
    Some(Hold::new(HoldKind::ProviderVersion, reason).at(&root.dir))
}

/// Such as `Terraform 0.13.0 or later`.
pub fn oldest_release(since: &Since) -> String {
    match since.of(Tool::Terraform) {
        Some(version) => format!("Terraform {version} or later"),
        None => Tool::Tofu.to_string(),
    }
}

/// A pin that cannot be read may be below anything, unless a state or another pin shows that the root
/// is already on a release that is new enough.
pub fn hold_if_unclear(model: &Model, fix: &Fix, root: &Root) -> Option<Hold> {
    let unclear = root.unclear_pin()?;
    if fix.since == Since::ALWAYS || model.shows_release(root, fix.since.terraform_or_tofu()) {
        return None;
    }

    let reason = format!(
        "the result needs {}, and a root may have a pin that cannot be read; write that out, or add a `required_version`",
        oldest_release(&fix.since)
    );
    Some(Hold::because(reason).at(Location::unquoted(unclear)))
}
