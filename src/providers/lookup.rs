//! Chooses the sources to ask about a provider, and the order to ask them in.
//!
//! The sources are those that `init` would use, together with any given with `--mirror`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use semver::Version;
use url::Url;

use super::fetcher::Fetcher;
use super::folder_hashes::{FolderHasher, vendored_releases};
use super::folder_index::MirrorIndex;
use super::network_mirror::{self, NetworkMirror};
use super::options::{LookupOptions, Mirror, parse_mirror_url};
use super::query::{HashQuery, RootFolders};
use super::registry::{RegistryClient, RegistryRequest};
use super::schemas::SchemaStore;
use crate::hosts::{MethodKind, Setup, Setups};
use crate::model::destination::{OfferedVersions, RegistryAnswer};
use crate::model::evidence::{LookupError, Package, SourceHashes, SourceKind};
use crate::model::plugins::MirrorPackage;
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::Constraint;
use crate::value::memo::Memo;
use crate::value::path::{FilePath, normalize, slashed};
use crate::value::platform::Platform;
use crate::value::release::Tool;

/// Answers questions about providers, and remembers the answers for the rest of the run.
pub struct ProviderLookup {
    pub(super) options: LookupOptions,
    fetcher: Arc<Fetcher>,
    pub(super) setups: Arc<Setups>,
    indexes: Memo<FilePath, Arc<MirrorIndex>>,
    folder_hasher: FolderHasher,
    network_mirrors: Memo<Url, Arc<NetworkMirror>>,
    pub(super) registry: RegistryClient,
    pub(super) schemas: SchemaStore,
    /// As they were before this run added any.
    pub(super) cached_schema_versions: Memo<Provider, BTreeSet<Version>>,
}

/// Where one provider may come from.
#[derive(Default)]
pub(super) struct SearchPath {
    pub folders: Vec<Arc<MirrorIndex>>,
    pub network_mirrors: Vec<Arc<NetworkMirror>>,
    /// If this is false, only the registry's cached answers are used.
    pub may_ask_registry: bool,
}

impl ProviderLookup {
    pub fn new(options: LookupOptions, setups: Arc<Setups>) -> Self {
        let fetcher = Arc::new(Fetcher::new(options.cache_dir.as_deref()));
        Self {
            schemas: SchemaStore::new(options.cache_dir.as_deref()),
            cached_schema_versions: Memo::default(),
            options,
            setups,
            indexes: Memo::default(),
            folder_hasher: FolderHasher::new(Arc::clone(&fetcher)),
            network_mirrors: Memo::default(),
            registry: RegistryClient::new(Arc::clone(&fetcher)),
            fetcher,
        }
    }

    /// Describes the look-ups that failed and the cache entries that were damaged.
    pub fn notices(&self) -> Vec<String> {
        [self.fetcher.notices(), self.schemas.notices()].concat()
    }

    /// Whether a look-up in this run may open a connection.
    pub fn may_connect(&self) -> bool {
        let mirrors = &self.options.mirrors;
        self.options.online
            || mirrors
                .iter()
                .any(|mirror| matches!(mirror, Mirror::Network(_)))
    }

    /// The packages in a folder that is laid out as a filesystem mirror.
    pub fn index(&self, folder: &FilePath) -> Arc<MirrorIndex> {
        self.indexes
            .get(folder.clone(), || Arc::new(MirrorIndex::read(folder)))
    }

    /// The hashes of one package in a folder, if it can be read.
    pub fn hash_package(&self, package: &MirrorPackage) -> Option<Package> {
        self.folder_hasher.hash_package(package).ok()
    }

    /// Whether `init` looks into `vendored`, the `terraform.d/plugins` of the root in `root_dir`. A
    /// `provider_installation` block stops that, unless it names the folder as a mirror.
    pub fn searches(&self, vendored: &FilePath, root_dir: &FilePath, tool: Tool) -> bool {
        let setup = self.setups.of(tool);
        let Some(methods) = &setup.config.installation else {
            return true;
        };

        methods.iter().any(|method| match &method.kind {
            MethodKind::FilesystemMirror(path) => {
                normalize(&root_dir.real().join(path)) == vendored.real()
            }
            MethodKind::Direct | MethodKind::NetworkMirror(_) => false,
        })
    }

    /// The platforms for which a filesystem mirror holds some version of `provider`.
    pub fn mirrored_platforms(
        &self,
        provider: &Provider,
        root: &RootFolders,
    ) -> BTreeSet<Platform> {
        self.search_path(provider, root)
            .folders
            .iter()
            .flat_map(|index| index.of(provider))
            .map(|package| package.platform.clone())
            .collect()
    }

    /// Whether a mirror or the registry can say which versions there are today. The cache cannot.
    pub fn has_current_versions(&self, provider: &Provider, root: &RootFolders) -> bool {
        let search = self.search_path(provider, root);
        let mut in_folders = search.folders.iter().flat_map(|index| index.of(provider));

        search.may_ask_registry || !search.network_mirrors.is_empty() || in_folders.next().is_some()
    }

    /// The version that `init` would choose: the highest that any source has and `allowed` allows.
    /// Returns `None` if a source did not answer, because that source might have a higher one.
    pub fn newest_version(
        &self,
        provider: &Provider,
        allowed: &Constraint,
        root: &RootFolders,
    ) -> Option<Version> {
        let search = self.search_path(provider, root);
        let setup = self.setups.of(root.tool);

        let mut versions: Vec<Version> = search
            .folders
            .iter()
            .flat_map(|index| index.of(provider))
            .map(|package| package.version.clone())
            .collect();
        for mirror in &search.network_mirrors {
            versions.extend(mirror.versions(provider, &setup).ok()?);
        }

        // Without a `provider_installation` block, a provider that is in a mirror is never looked
        // up in the registry.
        let has_installation_block = setup.config.installation.is_some();
        if versions.is_empty() || (has_installation_block && search.may_ask_registry) {
            let releases = if search.may_ask_registry {
                self.registry.fetch_releases(provider, &setup).ok()?
            } else {
                self.registry.cached_releases(provider)
            };
            versions.extend(releases.keys().cloned());
        }

        versions
            .into_iter()
            .filter(|version| allowed.allows(version))
            .max()
    }

    /// The versions of `provider` that any source has, and what its registry said.
    pub fn offered_versions(&self, provider: &Provider, root: &RootFolders) -> OfferedVersions {
        let search = self.search_path(provider, root);
        let setup = self.setups.of(root.tool);

        let mut versions = BTreeSet::new();
        for index in &search.folders {
            versions.extend(index.of(provider).map(|package| package.version.clone()));
        }
        let mut has_silent_mirror = false;
        for mirror in &search.network_mirrors {
            match mirror.versions(provider, &setup) {
                Ok(listed) => versions.extend(listed),
                Err(LookupError::NotFound(_)) => {}
                Err(LookupError::Unknown(_) | LookupError::Corrupt(_)) => has_silent_mirror = true,
            }
        }

        if !search.may_ask_registry {
            versions.extend(self.registry.cached_releases(provider).keys().cloned());
            let registry = RegistryAnswer::NotAsked;
            return OfferedVersions { versions, registry };
        }

        let releases = self.registry.fetch_releases(provider, &setup);
        let registry = match self.fetcher.note_failure(releases) {
            Ok(releases) => {
                versions.extend(releases.keys().cloned());
                if has_silent_mirror {
                    RegistryAnswer::Failed
                } else {
                    RegistryAnswer::Listed
                }
            }
            Err(LookupError::NotFound(_)) => RegistryAnswer::NotFound,
            Err(LookupError::Unknown(_) | LookupError::Corrupt(_)) => RegistryAnswer::Failed,
        };
        OfferedVersions { versions, registry }
    }

    /// Where the public registry says that a provider from before 0.13 lives now.
    pub fn legacy_address(&self, name: &str, root: &RootFolders) -> Option<Provider> {
        let source: ProviderSource = name.parse().ok()?;
        let implied = source.resolve(Tool::Terraform);
        if !self.search_path(&implied, root).may_ask_registry {
            return None;
        }

        self.registry
            .legacy_address(name, &implied, &self.setups.of(root.tool))
    }

    /// Asks each source in turn, cheapest first, about the platforms that the earlier ones did not
    /// confirm.
    pub fn hashes(&self, query: &HashQuery, root: &RootFolders) -> Vec<SourceHashes> {
        let search = self.search_path(query.provider, root);
        let setup = self.setups.of(root.tool);
        let mut sources = Vec::new();

        for index in &search.folders {
            sources.push(self.folder_hasher.hashes(
                index,
                SourceKind::Mirror,
                query,
                query.platforms,
            ));
        }

        for mirror in &search.network_mirrors {
            let unconfirmed = query.unconfirmed_platforms(&sources);
            sources.push(mirror.hashes(query, &unconfirmed, &setup));
        }
        if search.network_mirrors.is_empty() && !search.may_ask_registry {
            sources.extend(network_mirror::matching_cached_answers(
                &self.fetcher.cache,
                query,
            ));
        }

        if let Some(index) = self.folder_hiding_registry(query.provider, root, &setup) {
            sources.push(vendored_releases(&index, query));
        } else {
            let request = RegistryRequest {
                client: &self.registry,
                query,
                setup: &setup,
                online: search.may_ask_registry,
            };
            let mut source = request.hashes(&sources);
            if self.options.online && !search.may_ask_registry {
                source.hidden_because = Some(format!(
                    "the registry was not asked, because `provider_installation` in the CLI \
                     configuration has no `direct` method for {}",
                    query.provider.short()
                ));
            }
            sources.push(source);
        }

        if let Some(folder) = &root.installed {
            self.add_local_cache(&self.index(folder), query, &mut sources);
        }
        if let Some(folder) = &setup.plugin_cache {
            self.add_local_cache(&self.index_at(folder), query, &mut sources);
        }

        sources
    }

    /// The root's `terraform.d/plugins`, if `init` would take `provider` from there and not ask the
    /// registry. A `provider_installation` block turns that behaviour off.
    fn folder_hiding_registry(
        &self,
        provider: &Provider,
        root: &RootFolders,
        setup: &Setup,
    ) -> Option<Arc<MirrorIndex>> {
        if setup.config.installation.is_some() {
            return None;
        }

        let index = self.index(root.vendored.as_ref()?);
        let holds_provider = index.of(provider).next().is_some();
        holds_provider.then_some(index)
    }

    /// Hashes the packages that `init` installed or cached, for the platforms that no other source
    /// has. They can only confirm a recorded hash, so they are of no use if there is none.
    fn add_local_cache(
        &self,
        index: &MirrorIndex,
        query: &HashQuery,
        sources: &mut Vec<SourceHashes>,
    ) {
        let mut platforms = query.unconfirmed_platforms(sources);
        platforms.retain(|platform| {
            !sources
                .iter()
                .any(|source| source.packages.contains_key(platform))
        });
        if platforms.is_empty() || query.recorded.is_empty() {
            return;
        }

        sources.push(
            self.folder_hasher
                .hashes(index, SourceKind::LocalCache, query, &platforms),
        );
    }

    pub(super) fn search_path(&self, provider: &Provider, root: &RootFolders) -> SearchPath {
        let mut search = SearchPath::default();
        for mirror in &self.options.mirrors {
            match mirror {
                Mirror::Folder(folder) => search.folders.push(self.index(folder)),
                Mirror::Network(url) => search.network_mirrors.push(self.network_mirror(url)),
            }
        }
        if let Some(folder) = &root.vendored {
            search.folders.push(self.index(folder));
        }

        let setup = self.setups.of(root.tool);
        if let Some(methods) = &setup.config.installation {
            for method in methods {
                if method.serves(provider, root.tool) {
                    self.add_method(&method.kind, &mut search);
                }
            }
        } else {
            for folder in &setup.implied_mirrors {
                search.folders.push(self.index_at(folder));
            }
            search.may_ask_registry = self.options.online;
        }

        search
    }

    /// Adds a method of the `provider_installation` block. Those that connect need `--online`.
    fn add_method(&self, method: &MethodKind, search: &mut SearchPath) {
        match method {
            MethodKind::FilesystemMirror(path) => {
                search.folders.push(self.index_at(Path::new(path)))
            }
            MethodKind::NetworkMirror(url) => {
                if self.options.online
                    && let Ok(url) = parse_mirror_url(url)
                {
                    search.network_mirrors.push(self.network_mirror(&url));
                }
            }
            MethodKind::Direct => search.may_ask_registry = self.options.online,
        }
    }

    pub(super) fn index_at(&self, path: &Path) -> Arc<MirrorIndex> {
        self.index(&FilePath::new(path.to_owned(), slashed(path)))
    }

    fn network_mirror(&self, url: &Url) -> Arc<NetworkMirror> {
        self.network_mirrors.get(url.clone(), || {
            Arc::new(NetworkMirror::new(url.clone(), Arc::clone(&self.fetcher)))
        })
    }
}
