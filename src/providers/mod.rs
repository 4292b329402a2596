//! Gathers evidence about provider packages from folders, network mirrors, registries and the hash
//! cache. Every question is asked once in a run, and no connection is opened unless the user asked.

mod cache;
mod cli_config;
mod folder;
mod http;
mod mirror;
mod origin;
mod package;
mod setup;
mod signature;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use semver::Version;
use url::Url;

use self::cache::Cache;
pub use self::folder::MirrorIndex;
use self::http::Http;
pub use self::http::shown;
use self::setup::Setup;
use crate::model::evidence::{Hashes, LookupError, Package, Releases, SourceHashes, SourceKind};
use crate::providers::cli_config::Place;
use crate::value::addr::Provider;
use crate::value::constraint::Constraint;
use crate::value::memo::{Memo, locked};
use crate::value::path::{FilePath, slashed};
use crate::value::platform::Platform;
use crate::value::release::Tool;

type Answer<T> = Result<T, LookupError>;

#[derive(Clone)]
pub enum Mirror {
    Folder(FilePath),
    Network(Url),
}

impl Mirror {
    /// Hashes that came over plain HTTP prove nothing, so that is for loopback only.
    pub fn network(text: &str) -> Result<Self, String> {
        let url = Url::parse(&format!("{}/", text.trim_end_matches('/')))
            .map_err(|why| format!("a mirror's URL is invalid: {why}"))?;
        let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback) {
            return Err(format!(
                "the mirror {} must be reached over https",
                http::shown(&url)
            ));
        }
        Ok(Self::Network(url))
    }
}

#[derive(Clone)]
pub struct LookupOptions {
    pub mirrors: Vec<Mirror>,
    pub online: bool,
    pub cache_dir: Option<PathBuf>,
}

/// The folders of one root in which packages may lie.
#[derive(Clone)]
pub struct RootFolders {
    pub tool: Tool,
    pub vendored: Option<FilePath>,
    pub installed: Option<FilePath>,
}

#[derive(Clone, Copy)]
pub struct HashQuery<'a> {
    pub provider: &'a Provider,
    pub version: &'a Version,
    pub recorded: &'a Hashes,
    pub platforms: &'a [Platform],
}

pub struct ProviderLookup {
    options: LookupOptions,
    http: Http,
    cache: Cache,
    setups: Memo<Tool, Arc<Setup>>,
    indexes: Memo<FilePath, Arc<MirrorIndex>>,
    local_packages: Memo<PathBuf, Result<Package, LookupError>>,
    registries: origin::Answers,
    mirrors: mirror::Answers,
    unanswered: Mutex<BTreeSet<String>>,
}

/// Where a provider may come from.
#[derive(Default)]
struct Places {
    folders: Vec<Arc<MirrorIndex>>,
    networks: Vec<Url>,
    /// Whether the origin registry may be asked.
    direct: bool,
}

impl ProviderLookup {
    pub fn new(options: LookupOptions) -> Self {
        Self {
            http: Http::default(),
            cache: Cache::new(options.cache_dir.as_deref()),
            options,
            setups: Memo::default(),
            indexes: Memo::default(),
            local_packages: Memo::default(),
            registries: origin::Answers::default(),
            mirrors: mirror::Answers::default(),
            unanswered: Mutex::default(),
        }
    }

    /// The look-ups that failed and the cache entries that were damaged.
    pub fn notices(&self) -> Vec<String> {
        locked(&self.unanswered)
            .iter()
            .cloned()
            .chain(self.cache.notices())
            .collect()
    }

    /// Keeps a failed look-up for the report, since no finding may come to mention it.
    fn note(&self, trouble: LookupError) -> LookupError {
        if let LookupError::Unknown(why) = &trouble {
            locked(&self.unanswered).insert(why.clone());
        }
        trouble
    }

    pub fn may_connect(&self) -> bool {
        self.options.online
            || self
                .options
                .mirrors
                .iter()
                .any(|mirror| matches!(mirror, Mirror::Network(_)))
    }

    fn setup(&self, tool: Tool) -> Arc<Setup> {
        self.setups.get(tool, || Arc::new(Setup::load(tool)))
    }

    pub fn index(&self, folder: &FilePath) -> Arc<MirrorIndex> {
        self.indexes
            .get(folder.clone(), || Arc::new(MirrorIndex::read(folder)))
    }

    fn index_at(&self, path: &Path) -> Arc<MirrorIndex> {
        self.index(&FilePath::new(path.to_owned(), slashed(path)))
    }

    fn places(&self, provider: &Provider, around: &RootFolders) -> Places {
        let setup = self.setup(around.tool);
        let mut places = Places::default();
        let add = |places: &mut Places, mirror: &Mirror| match mirror {
            Mirror::Folder(folder) => places.folders.push(self.index(folder)),
            Mirror::Network(url) => places.networks.push(url.clone()),
        };
        self.options
            .mirrors
            .iter()
            .for_each(|mirror| add(&mut places, mirror));
        places
            .folders
            .extend(around.vendored.iter().map(|folder| self.index(folder)));
        let Some(methods) = &setup.config.installation else {
            places.folders.extend(
                setup
                    .implied_mirrors
                    .iter()
                    .map(|folder| self.index_at(folder)),
            );
            return Places {
                direct: self.options.online,
                ..places
            };
        };
        for method in methods
            .iter()
            .filter(|method| method.serves(provider, around.tool))
        {
            match &method.place {
                Place::Folder(path) => places.folders.push(self.index_at(Path::new(path))),
                Place::Network(url) if self.options.online => Mirror::network(url)
                    .iter()
                    .for_each(|mirror| add(&mut places, mirror)),
                Place::Network(_) => {}
                Place::Direct => places.direct = self.options.online,
            }
        }
        places
    }

    /// The platforms for which a filesystem mirror holds some version of `provider`.
    pub fn mirrored(&self, provider: &Provider, around: &RootFolders) -> BTreeSet<Platform> {
        let places = self.places(provider, around);
        places
            .folders
            .iter()
            .flat_map(|index| index.of(provider))
            .map(|package| package.platform.clone())
            .collect()
    }

    /// The version that `init` would choose: the highest that any source has and `allowed` allows.
    pub fn newest_version(
        &self,
        provider: &Provider,
        allowed: &Constraint,
        around: &RootFolders,
    ) -> Option<Version> {
        let (places, setup) = (self.places(provider, around), self.setup(around.tool));
        let mut versions: Vec<Version> = places
            .folders
            .iter()
            .flat_map(|index| index.of(provider))
            .map(|p| p.version.clone())
            .collect();
        for url in &places.networks {
            versions.extend(self.mirror_versions(url, provider, &setup).ok()?);
        }
        // A provider that is in an implied mirror is never looked up in the registry.
        let shadowed = setup.config.installation.is_none() && !versions.is_empty();
        if !shadowed && (places.direct || versions.is_empty()) {
            versions.extend(
                self.releases(provider, &setup, places.direct)
                    .ok()?
                    .keys()
                    .cloned(),
            );
        }
        versions
            .into_iter()
            .filter(|version| allowed.allows(version))
            .max()
    }

    /// Asks each source in turn, cheapest first, for what the earlier ones left open.
    pub fn hashes(&self, question: &HashQuery, around: &RootFolders) -> Vec<SourceHashes> {
        let (places, setup) = (
            self.places(question.provider, around),
            self.setup(around.tool),
        );
        let folders = places
            .folders
            .iter()
            .map(|index| self.ask_folder(index, SourceKind::Mirror, question, question.platforms));
        let mut sources: Vec<SourceHashes> = folders.collect();
        let open = |sources: &[SourceHashes]| -> Vec<Platform> {
            let is_open = |platform: &&Platform| {
                !sources
                    .iter()
                    .any(|source| source.confirms(platform, question.recorded))
            };
            question.platforms.iter().filter(is_open).cloned().collect()
        };
        for url in &places.networks {
            sources.push(self.ask_mirror(url, question, &open(&sources), &setup));
        }
        // A mirror that this run was not pointed at may hold other builds, so it counts only if the lock file is its own.
        if places.networks.is_empty() && !places.direct {
            let is_own = |mirror: &SourceHashes| {
                !question.recorded.is_empty() && mirror.accounts_for(question.recorded)
            };
            sources.extend(self.cached_mirrors(question).into_iter().filter(is_own));
        }
        let vendored = around
            .vendored
            .as_ref()
            .filter(|_| setup.config.installation.is_none())
            .map(|folder| self.index(folder));
        sources.push(
            match vendored.filter(|index| index.of(question.provider).next().is_some()) {
                Some(index) => sole_source(&index, question),
                None => {
                    self.ask_registry(question, &open(&sources), &sources, &setup, places.direct)
                }
            },
        );
        let installed = around.installed.iter().map(|folder| self.index(folder));
        for index in installed.chain(
            setup
                .plugin_cache
                .iter()
                .map(|folder| self.index_at(folder)),
        ) {
            let mut unsettled = open(&sources);
            unsettled.retain(|platform| {
                sources
                    .iter()
                    .all(|source| !source.packages.contains_key(platform))
            });
            if !unsettled.is_empty() && !question.recorded.is_empty() {
                sources.push(self.ask_folder(&index, SourceKind::LocalCache, question, &unsettled));
            }
        }
        sources
    }

    fn ask_folder(
        &self,
        index: &MirrorIndex,
        role: SourceKind,
        question: &HashQuery,
        platforms: &[Platform],
    ) -> SourceHashes {
        // An unpacked package wins over a zip beside it.
        let mut stock: Vec<_> = index
            .of(question.provider)
            .filter(|package| package.version == *question.version)
            .collect();
        stock.sort_by_key(|package| !package.packed);
        let stock: BTreeMap<_, _> = stock
            .into_iter()
            .map(|package| (package.platform.clone(), package))
            .collect();
        let mut testimony = SourceHashes {
            name: index.folder.to_string(),
            role,
            ..SourceHashes::default()
        };
        let platforms: Vec<Platform> = platforms
            .iter()
            .filter(|platform| stock.contains_key(platform))
            .cloned()
            .collect();
        collect(
            &mut testimony,
            question.recorded,
            &platforms,
            stock.keys(),
            |platform| {
                let package = stock[platform];
                let real = dunce::canonicalize(package.path.real())
                    .unwrap_or_else(|_| package.path.real().to_owned());
                let hash = || {
                    package::hash_path(&real, package.packed)
                        .map_err(|why| LookupError::Unknown(format!("{}: {why:#}", package.path)))
                };
                self.local_packages
                    .get(real.clone(), hash)
                    .map(Some)
                    .map_err(|trouble| self.note(trouble))
            },
        );
        testimony
    }
}

/// Terraform never asks the registry for a provider that the root vendors, so what is not there does not exist.
fn sole_source(index: &MirrorIndex, question: &HashQuery) -> SourceHashes {
    let mut releases = Releases::new();
    for package in index.of(question.provider) {
        releases
            .entry(package.version.clone())
            .or_default()
            .insert(package.platform.clone());
    }
    let platforms = releases.get(question.version).cloned().unwrap_or_default();
    let name = format!("{}, which hides the registry", index.folder);
    SourceHashes {
        name,
        published: Some((platforms, Arc::new(releases))),
        ..SourceHashes::default()
    }
}

/// Fetches the `wanted` packages, and then as many `others` as it takes to find a recorded hash:
/// a lock file made on one platform is no reason to distrust the package for another.
fn collect<'a>(
    testimony: &mut SourceHashes,
    recorded: &Hashes,
    wanted: &'a [Platform],
    others: impl IntoIterator<Item = &'a Platform>,
    fetch: impl Fn(&Platform) -> Result<Option<Package>, LookupError>,
) {
    let others = others
        .into_iter()
        .filter(|platform| !wanted.contains(platform));
    for platform in wanted.iter().chain(others) {
        let is_wanted = wanted.contains(platform);
        // With no zh to check a new folder against, every recorded h1 has to be placed.
        let is_unchecked =
            |package: &Package| package.zh.is_none() && !recorded.contains(&package.h1);
        let is_open =
            testimony.packages.values().any(is_unchecked) && testimony.leaves_h1_of(recorded);
        if !is_wanted && testimony.accounts_for(recorded) && !is_open {
            break;
        }
        match fetch(platform) {
            Ok(Some(package)) => drop(testimony.packages.insert(platform.clone(), package)),
            Err(trouble) if is_wanted => {
                drop(testimony.troubles.insert(Some(platform.clone()), trouble))
            }
            Ok(None) | Err(_) => testimony.partial = true,
        }
    }
}
