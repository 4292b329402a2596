//! Installs each version of a provider once for all roots.
//!
//! The binary does the installing, in a small root of ours, so the user's CLI configuration, mirrors
//! and tokens apply, and signatures are checked. Only one `init` works on a provider at a time.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use semver::Version;
use serde_json::json;

use super::causes::{self, Stop};
use super::options::VerifyOptions;
use super::runner::Runner;
use super::scratch::{self, Scratch};
use crate::config::names::{DATA_DIR, LOCK_FILE};
use crate::lockfile::{self, LockEntry, LockFile};
use crate::model::verification::{Obstacle, Stage};
use crate::value::addr::Provider;
use crate::value::constraint::Constraint;
use crate::value::hash::PackageHash;
use crate::value::memo::{Memo, locked};
use crate::value::path::FilePath;
use crate::value::release::Release;
use crate::value::source::Source;

pub const INIT: [&str; 3] = ["init", "-no-color", "-input=false"];

/// Which version of a provider a root would get.
#[derive(Clone, PartialEq)]
pub enum Choice {
    Locked(Version),
    Newest(Constraint),
}

pub struct Installed {
    pub provider: Provider,
    version: Version,
    /// The folder for `init -plugin-dir`. It has this package and no other.
    pub plugin_dir: PathBuf,
    /// Those that `init` recorded: the package's own, and from a registry the signed ones of all zips.
    hashes: BTreeSet<PackageHash>,
}

#[derive(Clone)]
pub enum NotInstalled {
    /// Any root would meet this.
    Obstacle(Obstacle),
    /// The root's own `init` has to say what is wrong.
    Refused,
}

pub struct ProviderStore<'a> {
    options: &'a VerifyOptions,
    shelves: Memo<Provider, Arc<Mutex<Shelf>>>,
}

/// All that is known of one provider.
#[derive(Default)]
struct Shelf {
    /// A plugin cache, so that two constraints which lead to one version download it once.
    cache: Option<PathBuf>,
    by_constraint: HashMap<String, Result<Arc<Installed>, NotInstalled>>,
    by_version: HashMap<Version, Arc<Installed>>,
}

impl<'a> ProviderStore<'a> {
    pub fn new(options: &'a VerifyOptions) -> Self {
        Self {
            options,
            shelves: Memo::default(),
        }
    }

    pub fn get(
        &self,
        scratch: &Scratch,
        provider: &Provider,
        choice: &Choice,
    ) -> Result<Arc<Installed>, NotInstalled> {
        let shelf = self.shelves.get(provider.clone(), Arc::default);
        let mut shelf = locked(&shelf);

        let constraint = match choice {
            Choice::Locked(version) => match shelf.by_version.get(version) {
                Some(installed) => return Ok(Arc::clone(installed)),
                None => version.to_string(),
            },
            Choice::Newest(constraint) => constraint.to_string(),
        };
        if let Some(known) = shelf.by_constraint.get(&constraint) {
            return known.clone();
        }

        let result = match self.install(scratch, &mut shelf, provider, &constraint) {
            Ok(installed) => {
                let first = shelf.by_version.entry(installed.version.clone());
                Ok(Arc::clone(first.or_insert(Arc::new(installed))))
            }
            Err(stop) => Err(stop.into()),
        };
        shelf.by_constraint.insert(constraint, result.clone());
        result
    }

    fn install(
        &self,
        scratch: &Scratch,
        shelf: &mut Shelf,
        provider: &Provider,
        constraint: &str,
    ) -> Result<Installed, Stop> {
        let root_dir = scratch.folder()?;
        let configuration = requiring(provider, constraint);
        scratch::write(&root_dir.join("main.tf.json"), configuration.as_bytes())?;

        // After a failure the cache may hold half a package, so it is put back only on success.
        let cache = shelf.cache.take().map_or_else(|| scratch.folder(), Ok)?;
        let mut runner = self.runner(scratch, root_dir.clone())?;
        runner.set("TF_PLUGIN_CACHE_DIR", &cache);
        runner.set("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "true");

        plain_init(&mut runner)?;
        shelf.cache = Some(cache);

        let plugin_dir = plugin_dir(&root_dir, &self.options.binary.release);
        // With `dev_overrides`, `init` may pass and install nothing.
        let version = version_in(&plugin_dir, provider).ok_or(Stop::Errors(Stage::Init, vec![]))?;
        let lock = read_lock(&root_dir);
        let entries = lock.into_iter().flat_map(|lock| lock.entries);

        Ok(Installed {
            provider: provider.clone(),
            version,
            plugin_dir,
            hashes: entries.flat_map(|entry| entry.hashes).collect(),
        })
    }

    fn runner(&self, scratch: &Scratch, working_dir: PathBuf) -> std::io::Result<Runner> {
        let options = self.options;
        Runner::new(
            &options.binary.path,
            scratch,
            working_dir,
            options.time_limit,
        )
    }
}

impl Installed {
    /// Whether `init` would certainly take this package for a lock entry. It would check the zip from a
    /// registry against the entry's `zh:` hashes, and that zip is among the signed ones.
    pub fn matches(&self, entry: &LockEntry) -> bool {
        let (of_contents, of_zips): (BTreeSet<_>, BTreeSet<_>) =
            self.hashes.iter().cloned().partition(PackageHash::is_h1);

        entry.hashes.is_empty()
            || [of_contents, of_zips]
                .iter()
                .any(|own| !own.is_empty() && own.is_subset(&entry.hashes))
    }
}

impl From<Stop> for NotInstalled {
    fn from(stop: Stop) -> Self {
        let obstacle = match stop {
            Stop::Obstacle(obstacle) => Some(obstacle),
            Stop::Errors(_, errors) => errors.iter().find_map(causes::common_obstacle),
        };
        obstacle.map_or(Self::Refused, Self::Obstacle)
    }
}

/// Runs an `init` that installs from wherever the CLI configuration says.
pub fn plain_init(runner: &mut Runner) -> Result<(), Stop> {
    let output = runner.run(&INIT)?;
    if !output.status.success() {
        return Err(Stop::of(Stage::Init, &output));
    }
    Ok(())
}

/// Where `init` puts the providers of the root in `dir`.
pub fn plugin_dir(dir: &Path, binary: &Release) -> PathBuf {
    dir.join(DATA_DIR).join(if binary.is_0_13() {
        "plugins"
    } else {
        "providers"
    })
}

/// A root that needs one provider.
fn requiring(provider: &Provider, constraint: &str) -> String {
    let mut requirement = json!({ "source": provider.to_string() });
    if !constraint.is_empty() {
        requirement["version"] = constraint.into();
    }
    json!({ "terraform": { "required_providers": { provider.name(): requirement } } }).to_string()
}

fn version_in(plugin_dir: &Path, provider: &Provider) -> Option<Version> {
    let entries = fs::read_dir(plugin_dir.join(provider.to_string())).ok()?;
    let mut names = entries.flatten().map(|entry| entry.file_name());
    names.find_map(|name| name.to_str()?.parse().ok())
}

/// The lock file that `init` has left in a folder.
pub fn read_lock(dir: &Path) -> Option<LockFile> {
    let path = dir.join(LOCK_FILE);
    let bytes = fs::read(&path).ok()?;
    let source = Source::new(FilePath::new(path, LOCK_FILE.to_owned()), bytes);
    Some(lockfile::parse(source))
}
