//! Decides how many of a source's packages have to be hashed.
//!
//! A source is trusted only if the lock file has one of its hashes. That hash may belong to any
//! platform, since a lock file that was made on one platform is no reason to distrust the package
//! for another. Packages are large, so no more of them are fetched than it takes to find out.

use super::fetcher::LookupResult;
use crate::model::evidence::{Hashes, Package, SourceHashes};
use crate::value::platform::Platform;

/// Adds to `source` the packages of all `wanted` platforms, and then those of as many `others` as
/// it takes to find a recorded hash. `fetch` returns `None` for a package that it cannot supply.
pub fn collect_packages<'a>(
    source: &mut SourceHashes,
    recorded: &Hashes,
    wanted: &[Platform],
    others: impl IntoIterator<Item = &'a Platform>,
    fetch: impl Fn(&Platform) -> LookupResult<Option<Package>>,
) {
    for platform in wanted {
        match fetch(platform) {
            Ok(Some(package)) => {
                source.packages.insert(platform.clone(), package);
            }
            Ok(None) => source.is_partial = true,
            Err(error) => {
                source.errors.insert(Some(platform.clone()), error);
            }
        }
    }

    for platform in others {
        if wanted.contains(platform) {
            continue;
        }
        if has_enough_packages(source, recorded) {
            break;
        }

        match fetch(platform) {
            Ok(Some(package)) => {
                source.packages.insert(platform.clone(), package);
            }
            Ok(None) | Err(_) => source.is_partial = true,
        }
    }
}

fn has_enough_packages(source: &SourceHashes, recorded: &Hashes) -> bool {
    if !source.matches_lock_entry(recorded) {
        return false;
    }

    // An unpacked package has no zh to be checked by. If its h1 is new, then every recorded h1 has
    // to be traced to another platform, because one that is left over could be this platform's.
    let has_new_unpacked_package = source
        .packages
        .values()
        .any(|package| package.zh.is_none() && !recorded.contains(&package.h1));
    !(has_new_unpacked_package && source.leaves_an_h1_unexplained(recorded))
}
