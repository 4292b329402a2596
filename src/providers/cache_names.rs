//! The names under which facts about providers are kept in the hash cache.
//!
//! ```text
//! HOST/NAMESPACE/TYPE/versions                    the registry's releases and their platforms
//! HOST/NAMESPACE/TYPE/VERSION/sums                the registry's verified SHA256SUMS
//! HOST/NAMESPACE/TYPE/VERSION/signed              whether those had a signature
//! HOST/NAMESPACE/TYPE/VERSION/OS_ARCH             the hashes of a package from the registry
//! HOST/NAMESPACE/TYPE/VERSION/mirror-ID           the hashes that a network mirror lists
//! HOST/NAMESPACE/TYPE/VERSION/mirror-ID-OS_ARCH   the hashes of a package from that mirror
//! ```
//!
//! These names are part of the cache's stored format, so they must not change.

use semver::Version;

use super::query::HashQuery;
use crate::io::cache::Cache;
use crate::value::addr::Provider;
use crate::value::hash::sha256_hex;
use crate::value::platform::Platform;

pub fn releases(provider: &Provider) -> String {
    format!("{}/versions", provider_folder(provider))
}

pub fn signed_sums(query: &HashQuery) -> String {
    format!("{}/sums", release_folder(query))
}

pub fn was_signed(query: &HashQuery) -> String {
    format!("{}/signed", release_folder(query))
}

pub fn registry_package(query: &HashQuery, platform: &Platform) -> String {
    format!("{}/{platform}", release_folder(query))
}

/// `mirror` is the mirror's URL as it is shown, which is without any credential.
pub fn mirror_listing(query: &HashQuery, mirror: &str) -> String {
    let id = &sha256_hex(mirror.as_bytes())[..16];
    format!("{}/mirror-{id}", release_folder(query))
}

/// `listing` is the name that [`mirror_listing`] gave.
pub fn mirror_package(listing: &str, platform: &Platform) -> String {
    format!("{listing}-{platform}")
}

/// The names of the listings that `cache` holds for a release, from whichever mirror.
pub fn all_mirror_listings(cache: &Cache, query: &HashQuery) -> Vec<String> {
    let folder = release_folder(query);

    // The name of a mirror's package starts the same way, but its platform has an underscore.
    cache
        .list(&folder)
        .into_iter()
        .filter(|name| name.starts_with("mirror-") && !name.contains('_'))
        .map(|name| format!("{folder}/{name}"))
        .collect()
}

/// This one is in the cache of schemas.
pub fn schema(provider: &Provider, version: &Version) -> String {
    format!("{}/{version}", provider_folder(provider))
}

pub fn provider_folder(provider: &Provider) -> String {
    // A host may have a port, and Windows allows no colon in a file name.
    provider.to_string().replace(':', "_")
}

fn release_folder(query: &HashQuery) -> String {
    format!("{}/{}", provider_folder(query.provider), query.version)
}
