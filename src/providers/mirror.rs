//! The provider network mirror protocol. A mirror signs nothing, so its answers are cached apart
//! from the registry's.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use url::Url;

use super::http::{join, shown};
use super::setup::Setup;
use super::{Answer, HashQuery, ProviderLookup, cache, collect};
use crate::model::evidence::{LookupError, Package, SourceHashes};
use crate::value::addr::Provider;
use crate::value::constraint::parse_version;
use crate::value::hash::{PackageHash, sha256_hex};
use crate::value::memo::Memo;
use crate::value::platform::Platform;

/// The address of each platform's zip, and the hashes that are listed for it.
type Stock = BTreeMap<Platform, (Url, Vec<PackageHash>)>;

/// What mirrors have answered in this run.
#[derive(Default)]
pub struct Answers {
    versions: Memo<(Url, Provider), Answer<Vec<Version>>>,
    archives: Memo<(Url, Provider, Version), Answer<Arc<Stock>>>,
    packages: Memo<(Url, Provider, Version, Platform), Answer<Option<Package>>>,
}

#[derive(Deserialize)]
struct Versions {
    versions: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Archives {
    archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize)]
struct Archive {
    url: String,
    hashes: Option<Vec<String>>,
}

/// The hashes that a mirror lists for a release, as the cache keeps them.
#[derive(Serialize, Deserialize)]
struct Listing {
    mirror: String,
    hashes: BTreeMap<Platform, Vec<PackageHash>>,
}

/// The start of the names under which one mirror's facts about a release are cached.
fn cache_stem(question: &HashQuery, mirror: &str) -> String {
    format!(
        "{}/mirror-{}",
        cache::key(question.provider, Some(question.version)),
        &sha256_hex(mirror.as_bytes())[..16]
    )
}

fn listed_hashes(stock: &Stock) -> BTreeMap<Platform, Vec<PackageHash>> {
    stock
        .iter()
        .map(|(platform, (_, hashes))| (platform.clone(), hashes.clone()))
        .collect()
}

impl ProviderLookup {
    /// A mirror gets the token of its own host, for its JSON only.
    fn mirror_json<T: DeserializeOwned>(
        &self,
        base: &Url,
        path: &str,
        setup: &Setup,
    ) -> Answer<Option<(T, Url)>> {
        let host = &base[url::Position::BeforeHost..url::Position::AfterPort];
        self.http
            .json(&join(base, &format!("./{path}"))?, setup.token(host))
            .map_err(|trouble| self.note(trouble))
    }

    pub(super) fn mirror_versions(
        &self,
        base: &Url,
        provider: &Provider,
        setup: &Setup,
    ) -> Answer<Vec<Version>> {
        self.mirrors
            .versions
            .get((base.clone(), provider.clone()), || {
                let index =
                    self.mirror_json::<Versions>(base, &format!("{provider}/index.json"), setup)?;
                Ok(index
                    .iter()
                    .flat_map(|(index, _)| index.versions.keys())
                    .filter_map(|text| parse_version(text))
                    .collect())
            })
    }

    pub(super) fn ask_mirror(
        &self,
        base: &Url,
        question: &HashQuery,
        open: &[Platform],
        setup: &Setup,
    ) -> SourceHashes {
        let (
            HashQuery {
                provider,
                version,
                recorded,
                ..
            },
            mirror,
        ) = (*question, shown(base));
        let stem = cache_stem(question, &mirror);
        let archives =
            self.mirrors
                .archives
                .get((base.clone(), provider.clone(), version.clone()), || {
                    let Some((found, last)) = self.mirror_json::<Archives>(
                        base,
                        &format!("{provider}/{version}.json"),
                        setup,
                    )?
                    else {
                        return Ok(Arc::default());
                    };
                    let mut archives = BTreeMap::new();
                    for (platform, archive) in found.archives {
                        let hashes: Vec<PackageHash> = archive
                            .hashes
                            .into_iter()
                            .flatten()
                            .filter_map(|hash| hash.parse().ok())
                            .collect();
                        archives.extend(
                            platform
                                .parse::<Platform>()
                                .ok()
                                .zip(Some((join(&last, &archive.url)?, hashes))),
                        );
                    }
                    let hashes = listed_hashes(&archives);
                    self.cache.write(
                        &stem,
                        &Listing {
                            mirror: mirror.clone(),
                            hashes,
                        },
                    );
                    Ok(Arc::new(archives))
                });
        let archives = match archives {
            Ok(archives) => archives,
            Err(trouble) => {
                return SourceHashes {
                    troubles: [(None, trouble)].into(),
                    ..self.cached_mirror(&stem).unwrap_or_default()
                };
            }
        };
        let listed = listed_hashes(&archives);
        let mut testimony = SourceHashes {
            name: mirror,
            listed,
            ..SourceHashes::default()
        };
        // A listed hash is enough to confirm a platform. One that is to be added is computed from the zip.
        let is_needed = |platform: &&Platform| {
            archives.contains_key(platform) && !testimony.confirms(platform, recorded)
        };
        let wanted: Vec<Platform> = open.iter().filter(is_needed).cloned().collect();
        // A list of h1 hashes cannot place a recorded zh.
        let has_zh = recorded.iter().any(PackageHash::is_zh);
        let unlisted = archives
            .iter()
            .filter(|(_, (_, hashes))| (hashes.is_empty() || has_zh) && !wanted.is_empty());
        collect(
            &mut testimony,
            recorded,
            &wanted,
            unlisted.map(|(platform, _)| platform),
            |platform| {
                self.mirrors.packages.get(
                    (
                        base.clone(),
                        provider.clone(),
                        version.clone(),
                        platform.clone(),
                    ),
                    || {
                        let ((url, listed), name) =
                            (&archives[platform], format!("{stem}-{platform}"));
                        let is_listed = |package: &Package| {
                            listed.is_empty() || package.hashes().any(|hash| listed.contains(hash))
                        };
                        if let Some(cached) = self.cache.read(&name).filter(is_listed) {
                            return Ok(Some(cached));
                        }
                        let package = self
                            .http
                            .package(url, None)
                            .map_err(|trouble| self.note(trouble))?;
                        if !is_listed(&package) {
                            return Err(LookupError::Corrupt(format!(
                                "{} does not have the hash that the mirror lists for it",
                                shown(url)
                            )));
                        }
                        self.cache.write(&name, &package);
                        Ok(Some(package))
                    },
                )
            },
        );
        testimony.partial |= archives.iter().any(|(platform, (_, hashes))| {
            hashes.is_empty() && !testimony.packages.contains_key(platform)
        });
        testimony
    }

    fn cached_mirror(&self, stem: &str) -> Option<SourceHashes> {
        let Listing { mirror, hashes } = self.cache.read(stem)?;
        let package = |platform: &Platform| {
            Some((
                platform.clone(),
                self.cache.read(&format!("{stem}-{platform}"))?,
            ))
        };
        let packages = hashes.keys().filter_map(package).collect();
        Some(SourceHashes {
            name: mirror,
            packages,
            listed: hashes,
            partial: true,
            ..SourceHashes::default()
        })
    }

    /// What any mirror showed about a release in earlier runs.
    pub(super) fn cached_mirrors(&self, question: &HashQuery) -> Vec<SourceHashes> {
        let key = cache::key(question.provider, Some(question.version));
        let listings = self
            .cache
            .list(&key)
            .into_iter()
            .filter(|name| name.starts_with("mirror-") && !name.contains('_'));
        listings
            .filter_map(|name| self.cached_mirror(&format!("{key}/{name}")))
            .collect()
    }
}
