//! Gets single facts from provider registries, verifies them, and keeps them in the hash cache.
//!
//! The `cached_` methods never connect, and the `fetch_` methods may. Each remembers its own
//! answers for the rest of the run, so what a root is told from the cache does not change when
//! another root goes online.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use url::Url;

use super::documents::{DownloadJson, VersionsJson};
use super::signature::{self, Verification};
use crate::hosts::{self, Service, Setup};
use crate::io::http::{HttpReply, resolve_url, shown};
use crate::model::evidence::{LookupError, Package, Releases, SignedSums};
use crate::providers::cache_names;
use crate::providers::fetcher::{Fetcher, LookupResult};
use crate::providers::query::{HashQuery, PackageKey, ReleaseKey};
use crate::providers::unpacked::Unpacked;
use crate::value::addr::Provider;
use crate::value::hash::PackageHash;
use crate::value::memo::Memo;
use crate::value::platform::Platform;
use crate::value::release::Tool;
use crate::value::source::decode;

/// The variable with which OpenTofu's users refuse the unsigned providers of its registry.
const ENFORCE_SIGNATURES: &str = "OPENTOFU_ENFORCE_GPG_VALIDATION";

/// How long `--online` relies on the cached sums of a release, which can be published again with other bytes.
const SUMS_STAY_FRESH: Duration = Duration::from_secs(15 * 60);

/// The registry's description of one package, with the URL that it came from.
type DownloadReply = HttpReply<DownloadJson>;

/// Serves every registry host. An `Ok(None)` means that the registry has no such thing.
pub struct RegistryClient {
    pub(super) fetcher: Arc<Fetcher>,
    /// The base URL of each host's provider service.
    services: Memo<String, LookupResult<Url>>,
    legacy_addresses: Memo<String, Option<Provider>>,
    downloads: Memo<PackageKey, LookupResult<Option<Arc<DownloadReply>>>>,
    cached_releases: Memo<Provider, Arc<Releases>>,
    fetched_releases: Memo<Provider, LookupResult<Arc<Releases>>>,
    cached_sums: Memo<ReleaseKey, Option<Arc<SignedSums>>>,
    /// It is settled once for each run, before that run renews the cache.
    has_recent_sums: Memo<ReleaseKey, bool>,
    fetched_sums: Memo<ReleaseKey, LookupResult<Option<Arc<SignedSums>>>>,
    cached_packages: Memo<PackageKey, Option<Package>>,
    fetched_packages: Memo<PackageKey, LookupResult<Option<Package>>>,
}

impl RegistryClient {
    pub fn new(fetcher: Arc<Fetcher>) -> Self {
        Self {
            fetcher,
            services: Memo::default(),
            legacy_addresses: Memo::default(),
            downloads: Memo::default(),
            cached_releases: Memo::default(),
            fetched_releases: Memo::default(),
            cached_sums: Memo::default(),
            has_recent_sums: Memo::default(),
            fetched_sums: Memo::default(),
            cached_packages: Memo::default(),
            fetched_packages: Memo::default(),
        }
    }

    /// Asks the public registry where the provider that was called `name` before 0.13 lives now.
    /// `implied` is the address that Terraform would assume for that name.
    pub fn legacy_address(
        &self,
        name: &str,
        implied: &Provider,
        setup: &Setup,
    ) -> Option<Provider> {
        self.legacy_addresses.get(name.to_owned(), || {
            // The namespace `-` stands for a provider that had none.
            let document =
                self.versions_document(Tool::Terraform.registry(), "-", implied.name(), setup);
            let Ok(Some(document)) = self.fetcher.note_failure(document) else {
                return None;
            };

            let address = document.current_address()?;
            if address.name() != implied.name() || address.is_legacy() {
                return None;
            }
            Some(address.resolve(Tool::Terraform))
        })
    }

    /// The releases that an earlier run saw. There are none if the provider is not in the cache.
    pub fn cached_releases(&self, provider: &Provider) -> Arc<Releases> {
        self.cached_releases.get(provider.clone(), || {
            let releases = self.fetcher.cache.read(&cache_names::releases(provider));
            Arc::new(releases.unwrap_or_default())
        })
    }

    pub fn fetch_releases(
        &self,
        provider: &Provider,
        setup: &Setup,
    ) -> LookupResult<Arc<Releases>> {
        self.fetched_releases.get(provider.clone(), || {
            let host = provider.host();
            let document =
                self.versions_document(host, provider.namespace(), provider.name(), setup)?;

            let Some(document) = document else {
                return Err(LookupError::NotFound(format!(
                    "{host} does not show {}",
                    provider.short()
                )));
            };

            let releases = document.releases();
            self.fetcher
                .cache
                .write(&cache_names::releases(provider), &releases);
            Ok(Arc::new(releases))
        })
    }

    pub fn cached_sums(&self, query: &HashQuery) -> Option<Arc<SignedSums>> {
        self.cached_sums.get(query.release_key(), || {
            let cache = &self.fetcher.cache;
            // An earlier run may have accepted these sums with no signature.
            let is_enforced = is_on_tofu_registry(query.provider) && enforces_signatures();
            if is_enforced && cache.read(&cache_names::was_signed(query)) != Some(true) {
                return None;
            }

            let sums = cache.read(&cache_names::signed_sums(query));
            sums.map(Arc::new)
        })
    }

    pub fn has_recent_sums(&self, query: &HashQuery) -> bool {
        self.has_recent_sums.get(query.release_key(), || {
            let age = self.fetcher.cache.age(&cache_names::signed_sums(query));
            age.is_some_and(|age| age < SUMS_STAY_FRESH)
        })
    }

    /// Fetches a release's SHA256SUMS file. Only the description of a package says where that is,
    /// so the first of `platforms` that the registry has is used to find it.
    pub fn fetch_sums(
        &self,
        query: &HashQuery,
        platforms: &[Platform],
        setup: &Setup,
    ) -> LookupResult<Option<Arc<SignedSums>>> {
        self.fetched_sums.get(query.release_key(), || {
            for platform in platforms {
                if let Some(download) = self.download_document(query, platform, setup)? {
                    let sums = self.verified_sums(query.provider, &download)?;
                    self.remember_sums(query, &sums, &download);
                    return Ok(Some(Arc::new(sums)));
                }
            }
            Ok(None)
        })
    }

    fn remember_sums(&self, query: &HashQuery, sums: &SignedSums, download: &DownloadReply) {
        let cache = &self.fetcher.cache;
        cache.write(&cache_names::signed_sums(query), sums);

        // The sums from every other registry are always signed.
        if is_on_tofu_registry(query.provider) {
            let was_signed = !download.body.signing_keys().is_empty();
            cache.write(&cache_names::was_signed(query), &was_signed);
        }
    }

    pub fn cached_package(
        &self,
        query: &HashQuery,
        platform: &Platform,
        sums: &SignedSums,
    ) -> Option<Package> {
        self.cached_packages.get(query.package_key(platform), || {
            self.read_package(query, platform, sums)
        })
    }

    /// The hashes of one package. The registry is asked only if they are not in the cache.
    pub fn fetch_package(
        &self,
        query: &HashQuery,
        platform: &Platform,
        sums: &SignedSums,
        setup: &Setup,
    ) -> LookupResult<Option<Package>> {
        self.fetched_packages.get(query.package_key(platform), || {
            if let Some(package) = self.read_package(query, platform, sums) {
                return Ok(Some(package));
            }
            let Some(download) = self.download_document(query, platform, setup)? else {
                return Ok(None);
            };

            let package = self.verified_package(&download, platform, sums)?;
            let cache_name = cache_names::registry_package(query, platform);
            self.fetcher.cache.write(&cache_name, &package);
            Ok(Some(package))
        })
    }

    /// Downloads the package for the query's one platform. Its hashes are kept, so a lock entry needs no second
    /// download.
    pub fn unpacked(
        &self,
        query: &HashQuery,
        setup: &Setup,
    ) -> LookupResult<Option<(Unpacked, Package)>> {
        let platform = &query.platforms[0];
        let Some(download) = self.download_document(query, platform, setup)? else {
            return Ok(None);
        };

        let sums = self.verified_sums(query.provider, &download)?;
        let zh = signed_hash(&download.body, platform, &sums)?;
        let url = resolve_url(&download.url, &download.body.download_url)?;
        let (unpacked, package) = self.fetcher.download_unpacked(&url, Some(&zh))?;

        self.fetcher
            .cache
            .write(&cache_names::registry_package(query, platform), &package);
        Ok(Some((unpacked, package)))
    }

    /// Reads a package's hashes from the cache, unless `sums` does not have its zip for `platform`.
    fn read_package(
        &self,
        query: &HashQuery,
        platform: &Platform,
        sums: &SignedSums,
    ) -> Option<Package> {
        let cache_name = cache_names::registry_package(query, platform);
        let package: Package = self.fetcher.cache.read(&cache_name)?;
        let is_signed = sums.has_zip_for(platform, package.zh.as_ref()?);
        is_signed.then_some(package)
    }

    fn verified_sums(
        &self,
        provider: &Provider,
        download: &DownloadReply,
    ) -> LookupResult<SignedSums> {
        let sums_url = resolve_url(&download.url, &download.body.shasums_url)?;
        let sums = self.fetch_file(&sums_url)?;

        // OpenTofu accepts a provider without keys from its own registry, and from no other.
        let keys = download.body.signing_keys();
        if keys.is_empty() && is_on_tofu_registry(provider) {
            if enforces_signatures() {
                return Err(LookupError::Corrupt(format!(
                    "{} has no signing key, and {ENFORCE_SIGNATURES} demands one",
                    provider.short()
                )));
            }
        } else {
            let signature_url = resolve_url(&download.url, &download.body.shasums_signature_url)?;
            let signature = self.fetch_file(&signature_url)?;
            check_signature(&sums_url, signature::verify(&sums, &signature, &keys))?;
        }

        Ok(signature::parse_sums(&decode(&sums)))
    }

    fn verified_package(
        &self,
        download: &DownloadReply,
        platform: &Platform,
        sums: &SignedSums,
    ) -> LookupResult<Package> {
        let document = &download.body;
        let zh = signed_hash(document, platform, sums)?;

        // A registry that lists the h1 saves the download.
        if let Some(h1) = document.listed_h1(platform, &zh) {
            return Ok(Package {
                h1,
                raw_h1: None,
                zh: Some(zh),
            });
        }

        let zip_url = resolve_url(&download.url, &document.download_url)?;
        self.fetcher.download_package(&zip_url, Some(&zh))
    }

    /// Fetches a file that a document refers to. It may be on any host, so no token is sent.
    fn fetch_file(&self, url: &Url) -> LookupResult<Vec<u8>> {
        match self.fetcher.http.download(url)? {
            Some(response) => Ok(HttpReply::read(response)?.body),
            None => Err(LookupError::Unknown(format!("{} is not there", shown(url)))),
        }
    }

    fn versions_document(
        &self,
        host: &str,
        namespace: &str,
        name: &str,
        setup: &Setup,
    ) -> LookupResult<Option<VersionsJson>> {
        let url = self.service_url(host, &format!("{namespace}/{name}/versions"), setup)?;
        let reply = self.api_document(&url, host, setup)?;
        Ok(reply.map(|reply| reply.body))
    }

    fn download_document(
        &self,
        query: &HashQuery,
        platform: &Platform,
        setup: &Setup,
    ) -> LookupResult<Option<Arc<DownloadReply>>> {
        self.downloads.get(query.package_key(platform), || {
            let host = query.provider.host();
            let path = format!(
                "{}/{}/{}/download/{}/{}",
                query.provider.namespace(),
                query.provider.name(),
                query.version,
                platform.os(),
                platform.arch()
            );
            let url = self.service_url(host, &path, setup)?;

            let reply: Option<DownloadReply> = self.api_document(&url, host, setup)?;
            if let Some(reply) = &reply
                && !reply.body.is_for(platform)
            {
                return Err(LookupError::Corrupt(format!(
                    "{} answered for another platform",
                    shown(&url)
                )));
            }
            Ok(reply.map(Arc::new))
        })
    }

    fn api_document<T: DeserializeOwned>(
        &self,
        url: &Url,
        host: &str,
        setup: &Setup,
    ) -> LookupResult<Option<HttpReply<T>>> {
        let token = setup.token(host)?;
        Ok(self.fetcher.http.json(url, token.as_deref())?)
    }

    /// The URL of `path` in a host's provider service.
    fn service_url(&self, host: &str, path: &str, setup: &Setup) -> LookupResult<Url> {
        let service = self.services.get(host.to_owned(), || {
            Ok(hosts::discover(&self.fetcher.http, setup, host, Service::Providers)?.base)
        })?;
        Ok(resolve_url(&service, path)?)
    }
}

/// The hash of the zip that `document` describes, if `sums` has that for `platform`.
fn signed_hash(
    document: &DownloadJson,
    platform: &Platform,
    sums: &SignedSums,
) -> LookupResult<PackageHash> {
    let signed_zh = PackageHash::zh_from_hex(&document.shasum)
        .filter(|zh| sums.of_file(&document.filename) == Some(zh));
    let Some(zh) = signed_zh else {
        return Err(LookupError::Corrupt(format!(
            "the checksum of {} is not the one in the signed SHA256SUMS",
            document.filename
        )));
    };

    if !sums.has_zip_for(platform, &zh) {
        return Err(LookupError::Corrupt(format!(
            "the registry gives {} for {platform}, which is another platform's zip",
            document.filename
        )));
    }
    Ok(zh)
}

fn is_on_tofu_registry(provider: &Provider) -> bool {
    provider.host() == Tool::Tofu.registry()
}

fn enforces_signatures() -> bool {
    env::var_os(ENFORCE_SIGNATURES).is_some_and(|value| value == "true")
}

fn check_signature(sums_url: &Url, verification: Verification) -> LookupResult<()> {
    let sums = shown(sums_url);
    match verification {
        Verification::Valid => Ok(()),
        Verification::Invalid => Err(LookupError::Corrupt(format!(
            "the signature of {sums} does not verify"
        ))),
        Verification::Unsupported => Err(LookupError::Unknown(format!(
            "the signature of {sums} could not be checked, because its kind of key is not \
             supported; `providers lock` can add the hashes"
        ))),
    }
}
