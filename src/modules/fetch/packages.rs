//! Gives the package for an address, from the cache or, with `--online`, from its source.
//!
//! [`Packages::known`] never connects, so that trees can be built on the ordinary threads. The loader
//! gathers what they lack and has it fetched all at once. Each address is fetched once in a run.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use semver::Version;
use url::Url;

use super::bucket::{self, Buckets};
use super::download::{Download, download, download_directly};
use super::git::{self, Tags};
use super::git_command::{GitFailure, GitFolder};
use super::guard::{ModuleHosts, Writer, host_of};
use super::registry::{Direct, Location, ModuleRegistries};
use super::store::{Resolution, Store};
use super::versions::{self, Freshness, NewerVersions};
use crate::hosts::Setups;
use crate::io::http::{Http, resolve_url};
use crate::io::timeouts;
use crate::value::addr::{
    GitSource, HostedSource, Hosting, PackageAddress, PackageSource, RegistryModule, RemoteSource,
};
use crate::value::constraint::VersionChoice;
use crate::value::limits::{MODULE_FETCHES, REDIRECTS};
use crate::value::memo::{Memo, locked};
use crate::value::package::{self, Package};
use crate::value::release::Tool;

#[derive(Clone)]
pub struct FetchOptions {
    pub online: bool,
    pub hosts: ModuleHosts,
    pub cache_dir: Option<PathBuf>,
}

/// A package, as one address gives it.
pub struct Fetched {
    pub package: Arc<Package>,
    /// The folder that a registry named, from which a call's own subfolder counts.
    pub subfolder: String,
    /// None unless it came from a registry.
    pub version: Option<Version>,
}

pub struct Packages {
    options: FetchOptions,
    http: Arc<Http>,
    registries: ModuleRegistries,
    buckets: Arc<dyn Buckets>,
    store: Store,
    cached: Memo<PackageAddress, Option<Resolution>>,
    fetched: Memo<PackageAddress, Result<Resolution, String>>,
    tags: Memo<GitSource, Option<Tags>>,
    fetch_count: AtomicUsize,
    /// The git servers that stopped answering. Each is waited for only once.
    silent_hosts: Mutex<HashSet<String>>,
}

impl Packages {
    pub fn new(options: FetchOptions, setups: Arc<Setups>, buckets: Arc<dyn Buckets>) -> Self {
        let hosts = options.hosts.clone();
        let guard = Arc::new(move |from: &Url, to: &Url| hosts.check_step(from, to));
        let http = Arc::new(Http::new(timeouts::module_silence()).guarding_redirects(guard));

        Self {
            registries: ModuleRegistries::new(Arc::clone(&http), setups),
            http,
            buckets,
            store: Store::new(options.cache_dir.as_deref()),
            options,
            cached: Memo::default(),
            fetched: Memo::default(),
            tags: Memo::default(),
            fetch_count: AtomicUsize::new(0),
            silent_hosts: Mutex::default(),
        }
    }

    pub fn is_online(&self) -> bool {
        self.options.online
    }

    /// Describes the cache entries that were damaged, and the writes to it that failed.
    pub fn notices(&self) -> Vec<String> {
        self.store.notices()
    }

    /// The package, or the reason why it is refused or could not be fetched. None if it has yet to
    /// be fetched.
    pub fn known(
        &self,
        address: &PackageAddress,
        writer: Writer,
    ) -> Option<Result<Fetched, String>> {
        if let Err(refusal) = self.options.hosts.check_package(address, writer) {
            return Some(Err(refusal));
        }

        let resolution = match self.fetched.known(address) {
            Some(result) => result,
            None => Ok(self.cached(address)?),
        };
        Some(resolution.and_then(|resolution| self.open(address, resolution)))
    }

    /// Fetches an address for which [`Self::known`] gave nothing, so that it now has an answer.
    pub fn fetch(&self, address: &PackageAddress) {
        if self.options.online {
            let _ = self.resolve(address);
        }
    }

    /// The versions after the one that `address` names, if they can be told. `current` is the
    /// version that a registry gave for it.
    pub fn newer_versions(
        &self,
        address: &PackageAddress,
        current: Option<&Version>,
        freshness: Freshness,
    ) -> Option<NewerVersions> {
        let hosts = &self.options.hosts;
        hosts.check_package(address, Writer::ScannedCode).ok()?;
        let may_ask = freshness == Freshness::Fresh && self.options.online;

        match address {
            PackageAddress::Registry { module, tool, .. } => {
                let published = if may_ask {
                    self.published_versions(address, module, *tool).ok()?
                } else {
                    self.store.versions(address)?
                };
                Some(versions::in_registry(module, *tool, current?, &published))
            }
            PackageAddress::Git(source) if versions::may_name_a_version(source) => {
                let tags = if may_ask {
                    self.list_tags(address, source)?
                } else {
                    self.store.versions(address)?
                };
                versions::among_tags(source, &tags)
            }
            PackageAddress::Git(_) | PackageAddress::Hosted(_) => None,
        }
    }

    /// An online run takes from the cache only what is not expected to change.
    fn cached(&self, address: &PackageAddress) -> Option<Resolution> {
        self.cached.get(address.clone(), || {
            let resolution = self.store.resolution(address)?;
            (resolution.is_fixed || !self.options.online).then_some(resolution)
        })
    }

    fn open(&self, address: &PackageAddress, resolution: Resolution) -> Result<Fetched, String> {
        for host in &resolution.hosts {
            self.options.hosts.check_host(host)?;
        }

        let name = match (address, &resolution.version) {
            (PackageAddress::Registry { module, .. }, Some(version)) => {
                format!("{module}@{version}")
            }
            _ => address.to_string(),
        };
        let contents = self.store.package(&resolution.id);
        let package = Package {
            name,
            id: resolution.id,
            contents: contents.ok_or("the cache has lost it")?,
        };

        Ok(Fetched {
            package: Arc::new(package),
            subfolder: resolution.subfolder,
            version: resolution.version,
        })
    }

    fn resolve(&self, address: &PackageAddress) -> Result<Resolution, String> {
        if let Some(resolution) = self.cached(address) {
            return Ok(resolution);
        }

        self.fetched.get(address.clone(), || {
            let resolution = match address {
                PackageAddress::Git(source) => self.fetch_from_git(source)?,
                PackageAddress::Hosted(source) => self.fetch_hosted(source)?,
                PackageAddress::Registry {
                    module,
                    version,
                    tool,
                } => self.fetch_from_registry(address, module, version, *tool)?,
            };
            self.store.keep_resolution(address, &resolution);
            Ok(resolution)
        })
    }

    fn fetch_from_registry(
        &self,
        address: &PackageAddress,
        module: &RegistryModule,
        choice: &VersionChoice,
        tool: Tool,
    ) -> Result<Resolution, String> {
        self.check_fetch_count()?;
        let published = self.published_versions(address, module, tool)?;
        let Some(version) = choice.choose(&published) else {
            return Err(match choice.to_string().as_str() {
                "" => "the registry lists no release of it".to_owned(),
                wanted => format!("the registry lists no version that fits \"{wanted}\""),
            });
        };

        // Several ranges may lead to one version, which is then fetched under its own address.
        if let VersionChoice::Highest(_) = choice {
            let exact = versions::registry_address(module, version, tool);
            return Ok(Resolution {
                is_fixed: false,
                ..self.resolve(&exact)?
            });
        }

        let location = self
            .registries
            .location(module, version, tool)
            .map_err(|error| error.0)?;
        let resolution = match &location.direct {
            Some(direct) => self.fetch_directly(&location, direct)?,
            None => self.follow(location)?,
        };
        Ok(Resolution {
            version: Some(version.clone()),
            is_fixed: true,
            ..resolution
        })
    }

    fn published_versions(
        &self,
        address: &PackageAddress,
        module: &RegistryModule,
        tool: Tool,
    ) -> Result<Vec<Version>, String> {
        let versions = self.registries.versions(module, tool);
        let versions = versions.map_err(|error| error.0)?;
        self.store.keep_versions(address, &versions);
        Ok(versions)
    }

    fn fetch_hosted(&self, source: &HostedSource) -> Result<Resolution, String> {
        let mut resolution = if source.service == Hosting::Web {
            self.follow(Location {
                source: source.url.to_string(),
                given_at: source.url.clone(),
                direct: None,
            })?
        } else {
            self.count_fetch()?;
            Resolution::of(
                self.store
                    .keep_by_hash(bucket::fetch(&*self.buckets, source)?)?,
            )
        };
        resolution.is_fixed = source.is_fixed();
        Ok(resolution)
    }

    fn fetch_directly(&self, location: &Location, direct: &Direct) -> Result<Resolution, String> {
        let url = resolve_url(&location.given_at, &location.source).map_err(|error| error.0)?;
        self.options.hosts.check_step(&location.given_at, &url)?;
        self.count_fetch()?;

        let contents = download_directly(&self.http, &url, direct.token.as_deref())?;
        Ok(Resolution {
            hosts: Vec::from_iter(
                (url.origin() != location.given_at.origin()).then(|| host_of(&url)),
            ),
            ..Resolution::of(self.store.keep_by_hash(contents)?)
        })
    }

    /// Fetches what a location points to, through any pages that point on.
    fn follow(&self, mut location: Location) -> Result<Resolution, String> {
        let mut subfolder = String::new();
        let mut hosts = Vec::new();

        for _ in 0..REDIRECTS {
            let source = parse_location(&location)?;
            subfolder = package::join(&source.subfolder, &subfolder);

            let id = match source.package {
                PackageSource::Git(source) => {
                    hosts.push(host_of(&source.url));
                    self.id_of_pointed(&PackageAddress::Git(source))?
                }
                PackageSource::Hosted(source) if source.service != Hosting::Web => {
                    hosts.push(host_of(&source.url));
                    self.id_of_pointed(&PackageAddress::Hosted(source))?
                }
                PackageSource::Hosted(source) => {
                    let url = source.url.clone();
                    self.options.hosts.check_step(&location.given_at, &url)?;
                    if url.origin() != location.given_at.origin() {
                        hosts.push(host_of(&url));
                    }

                    self.count_fetch()?;
                    match download(&self.http, &source)? {
                        Download::Archive(contents) => self.store.keep_by_hash(contents)?,
                        Download::Pointer(source) => {
                            location = Location {
                                source,
                                given_at: url,
                                direct: None,
                            };
                            continue;
                        }
                    }
                }
                other => {
                    let kind = other.kind();
                    return Err(format!(
                        "its address points to {kind}, which is not fetched"
                    ));
                }
            };

            return Ok(Resolution {
                subfolder,
                hosts,
                ..Resolution::of(id)
            });
        }
        Err(format!("its address points on more than {REDIRECTS} times"))
    }

    fn id_of_pointed(&self, address: &PackageAddress) -> Result<String, String> {
        self.options
            .hosts
            .check_package(address, Writer::ThirdParty)?;
        Ok(self.resolve(address)?.id)
    }

    fn fetch_from_git(&self, source: &GitSource) -> Result<Resolution, String> {
        self.count_fetch()?;
        let revision = self
            .with_git(source, |folder| git::fetch(source, folder))
            .map_err(|failure| failure.to_string())?;
        if self.store.package(&revision.commit).is_none() {
            self.store
                .keep_package(&revision.commit, revision.contents()?);
        }

        Ok(Resolution {
            is_fixed: revision.is_fixed,
            ..Resolution::of(revision.commit)
        })
    }

    fn list_tags(&self, address: &PackageAddress, source: &GitSource) -> Option<Tags> {
        self.tags.get(source.at(None), || {
            let tags = self.with_git(source, |folder| git::tags(source, &folder));
            tags.ok()
                .inspect(|tags| self.store.keep_versions(address, tags))
        })
    }

    fn with_git<T>(
        &self,
        source: &GitSource,
        work: impl FnOnce(GitFolder) -> Result<T, GitFailure>,
    ) -> Result<T, GitFailure> {
        let host = host_of(&source.url);
        if locked(&self.silent_hosts).contains(&host) {
            return Err(GitFailure::Silent);
        }

        // Git cannot be asked where a redirect leads before it follows it.
        let follows_redirects = !self.options.hosts.is_limited();
        work(GitFolder::new(follows_redirects)?).inspect_err(|failure| {
            if *failure == GitFailure::Silent {
                locked(&self.silent_hosts).insert(host);
            }
        })
    }

    fn count_fetch(&self) -> Result<(), String> {
        self.check_fetch_count()?;
        self.fetch_count.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    fn check_fetch_count(&self) -> Result<(), String> {
        if self.fetch_count.load(Ordering::Relaxed) < MODULE_FETCHES {
            return Ok(());
        }
        Err(format!(
            "one run fetches at most {MODULE_FETCHES} modules; the next run goes on from here"
        ))
    }
}

fn parse_location(location: &Location) -> Result<RemoteSource, String> {
    let text = &location.source;
    let is_relative = ["/", "./", "../"]
        .iter()
        .any(|start| text.starts_with(start));

    let source = if is_relative {
        let url = location.given_at.join(text).ok();
        url.and_then(|url| RemoteSource::parse_direct(url.as_str()))
    } else {
        RemoteSource::parse_direct(text)
    };
    source.ok_or_else(|| "its address points to another that is not valid".to_owned())
}
