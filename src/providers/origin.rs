//! The provider registry protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;
use serde::Deserialize;
use url::Url;

use super::http::{join, shown};
use super::setup::Setup;
use super::{Answer, HashQuery, ProviderLookup, RootFolders, cache, collect, signature};
use crate::model::evidence::{
    LookupError, Package, Releases, SignedSums, SourceHashes, SourceKind,
};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::parse_version;
use crate::value::hash::PackageHash;
use crate::value::memo::Memo;
use crate::value::platform::Platform;
use crate::value::release::Tool;
use crate::value::source::decode;

/// None if the registry has no such thing.
type Lookup<T> = Answer<Option<Arc<T>>>;
/// A download document and the address that it came from.
type Document = (Download, Url);

/// What registries have answered in this run.
#[derive(Default)]
pub struct Answers {
    services: Memo<String, Answer<Url>>,
    releases: Memo<(Provider, bool), Answer<Arc<Releases>>>,
    documents: Memo<(Provider, Version, Platform), Lookup<Document>>,
    sums: Memo<(Provider, Version, bool), Lookup<SignedSums>>,
    packages: Memo<(Provider, Version, Platform, bool), Answer<Option<Package>>>,
    legacy: Memo<String, Option<Provider>>,
}

#[derive(Deserialize)]
struct Versions {
    id: Option<String>,
    moved_to: Option<String>,
    versions: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
    platforms: Option<Vec<Target>>,
}

#[derive(Deserialize)]
struct Target {
    os: String,
    arch: String,
}

#[derive(Deserialize)]
struct Download {
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: String,
    signing_keys: Option<Keys>,
    /// OpenTofu's addition: the hashes of every platform.
    packages: Option<BTreeMap<String, Described>>,
}

#[derive(Deserialize)]
struct Keys {
    gpg_public_keys: Option<Vec<Key>>,
}

#[derive(Deserialize)]
struct Key {
    ascii_armor: String,
}

#[derive(Deserialize)]
struct Described {
    hashes: Option<Vec<String>>,
}

impl ProviderLookup {
    /// The address of `path` in a host's provider service.
    fn service_url(&self, host: &str, path: &str, setup: &Setup) -> Answer<Url> {
        let unknown = |why: &str| LookupError::Unknown(format!("{host} {why}"));
        let discover = || {
            setup
                .problem
                .clone()
                .map_or(Ok(()), |problem| Err(LookupError::Unknown(problem)))?;
            let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
                .map_err(|_| unknown("is not a host name"))?;
            let (service, base) = match setup.config.services.get(host) {
                Some(service) => (service.clone(), url),
                None => {
                    let (document, last) = self
                        .http
                        .json::<serde_json::Value>(&url, setup.token(host))?
                        .unwrap_or((().into(), url));
                    (document["providers.v1"].as_str().map(str::to_owned), last)
                }
            };
            join(
                &base,
                &service.ok_or_else(|| unknown("is not a provider registry"))?,
            )
        };
        join(
            &self.registries.services.get(host.to_owned(), discover)?,
            path,
        )
    }

    fn versions(
        &self,
        host: &str,
        namespace: &str,
        name: &str,
        setup: &Setup,
    ) -> Answer<Option<Versions>> {
        let url = self.service_url(host, &format!("{namespace}/{name}/versions"), setup)?;
        Ok(self
            .http
            .json(&url, setup.token(host))?
            .map(|(versions, _)| versions))
    }

    /// A provider's releases, from the registry if `live`, else from the cache.
    pub(super) fn releases(
        &self,
        provider: &Provider,
        setup: &Setup,
        live: bool,
    ) -> Answer<Arc<Releases>> {
        let name = format!("{}/versions", cache::key(provider, None));
        self.registries.releases.get((provider.clone(), live), || {
            if !live {
                return Ok(Arc::new(self.cache.read(&name).unwrap_or_default()));
            }
            let answer = self.versions(
                provider.host(),
                provider.namespace(),
                provider.name(),
                setup,
            )?;
            // A private registry also answers 404 to a token that may not see the provider.
            let answer = answer.ok_or_else(|| {
                LookupError::Unknown(format!(
                    "{} does not show {}",
                    provider.host(),
                    provider.short()
                ))
            })?;
            let release = |listed: Listed| {
                let platforms = listed
                    .platforms
                    .into_iter()
                    .flatten()
                    .filter_map(|target| format!("{}_{}", target.os, target.arch).parse().ok());
                Some((parse_version(&listed.version)?, platforms.collect()))
            };
            let releases: Releases = answer
                .versions
                .into_iter()
                .flatten()
                .filter_map(release)
                .collect();
            self.cache.write(&name, &releases);
            Ok(Arc::new(releases))
        })
    }

    /// Where the public registry says that a provider from before 0.13 lives.
    pub fn legacy_address(&self, name: &str, around: &RootFolders) -> Option<Provider> {
        let (setup, host) = (self.setup(around.tool), Tool::Terraform.registry());
        let implied = name
            .parse::<ProviderSource>()
            .ok()?
            .resolve(Tool::Terraform);
        if !self.places(&implied, around).direct {
            return None;
        }
        self.registries.legacy.get(name.to_owned(), || {
            let answer = self
                .versions(host, "-", implied.name(), &setup)
                .map_err(|trouble| self.note(trouble))
                .ok()??;
            let source: ProviderSource = answer
                .moved_to
                .or(answer.id)
                .filter(|id| id.contains('/'))?
                .parse()
                .ok()?;
            (source.name() == implied.name() && !source.is_legacy())
                .then(|| source.resolve(Tool::Terraform))
        })
    }

    fn document(
        &self,
        question: &HashQuery,
        platform: &Platform,
        setup: &Setup,
    ) -> Lookup<Document> {
        let HashQuery {
            provider, version, ..
        } = *question;
        self.registries.documents.get(
            (provider.clone(), version.clone(), platform.clone()),
            || {
                let path = format!(
                    "{}/{}/{version}/download/{}/{}",
                    provider.namespace(),
                    provider.name(),
                    platform.os(),
                    platform.arch()
                );
                let url = self.service_url(provider.host(), &path, setup)?;
                match self
                    .http
                    .json::<Download>(&url, setup.token(provider.host()))?
                {
                    Some((found, _))
                        if found.os != platform.os() || found.arch != platform.arch() =>
                    {
                        Err(LookupError::Corrupt(format!(
                            "{} answered for another platform",
                            shown(&url)
                        )))
                    }
                    found => Ok(found.map(Arc::new)),
                }
            },
        )
    }

    /// The release's checksums: through the first of `platforms` that it has if `live`, else from the cache.
    fn sums(
        &self,
        question: &HashQuery,
        platforms: &[Platform],
        setup: &Setup,
        live: bool,
    ) -> Lookup<SignedSums> {
        let name = format!(
            "{}/sums",
            cache::key(question.provider, Some(question.version))
        );
        self.registries.sums.get(
            (question.provider.clone(), question.version.clone(), live),
            || {
                if !live {
                    return Ok(self.cache.read(&name).map(Arc::new));
                }
                let first = platforms
                    .iter()
                    .find_map(|platform| self.document(question, platform, setup).transpose())
                    .transpose()?;
                let Some((download, base)) = first.as_deref() else {
                    return Ok(None);
                };
                let fetch = |reference: &str| {
                    let url = join(base, reference)?;
                    Ok(self
                        .http
                        .bytes(&url, None)?
                        .ok_or_else(|| {
                            LookupError::Unknown(format!("{} is not there", shown(&url)))
                        })?
                        .0)
                };
                let text = fetch(&download.shasums_url)?;
                let keys = download
                    .signing_keys
                    .iter()
                    .flat_map(|keys| keys.gpg_public_keys.iter().flatten());
                let keys: Vec<&str> = keys.map(|key| key.ascii_armor.as_str()).collect();
                // OpenTofu accepts providers without keys from its own registry, and from no other.
                let exempt = keys.is_empty() && question.provider.host() == Tool::Tofu.registry();
                if !exempt
                    && !signature::verifies(&text, &fetch(&download.shasums_signature_url)?, &keys)
                {
                    return Err(LookupError::Corrupt(format!(
                        "the signature of {} does not verify",
                        shown(&join(base, &download.shasums_url)?)
                    )));
                }
                let sums = signature::parse_sums(&decode(&text));
                self.cache.write(&name, &sums);
                Ok(Some(Arc::new(sums)))
            },
        )
    }

    fn package(
        &self,
        question: &HashQuery,
        platform: &Platform,
        sums: &SignedSums,
        setup: &Setup,
        live: bool,
    ) -> Answer<Option<Package>> {
        let name = format!(
            "{}/{platform}",
            cache::key(question.provider, Some(question.version))
        );
        self.registries.packages.get(
            (
                question.provider.clone(),
                question.version.clone(),
                platform.clone(),
                live,
            ),
            || {
                let cached = self
                    .cache
                    .read::<Package>(&name)
                    .filter(|package| package.zh.as_ref().is_some_and(|zh| sums.contains(zh)));
                if cached.is_some() || !live {
                    return Ok(cached);
                }
                let document = self.document(question, platform, setup)?;
                let Some((download, base)) = document.as_deref() else {
                    return Ok(None);
                };
                let zh = PackageHash::zh_from_hex(&download.shasum)
                    .filter(|zh| sums.0.get(&download.filename) == Some(zh));
                let zh = zh.ok_or_else(|| {
                    LookupError::Corrupt(format!(
                        "the checksum of {} is not the one in the signed SHA256SUMS",
                        download.filename
                    ))
                })?;
                let described = download
                    .packages
                    .as_ref()
                    .and_then(|packages| packages.get(&platform.to_string())?.hashes.as_ref());
                let listed: Vec<PackageHash> = described
                    .into_iter()
                    .flatten()
                    .filter_map(|hash| hash.parse().ok())
                    .collect();
                let package = match listed
                    .iter()
                    .find(|hash| hash.is_h1())
                    .filter(|_| listed.contains(&zh))
                {
                    Some(h1) => Package {
                        h1: h1.clone(),
                        raw_h1: None,
                        zh: Some(zh),
                    },
                    None => self
                        .http
                        .package(&join(base, &download.download_url)?, Some(&zh))?,
                };
                self.cache.write(&name, &package);
                Ok(Some(package))
            },
        )
    }

    /// What the origin registry shows about the `open` platforms; only its cached answers unless `live`.
    pub(super) fn ask_registry(
        &self,
        question: &HashQuery,
        open: &[Platform],
        earlier: &[SourceHashes],
        setup: &Setup,
        live: bool,
    ) -> SourceHashes {
        let mut testimony = SourceHashes {
            name: question.provider.host().to_owned(),
            role: SourceKind::Registry,
            ..SourceHashes::default()
        };
        let cached_sums = self.sums(question, &[], setup, false).ok().flatten();
        let is_warm = cached_sums
            .as_ref()
            .is_some_and(|sums| open.iter().all(|platform| sums.of(platform).is_some()));
        let listing = self.releases(question.provider, setup, live && !is_warm);
        let mut available: Vec<Platform> = question.platforms.to_vec();
        match listing
            .as_ref()
            .map(|releases| (releases, releases.get(question.version)))
        {
            Ok((releases, Some(platforms))) if !platforms.is_empty() => {
                available = platforms.iter().cloned().collect();
                testimony.published = Some((platforms.clone(), Arc::clone(releases)));
            }
            Ok((releases, None)) if live && !is_warm => {
                testimony.published = Some((BTreeSet::new(), Arc::clone(releases)));
                return testimony;
            }
            Ok(_) => testimony.partial = true,
            Err(trouble) => drop(testimony.troubles.insert(None, self.note(trouble.clone()))),
        }
        // After the named platforms come those on which a lock file was most likely made.
        let is_common = |platform: &Platform| {
            ["darwin", "linux", "windows"].contains(&platform.os())
                && platform.arch().ends_with("64")
        };
        available
            .sort_by_key(|platform| (!question.platforms.contains(platform), !is_common(platform)));
        let live = live && listing.is_ok();
        // A platform can be added to a release later, so a cached list that lacks one is fetched again.
        let sums = match cached_sums.filter(|_| is_warm || !live).map_or_else(
            || self.sums(question, &available, setup, live),
            |sums| Ok(Some(sums)),
        ) {
            Ok(Some(sums)) => sums,
            Ok(None) => return testimony,
            Err(trouble) => {
                return SourceHashes {
                    troubles: [(None, self.note(trouble))].into(),
                    ..testimony
                };
            }
        };
        testimony.signed = Some(Arc::clone(&sums));
        let at_hand = |platform: &Platform| {
            earlier
                .iter()
                .filter_map(|source| source.packages.get(platform))
                .find(|zip| zip.zh.is_some() && zip.zh.as_ref() == sums.of(platform))
        };
        let wanted: Vec<Platform> = open
            .iter()
            .filter(|platform| available.contains(platform))
            .cloned()
            .collect();
        // Recorded zh hashes are placed by the signed list alone.
        let others = available
            .iter()
            .filter(|_| !question.recorded.iter().any(PackageHash::is_zh));
        collect(
            &mut testimony,
            question.recorded,
            &wanted,
            others,
            |platform| match at_hand(platform) {
                Some(package) => Ok(Some(package.clone())),
                None => self
                    .package(question, platform, &sums, setup, live)
                    .map_err(|trouble| self.note(trouble)),
            },
        );
        testimony
    }
}
