//! A client for Terraform's provider network mirror protocol.
//!
//! A mirror signs nothing, so its answers are cached apart from the registry's and from those of
//! every other mirror. A hash that it merely lists can confirm one in the lock file. A hash that is
//! to be added is always computed from the zip.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::cache_names;
use super::collect::collect_packages;
use super::fetcher::{Fetcher, LookupResult};
use super::query::{HashQuery, PackageKey, ReleaseKey};
use super::unpacked::Unpacked;
use crate::hosts::Setup;
use crate::io::cache::Cache;
use crate::io::http::{HttpReply, resolve_url, shown};
use crate::model::evidence::{LookupError, Package, SourceHashes, SourceKind};
use crate::value::addr::Provider;
use crate::value::constraint::parse_version;
use crate::value::hash::PackageHash;
use crate::value::memo::Memo;
use crate::value::platform::Platform;

/// One mirror, and what it has answered in this run.
pub struct NetworkMirror {
    base: Url,
    /// The base URL without any credential, for reports and the cache.
    name: String,
    fetcher: Arc<Fetcher>,
    versions: Memo<Provider, LookupResult<Vec<Version>>>,
    archives: Memo<ReleaseKey, LookupResult<Arc<Archives>>>,
    packages: Memo<PackageKey, LookupResult<Package>>,
}

/// The zips that a mirror has of one release.
type Archives = BTreeMap<Platform, Archive>;

struct Archive {
    url: Url,
    /// The hashes that the mirror lists for it. The protocol allows there to be none.
    hashes: Vec<PackageHash>,
}

/// The document `HOST/NAMESPACE/TYPE/index.json`.
#[derive(Deserialize)]
struct MirrorVersionsJson {
    versions: BTreeMap<String, IgnoredAny>,
}

/// The document `HOST/NAMESPACE/TYPE/VERSION.json`.
#[derive(Deserialize)]
struct MirrorReleaseJson {
    archives: BTreeMap<String, ArchiveJson>,
}

#[derive(Deserialize)]
struct ArchiveJson {
    url: String,
    hashes: Option<Vec<String>>,
}

/// The hashes that a mirror lists for a release. The fields are part of the cache's stored format.
#[derive(Serialize, Deserialize)]
struct CachedListing {
    mirror: String,
    hashes: BTreeMap<Platform, Vec<PackageHash>>,
}

impl NetworkMirror {
    pub fn new(base: Url, fetcher: Arc<Fetcher>) -> Self {
        Self {
            name: shown(&base),
            base,
            fetcher,
            versions: Memo::default(),
            archives: Memo::default(),
            packages: Memo::default(),
        }
    }

    /// The versions of `provider` that the mirror has.
    pub fn versions(&self, provider: &Provider, setup: &Setup) -> LookupResult<Vec<Version>> {
        self.versions.get(provider.clone(), || {
            let path = format!("{provider}/index.json");
            let Some(reply) = self.json::<MirrorVersionsJson>(&path, setup)? else {
                return Ok(Vec::new());
            };

            let versions = reply.body.versions.keys();
            Ok(versions.filter_map(|text| parse_version(text)).collect())
        })
    }

    /// What the mirror shows about the `unconfirmed` platforms. If it does not answer, this is what
    /// it showed in earlier runs, together with the error.
    pub fn hashes(
        &self,
        query: &HashQuery,
        unconfirmed: &[Platform],
        setup: &Setup,
    ) -> SourceHashes {
        let archives = self
            .archives
            .get(query.release_key(), || self.fetch_archives(query, setup));

        match archives {
            Ok(archives) => self.hash_archives(&archives, query, unconfirmed),
            Err(error) => {
                let listing_name = cache_names::mirror_listing(query, &self.name);
                let mut source =
                    cached_answer(&self.fetcher.cache, &listing_name).unwrap_or_default();
                source.errors.insert(None, error);
                source
            }
        }
    }

    fn fetch_archives(&self, query: &HashQuery, setup: &Setup) -> LookupResult<Arc<Archives>> {
        let path = format!("{}/{}.json", query.provider, query.version);
        let Some(reply) = self.json::<MirrorReleaseJson>(&path, setup)? else {
            return Ok(Arc::default());
        };

        let mut archives = Archives::new();
        for (platform, archive) in reply.body.archives {
            let url = resolve_url(&reply.url, &archive.url)?;
            let listed = archive.hashes.unwrap_or_default();
            let hashes = listed.iter().filter_map(|hash| hash.parse().ok()).collect();
            if let Ok(platform) = platform.parse() {
                archives.insert(platform, Archive { url, hashes });
            }
        }

        let listing = CachedListing {
            mirror: self.name.clone(),
            hashes: listed_hashes(&archives),
        };
        let listing_name = cache_names::mirror_listing(query, &self.name);
        self.fetcher.cache.write(&listing_name, &listing);
        Ok(Arc::new(archives))
    }

    /// Hashes the zips of those `unconfirmed` platforms that the listed hashes do not confirm.
    fn hash_archives(
        &self,
        archives: &Archives,
        query: &HashQuery,
        unconfirmed: &[Platform],
    ) -> SourceHashes {
        let mut source = SourceHashes::new(self.name.clone(), SourceKind::Mirror);
        source.listed = listed_hashes(archives);

        let wanted: Vec<Platform> = unconfirmed
            .iter()
            .filter(|platform| archives.contains_key(platform))
            .filter(|platform| !source.confirms(platform, query.recorded))
            .cloned()
            .collect();

        if !wanted.is_empty() {
            // Another platform's zip is worth a download only if it can show more than the list
            // does: either no hash is listed for it, or a recorded zh has to be traced, which a
            // list of h1 hashes cannot do.
            let has_recorded_zh = query.has_recorded_zh();
            let others = archives
                .iter()
                .filter(|(_, archive)| archive.hashes.is_empty() || has_recorded_zh)
                .map(|(platform, _)| platform);
            collect_packages(&mut source, query.recorded, &wanted, others, |platform| {
                self.package(query, platform, &archives[platform]).map(Some)
            });
        }

        source.is_partial |= archives.iter().any(|(platform, archive)| {
            archive.hashes.is_empty() && !source.packages.contains_key(platform)
        });
        source
    }

    /// The hashes of one zip, from the cache if those still agree with what the mirror lists.
    fn package(
        &self,
        query: &HashQuery,
        platform: &Platform,
        archive: &Archive,
    ) -> LookupResult<Package> {
        self.packages.get(query.package_key(platform), || {
            let listing_name = cache_names::mirror_listing(query, &self.name);
            let cache_name = cache_names::mirror_package(&listing_name, platform);
            if let Some(cached) = self.fetcher.cache.read(&cache_name)
                && archive.agrees_with(&cached)
            {
                return Ok(cached);
            }

            let downloaded = self.fetcher.download_package(&archive.url, None);
            let package = self.fetcher.note_failure(downloaded)?;
            self.accept(&package, archive, &cache_name)
                .map(|()| package)
        })
    }

    /// The package for the query's one platform, if the mirror has it.
    pub fn unpacked(
        &self,
        query: &HashQuery,
        setup: &Setup,
    ) -> LookupResult<Option<(Unpacked, Package)>> {
        let platform = &query.platforms[0];
        let archives = self
            .archives
            .get(query.release_key(), || self.fetch_archives(query, setup))?;
        let Some(archive) = archives.get(platform) else {
            return Ok(None);
        };

        let (unpacked, package) = self.fetcher.download_unpacked(&archive.url, None)?;
        let listing_name = cache_names::mirror_listing(query, &self.name);
        self.accept(
            &package,
            archive,
            &cache_names::mirror_package(&listing_name, platform),
        )?;
        Ok(Some((unpacked, package)))
    }

    /// Keeps the hashes of a download, unless the mirror lists others.
    fn accept(&self, package: &Package, archive: &Archive, cache_name: &str) -> LookupResult<()> {
        if !archive.agrees_with(package) {
            return Err(LookupError::Corrupt(format!(
                "{} does not have the hash that the mirror lists for it",
                shown(&archive.url)
            )));
        }

        self.fetcher.cache.write(cache_name, package);
        Ok(())
    }

    /// Fetches a document. The mirror gets the token of its own host, and for its JSON only.
    fn json<T: DeserializeOwned>(
        &self,
        path: &str,
        setup: &Setup,
    ) -> LookupResult<Option<HttpReply<T>>> {
        // Without the `./`, a path that starts with `HOST:PORT` would be read as a URL of its own.
        let url = resolve_url(&self.base, &format!("./{path}"))?;
        let host = &self.base[Position::BeforeHost..Position::AfterPort];

        let reply = setup
            .token(host)
            .and_then(|token| self.fetcher.http.json(&url, token.as_deref()));
        self.fetcher.note_failure(reply.map_err(LookupError::from))
    }
}

impl Archive {
    fn agrees_with(&self, package: &Package) -> bool {
        self.hashes.is_empty() || package.hashes().any(|hash| self.hashes.contains(hash))
    }
}

/// What mirrors showed about a release in earlier runs.
///
/// A mirror that this run was not pointed at may hold other builds, so its answer counts only if
/// the lock file has one of its hashes.
pub fn matching_cached_answers(cache: &Cache, query: &HashQuery) -> Vec<SourceHashes> {
    let mut sources = Vec::new();
    for listing_name in cache_names::all_mirror_listings(cache, query) {
        if let Some(source) = cached_answer(cache, &listing_name)
            && source.has_any_of(query.recorded)
        {
            sources.push(source);
        }
    }
    sources
}

/// What one mirror showed about a release in earlier runs.
fn cached_answer(cache: &Cache, listing_name: &str) -> Option<SourceHashes> {
    let listing: CachedListing = cache.read(listing_name)?;

    let mut packages = BTreeMap::new();
    for platform in listing.hashes.keys() {
        if let Some(package) = cache.read(&cache_names::mirror_package(listing_name, platform)) {
            packages.insert(platform.clone(), package);
        }
    }

    Some(SourceHashes {
        packages,
        listed: listing.hashes,
        is_partial: true,
        ..SourceHashes::new(listing.mirror, SourceKind::Mirror)
    })
}

fn listed_hashes(archives: &Archives) -> BTreeMap<Platform, Vec<PackageHash>> {
    archives
        .iter()
        .map(|(platform, archive)| (platform.clone(), archive.hashes.clone()))
        .collect()
}
