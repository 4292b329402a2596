//! Chooses the package whose program is asked for a schema.
//!
//! A mirror on this machine is the user's own, and comes first. What `init` has installed or cached must match the
//! lock entry, and a download is verified as for a lock file.

use std::collections::BTreeSet;
use std::sync::Arc;

use semver::Version;

use super::fetcher::LookupResult;
use super::folder_index::MirrorIndex;
use super::lookup::ProviderLookup;
use super::query::{HashQuery, RootFolders};
use super::schemas::{SchemaResult, Stamp};
use super::unpacked::{Unpacked, find_program};
use crate::model::evidence::{Hashes, LookupError, Package};
use crate::model::plugins::MirrorPackage;
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::platform::Platform;

const OTHER_HASH: &str =
    "its package matches no hash of the lock entry; run `init`, or give a mirror with --mirror";

/// A root that needs a schema.
pub struct Asker<'a> {
    pub folders: &'a RootFolders,
    /// The hashes that its lock file has for that version.
    pub recorded: Option<&'a Hashes>,
}

impl ProviderLookup {
    /// Runs nothing, and connects to nothing.
    pub fn cached_schema(&self, provider: &Provider, version: &Version) -> SchemaResult {
        self.schemas.get(provider, version, None, || {
            Err("it is not in the cache; run --schemas once, on code that you trust, with the same --cache-dir".into())
        })
    }

    /// Any of the `askers` may have the package for all.
    pub fn schema(&self, provider: &Provider, version: &Version, askers: &[Asker]) -> SchemaResult {
        let in_folder = |index: &Arc<MirrorIndex>| {
            runnable(index, provider)
                .find(|package| package.version == *version)
                .cloned()
        };

        let mut mirrors = askers
            .iter()
            .flat_map(|asker| self.search_path(provider, asker.folders).folders);
        if let Some(package) = mirrors.find_map(|index| in_folder(&index)) {
            return self.schema_of(&package);
        }

        let mut copies = askers.iter().flat_map(|asker| {
            let caches = self.local_caches(asker.folders).into_iter();
            caches.filter_map(|index| Some((in_folder(&index)?, asker.recorded)))
        });
        let copy = copies.next();
        let stamp = copy.as_ref().and_then(|(package, _)| stamp_of(package));

        self.schemas.get(provider, version, stamp, || {
            let is_locked = |(package, recorded): &(MirrorPackage, Option<&Hashes>)| {
                self.hash_package(package)
                    .is_some_and(|hashed| is_accepted(&hashed, *recorded))
            };
            if let Some((package, _)) = copy.as_ref().filter(|copy| is_locked(copy)) {
                return Unpacked::of(package);
            }

            let missing = if copy.is_some() {
                OTHER_HASH.to_owned()
            } else {
                let flags = if self.options.online {
                    "--mirror"
                } else {
                    "--online or --mirror"
                };
                format!(
                    "no package of it for {} was found; add {flags}",
                    Platform::current()
                )
            };
            match self.download(provider, version, askers) {
                Ok(downloaded) => downloaded.ok_or(missing),
                Err(
                    LookupError::Unknown(why)
                    | LookupError::NotFound(why)
                    | LookupError::Corrupt(why),
                ) => Err(why),
            }
        })
    }

    /// The schema of the package that `init` has just installed in `folder`, if there is one.
    pub fn installed_schema(&self, folder: &FilePath, provider: &Provider) -> Option<SchemaResult> {
        runnable(&MirrorIndex::read(folder), provider)
            .next()
            .map(|package| self.schema_of(package))
    }

    /// The versions that can be checked with no request, whether or not `init` would find them.
    pub fn versions_at_hand(&self, provider: &Provider, root: &RootFolders) -> BTreeSet<Version> {
        let mut versions = self.cached_schema_versions.get(provider.clone(), || {
            self.schemas.cached_versions(provider).collect()
        });
        for index in self.local_caches(root) {
            versions.extend(runnable(&index, provider).map(|package| package.version.clone()));
        }
        versions
    }

    fn schema_of(&self, package: &MirrorPackage) -> SchemaResult {
        self.schemas.get(
            &package.provider,
            &package.version,
            stamp_of(package),
            || Unpacked::of(package),
        )
    }

    fn local_caches(&self, root: &RootFolders) -> Vec<Arc<MirrorIndex>> {
        let setup = self.setups.of(root.tool);
        let installed = root.installed.iter().map(|folder| self.index(folder));
        installed
            .chain(
                setup
                    .plugin_cache
                    .iter()
                    .map(|folder| self.index_at(folder)),
            )
            .collect()
    }

    fn download(
        &self,
        provider: &Provider,
        version: &Version,
        askers: &[Asker],
    ) -> LookupResult<Option<Unpacked>> {
        let Some(root) = askers.first().map(|asker| asker.folders) else {
            return Ok(None);
        };
        let (search, setup) = (self.search_path(provider, root), self.setups.of(root.tool));
        let query = HashQuery {
            provider,
            version,
            recorded: &Hashes::new(),
            platforms: &[Platform::current()],
        };

        let mut found = Ok(None);
        for mirror in &search.network_mirrors {
            if !matches!(found, Ok(Some(_))) {
                found = mirror.unpacked(&query, &setup);
            }
        }
        if search.may_ask_registry && !matches!(found, Ok(Some(_))) {
            found = self.registry.unpacked(&query, &setup);
        }

        let Some((unpacked, hashed)) = found? else {
            return Ok(None);
        };
        // An entry with only h1 hashes may have been made on other platforms.
        let covers_all_platforms = |recorded: &&Hashes| recorded.iter().any(|hash| hash.is_zh());
        if !askers
            .iter()
            .any(|asker| is_accepted(&hashed, asker.recorded.filter(covers_all_platforms)))
        {
            return Err(LookupError::Corrupt(OTHER_HASH.to_owned()));
        }
        Ok(Some(unpacked))
    }
}

fn runnable<'a>(
    index: &'a MirrorIndex,
    provider: &'a Provider,
) -> impl Iterator<Item = &'a MirrorPackage> {
    let platform = Platform::current();
    index
        .of(provider)
        .filter(move |package| package.platform == platform)
}

fn is_accepted(package: &Package, recorded: Option<&Hashes>) -> bool {
    recorded.is_none_or(|recorded| {
        recorded.is_empty() || package.hashes().any(|hash| recorded.contains(hash))
    })
}

fn stamp_of(found: &MirrorPackage) -> Option<Stamp> {
    let (file, bytes) = find_program(found)?;
    Some(Stamp::of(&found.provider, &file, bytes))
}
