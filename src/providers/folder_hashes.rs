//! Works out what a folder of provider packages shows about one release.
//!
//! Each package is hashed once in a run, however many links lead to it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::collect::collect_packages;
use super::fetcher::{Fetcher, LookupResult};
use super::folder_index::MirrorIndex;
use super::package::{hash_folder, hash_zip_file};
use super::query::HashQuery;
use crate::model::evidence::{LookupError, Package, Published, Releases, SourceHashes, SourceKind};
use crate::model::plugins::MirrorPackage;
use crate::value::memo::Memo;
use crate::value::platform::Platform;

pub struct FolderHasher {
    fetcher: Arc<Fetcher>,
    /// The packages that were hashed, by their path with every link resolved.
    packages: Memo<PathBuf, LookupResult<Package>>,
}

impl FolderHasher {
    pub fn new(fetcher: Arc<Fetcher>) -> Self {
        Self {
            fetcher,
            packages: Memo::default(),
        }
    }

    /// What the folder of `index` shows about `platforms`.
    pub fn hashes(
        &self,
        index: &MirrorIndex,
        kind: SourceKind,
        query: &HashQuery,
        platforms: &[Platform],
    ) -> SourceHashes {
        let packages = packages_by_platform(index, query);
        let wanted: Vec<Platform> = platforms
            .iter()
            .filter(|platform| packages.contains_key(platform))
            .cloned()
            .collect();

        let mut source = SourceHashes::new(index.folder.to_string(), kind);
        collect_packages(
            &mut source,
            query.recorded,
            &wanted,
            packages.keys(),
            |platform| self.hash_package(packages[platform]).map(Some),
        );
        source
    }

    pub fn hash_package(&self, package: &MirrorPackage) -> LookupResult<Package> {
        let path = package.path.real();
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());

        let result = self.packages.get(path.clone(), || {
            let hashed = if package.packed {
                hash_zip_file(&path)
            } else {
                hash_folder(&path)
            };
            hashed.map_err(|why| LookupError::Unknown(format!("{}: {why:#}", package.path)))
        });
        self.fetcher.note_failure(result)
    }
}

/// Describes a root's `terraform.d/plugins` as the source that says which releases exist.
///
/// Terraform never asks the registry for a provider that the root vendors. For that root, a version
/// or platform that is not in the folder does not exist.
pub fn vendored_releases(index: &MirrorIndex, query: &HashQuery) -> SourceHashes {
    let mut releases = Releases::new();
    for package in index.of(query.provider) {
        let platforms = releases.entry(package.version.clone()).or_default();
        platforms.insert(package.platform.clone());
    }

    let name = format!("{}, which hides the registry", index.folder);
    SourceHashes {
        published: Some(Published::new(Arc::new(releases), query.version)),
        ..SourceHashes::new(name, SourceKind::Mirror)
    }
}

fn packages_by_platform<'a>(
    index: &'a MirrorIndex,
    query: &HashQuery<'a>,
) -> BTreeMap<Platform, &'a MirrorPackage> {
    let mut packages: Vec<&MirrorPackage> = index
        .of(query.provider)
        .filter(|package| package.version == *query.version)
        .collect();

    // An unpacked package wins over a zip beside it. The map keeps the last one, so zips go first.
    packages.sort_by_key(|package| !package.packed);
    packages
        .into_iter()
        .map(|package| (package.platform.clone(), package))
        .collect()
}
