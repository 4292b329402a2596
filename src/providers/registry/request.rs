//! Puts together what a provider's registry shows about one release, with as few requests and
//! downloads as possible.

use std::sync::Arc;

use super::client::RegistryClient;
use crate::hosts::Setup;
use crate::model::evidence::{Package, Published, SignedSums, SourceHashes, SourceKind};
use crate::providers::collect::collect_packages;
use crate::providers::fetcher::LookupResult;
use crate::providers::query::HashQuery;
use crate::value::platform::Platform;

/// One query, addressed to the registry that its provider comes from.
pub struct RegistryRequest<'a> {
    pub client: &'a RegistryClient,
    pub query: &'a HashQuery<'a>,
    pub setup: &'a Setup,
    /// If this is false, only the registry's cached answers are used.
    pub online: bool,
}

impl RegistryRequest<'_> {
    /// What the registry shows about the platforms that the `earlier` sources did not confirm.
    pub fn hashes(mut self, earlier: &[SourceHashes]) -> SourceHashes {
        let Self {
            client,
            query,
            setup,
            ..
        } = self;
        let unconfirmed = query.unconfirmed_platforms(earlier);
        let mut source = SourceHashes::new(query.provider.host().to_owned(), SourceKind::Registry);

        let cached_sums = client.cached_sums(query);
        let cache_is_enough = client.has_recent_sums(query)
            && cached_sums
                .as_ref()
                .is_some_and(|sums| self.cache_knows(&unconfirmed, sums, earlier));
        let must_fetch = self.online && !cache_is_enough;

        let releases = if must_fetch {
            client.fetch_releases(query.provider, setup)
        } else {
            Ok(client.cached_releases(query.provider))
        };
        match client.fetcher.note_failure(releases) {
            // Only a fresh list proves that the version does not exist.
            Ok(releases) if must_fetch && !releases.contains_key(query.version) => {
                source.published = Some(Published::new(releases, query.version));
                return source;
            }
            Ok(releases) => add_published(&mut source, Published::new(releases, query.version)),
            Err(error) => {
                source.errors.insert(None, error);
                // The registry is not asked anything more, but the cache may still have an answer.
                self.online = false;
            }
        }

        let platforms = self.platforms_to_try(source.published.as_ref());
        let sums = if self.online && !cache_is_enough {
            client.fetch_sums(query, &platforms, setup)
        } else {
            Ok(cached_sums)
        };
        match client.fetcher.note_failure(sums) {
            Ok(Some(sums)) => {
                self.add_packages(&mut source, &sums, &platforms, unconfirmed, earlier)
            }
            Ok(None) => {}
            Err(error) => {
                source.errors.insert(None, error);
            }
        }

        source
    }

    /// A platform can be added to a release later, so the cache's word that one is missing, from the
    /// sums or from the list of releases, is not taken. A release can also be published again, so old sums
    /// neither dispute a lock entry nor judge a new download.
    fn cache_knows(
        &self,
        platforms: &[Platform],
        sums: &SignedSums,
        earlier: &[SourceHashes],
    ) -> bool {
        if self.query.has_recorded_zh() && !sums.has_package_among(self.query.recorded) {
            return false;
        }
        let releases = self.client.cached_releases(self.query.provider);
        let listed = releases
            .get(self.query.version)
            .filter(|listed| !listed.is_empty());

        platforms.iter().all(|platform| {
            sums.of_platform(platform).is_some()
                && listed.is_none_or(|listed| listed.contains(platform))
                && (find_signed_zip(earlier, platform, sums).is_some()
                    || self
                        .client
                        .cached_package(self.query, platform, sums)
                        .is_some())
        })
    }

    /// The platforms that the release has, or the query's own if that is not known. The query's
    /// come first, and then those on which a lock file was most likely made.
    fn platforms_to_try(&self, published: Option<&Published>) -> Vec<Platform> {
        let mut platforms: Vec<Platform> = match published {
            Some(published) => published.platforms.iter().cloned().collect(),
            None => self.query.platforms.to_vec(),
        };

        platforms.sort_by_key(|platform| {
            (
                !self.query.platforms.contains(platform),
                !is_common(platform),
            )
        });
        platforms
    }

    /// Adds the signed `sums`, and the packages of the `unconfirmed` platforms that are
    /// `available`.
    fn add_packages(
        &self,
        source: &mut SourceHashes,
        sums: &Arc<SignedSums>,
        available: &[Platform],
        mut unconfirmed: Vec<Platform>,
        earlier: &[SourceHashes],
    ) {
        source.signed = Some(Arc::clone(sums));
        unconfirmed.retain(|platform| available.contains(platform));

        // The signed sums alone show whether a recorded zh belongs to this release, so then no
        // other platform's package is needed.
        let others = if self.query.has_recorded_zh() {
            &[]
        } else {
            available
        };
        collect_packages(
            source,
            self.query.recorded,
            &unconfirmed,
            others,
            |platform| self.package(platform, sums, earlier),
        );
    }

    fn package(
        &self,
        platform: &Platform,
        sums: &SignedSums,
        earlier: &[SourceHashes],
    ) -> LookupResult<Option<Package>> {
        if let Some(package) = find_signed_zip(earlier, platform, sums) {
            return Ok(Some(package.clone()));
        }
        if !self.online {
            return Ok(self.client.cached_package(self.query, platform, sums));
        }

        let package = self
            .client
            .fetch_package(self.query, platform, sums, self.setup);
        self.client.fetcher.note_failure(package)
    }
}

/// Records which platforms the release has. A registry need not list them, and a cached list may be
/// older than the release, so an empty set only means that they are not known.
fn add_published(source: &mut SourceHashes, published: Published) {
    if published.platforms.is_empty() {
        source.is_partial = true;
    } else {
        source.published = Some(published);
    }
}

/// A package that one of `sources` has hashed already, and that is the very zip that the registry
/// signed for `platform`.
fn find_signed_zip<'a>(
    sources: &'a [SourceHashes],
    platform: &Platform,
    sums: &SignedSums,
) -> Option<&'a Package> {
    let signed_zh = sums.of_platform(platform)?;
    sources
        .iter()
        .filter_map(|source| source.packages.get(platform))
        .find(|package| package.zh.as_ref() == Some(signed_zh))
}

fn is_common(platform: &Platform) -> bool {
    matches!(platform.os(), "darwin" | "linux" | "windows") && platform.arch().ends_with("64")
}
