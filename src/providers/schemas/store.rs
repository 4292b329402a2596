//! Keeps each schema for the run, and in the cache as `schemas/v1/HOST/NAMESPACE/TYPE/VERSION.json`.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::{compact, plugin};
use crate::io::cache::Cache;
use crate::model::schema::{ProviderSchema, Shapes};
use crate::providers::cache_names;
use crate::providers::unpacked::Unpacked;
use crate::value::addr::Provider;
use crate::value::memo::Memo;

/// The error is a clause that follows "because".
pub type SchemaResult = Result<Arc<ProviderSchema>, String>;

/// What tells one build of a version from another. An in-house provider is often built again under its old number.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    program_bytes: u64,
    /// None for a provider of a public registry, so that a cache fits every machine.
    modified: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Entry<S> {
    stamp: Stamp,
    schema: S,
}

pub struct SchemaStore {
    cache: Cache,
    known: Memo<(Provider, Version, Option<Stamp>), SchemaResult>,
}

impl Stamp {
    /// `file` is the program, or the zip that holds it.
    pub fn of(provider: &Provider, file: &Path, program_bytes: u64) -> Self {
        let modified = || {
            fs::metadata(file)
                .and_then(|metadata| metadata.modified())
                .ok()
        };
        Self {
            program_bytes,
            modified: if provider.is_public() {
                None
            } else {
                modified()
            },
        }
    }
}

impl SchemaStore {
    pub fn new(cache_dir: Option<&Path>) -> Self {
        let folder = cache_dir.map(|folder| folder.join("schemas"));
        Self {
            cache: Cache::new(folder.as_deref()).renewed_by("--schemas"),
            known: Memo::default(),
        }
    }

    pub fn notices(&self) -> Vec<String> {
        self.cache.notices()
    }

    /// The schema from the cache, unless that is of another build than `stamp`. Otherwise the program that `unpack`
    /// gives is run.
    pub fn get(
        &self,
        provider: &Provider,
        version: &Version,
        stamp: Option<Stamp>,
        unpack: impl FnOnce() -> Result<Unpacked, String>,
    ) -> SchemaResult {
        let name = cache_names::schema(provider, version);
        let of =
            |shapes| ProviderSchema::new(provider.clone(), version.clone(), shapes).map(Arc::new);

        self.known
            .get((provider.clone(), version.clone(), stamp.clone()), || {
                let entry: Option<Entry<Shapes>> = self.cache.read(&name);
                let entry =
                    entry.filter(|entry| stamp.as_ref().is_none_or(|stamp| *stamp == entry.stamp));
                if let Some(schema) = entry.and_then(|entry| of(entry.schema)) {
                    return Ok(schema);
                }

                let package = unpack()?;
                let (program, bytes) = package
                    .program(provider)
                    .ok_or("its package holds no program")?;
                let schema = compact::shapes_of(plugin::ask(&program)?).and_then(of);
                let schema = schema.ok_or(
                    "its program answered with an error, or with something that is no schema",
                )?;

                let stamp = stamp.unwrap_or_else(|| Stamp::of(provider, &program, bytes));
                self.cache.write(
                    &name,
                    &Entry {
                        stamp,
                        schema: &schema.shapes,
                    },
                );
                Ok(schema)
            })
    }

    /// The versions whose schemas are in the cache.
    pub fn cached_versions(&self, provider: &Provider) -> impl Iterator<Item = Version> + use<> {
        let names = self.cache.list(&cache_names::provider_folder(provider));
        names.into_iter().filter_map(|name| name.parse().ok())
    }
}
