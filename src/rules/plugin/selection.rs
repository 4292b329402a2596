//! Works out which version of a provider `init` would select, for the plugin rules.

use semver::Version;

use crate::lockfile::LockEntry;
use crate::model::plugins::MirrorPackage;
use crate::model::root::Root;
use crate::rules::Context;
use crate::value::addr::Provider;

/// Whether `init` would select this vendored package on a platform that matters. If the user named
/// no platform, every platform matters.
pub fn is_selected(cx: &Context, root: &Root, package: &MirrorPackage) -> bool {
    let named = &cx.policy.platforms;
    let platform_matters = named.is_empty() || named.contains(&package.platform);

    platform_matters
        && !root.vendored.is_passed_over
        && root.needs.contains_key(&package.provider)
        && selected_version(root, &package.provider) == Some(&package.version)
}

/// The lock entry that `init` would follow. Terraform 0.13 reads no lock file.
pub fn lock_entry<'a>(root: &'a Root, provider: &Provider) -> Option<&'a LockEntry> {
    if root.release.is_0_13() {
        return None;
    }
    root.lock.as_ref()?.entry(provider)
}

/// The locked version, or else the highest vendored one that the constraints allow.
fn selected_version<'a>(root: &'a Root, provider: &'a Provider) -> Option<&'a Version> {
    if let Some(entry) = lock_entry(root, provider) {
        return Some(&entry.version);
    }

    let allowed = root.constraint(provider);
    root.vendored
        .packages_of(provider)
        .map(|package| &package.version)
        .filter(|version| allowed.allows(version))
        .max()
}
