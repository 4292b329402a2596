//! Questions that several plugin rules share.

use crate::model::plugins::MirrorPackage;
use crate::model::root::Root;
use crate::rules::Context;

/// Whether `init` would pick this vendored package on a platform that matters.
pub fn is_used(cx: &Context, root: &Root, package: &MirrorPackage) -> bool {
    let allowed = root.constraint(&package.provider);
    let stock = root
        .vendored
        .packages
        .iter()
        .map(|(other, _)| other)
        .filter(|other| other.provider == package.provider);
    let locked = root
        .lock
        .as_ref()
        .filter(|_| !root.release.is_0_13())
        .and_then(|lock| lock.entry(&package.provider));
    let picked = locked.map(|entry| &entry.version).or(stock
        .map(|other| &other.version)
        .filter(|version| allowed.allows(version))
        .max());
    let matters = cx.policy.platforms.is_empty() || cx.policy.platforms.contains(&package.platform);
    root.needs.contains_key(&package.provider) && picked == Some(&package.version) && matters
}
