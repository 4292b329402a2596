//! Remote modules that this run, or an earlier one, has fetched into the module cache.
//!
//! A fetch that failed proves nothing about the module, so it only ever leaves a gap.

use std::sync::Arc;

use super::fetch::{Fetched, Packages, Writer};
use super::resolver::{ModuleDir, ModuleRequest, ModuleResolver, NotResolved};
use crate::model::tree::{GapKind, NOT_FETCHED_FROM};
use crate::value::addr::{ModuleAddress, PackageAddress};
use crate::value::package::{self, Package, Unreachable};
use crate::value::path::FilePath;

pub struct FetchedModules;

impl ModuleResolver for FetchedModules {
    fn resolve(&self, request: &ModuleRequest) -> Option<Result<ModuleDir, NotResolved>> {
        let address = match request.address? {
            Ok(address) => address,
            Err(reason) => return Some(Err(NotResolved::new(GapKind::NotInstalled, reason))),
        };

        let is_from_registry = matches!(address.package, PackageAddress::Registry { .. });
        let fetch = Fetch {
            address,
            writer: request.writer,
            expands_stars: !is_from_registry || request.release.is_0_13(),
        };
        Some(fetch.folder(request.packages))
    }
}

/// One use of a fetched package.
pub struct Fetch<'a> {
    pub address: &'a ModuleAddress,
    pub writer: Writer,
    /// Whether a `*` in the subfolder stands for the one folder that is there.
    pub expands_stars: bool,
}

impl Fetch<'_> {
    pub fn folder(&self, packages: &Packages) -> Result<ModuleDir, NotResolved> {
        let wanted = &self.address.package;

        match packages.known(wanted, self.writer) {
            Some(Ok(fetched)) => self.folder_in(fetched),
            Some(Err(why)) => Err(NotResolved::new(
                GapKind::FetchFailed,
                format!("{NOT_FETCHED_FROM}{wanted}: {why}"),
            )),
            None if packages.is_online() => Err(NotResolved {
                wanted: Some(Box::new(wanted.clone())),
                ..NotResolved::new(GapKind::NotFetched, "was not fetched")
            }),
            None => Err(NotResolved::new(
                GapKind::NotFetched,
                "is neither installed nor in the cache",
            )),
        }
    }

    fn folder_in(&self, fetched: Fetched) -> Result<ModuleDir, NotResolved> {
        let package = &fetched.package;
        let mut path = package::join(&fetched.subfolder, &self.address.subfolder);

        if path.contains('*') {
            let expanded = package.contents.expand_stars(&path);
            path = expanded.filter(|_| self.expands_stars).ok_or_else(|| {
                let reason = format!(
                    "is at a path with `*` in {}, which `init` may refuse",
                    package.name
                );
                NotResolved::new(GapKind::NotInstalled, reason)
            })?;
        }

        let absent = NotResolved::new(
            GapKind::Missing,
            format!(
                "is at {}, which {} does not have",
                path.trim_end_matches('/'),
                package.name
            ),
        );
        Ok(ModuleDir {
            dir: folder_in_package(package, &path, absent)?,
            is_remote: true,
            version: fetched.version,
        })
    }
}

/// The folder at `path` in a package. `absent` is the error if there is certainly none.
pub fn folder_in_package(
    package: &Arc<Package>,
    path: &str,
    absent: NotResolved,
) -> Result<FilePath, NotResolved> {
    let place = match package.contents.resolve(path) {
        Ok(found) if package.contents.is_folder(&found) => {
            return Ok(FilePath::fetched(package, found));
        }
        Ok(_) | Err(Unreachable::Missing) => return Err(absent),
        Err(Unreachable::Outside) => "outside",
        Err(Unreachable::Opaque) => "in a git submodule or behind a link of",
    };

    let reason = format!("lies {place} {}", package.name);
    Err(NotResolved::new(GapKind::NotInstalled, reason))
}
