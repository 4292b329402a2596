//! Runs `init` in a copy, with the providers that all roots share wherever that gives the same result.
//!
//! Which providers a root needs is first taken from the model, and if that is not enough, from what
//! `init` says that it looks for. Whenever the shared packages will not do, a plain `init` runs with the
//! root's own lock file, so that every error which is reported is the binary's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use super::causes::Stop;
use super::providers::{
    Choice, INIT, Installed, NotInstalled, ProviderStore, plain_init, read_lock,
};
use super::runner::Runner;
use super::scratch::{self, Scratch};
use crate::config::names::{DATA_DIR, LOCK_FILE};
use crate::lockfile::change::NewEntry;
use crate::lockfile::{self, LockFile};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::verification::Stage;
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::words::join;

/// What `init` leaves in `.terraform` about providers.
const INSTALLED_PROVIDERS: [&str; 3] = ["providers", "plugins", "plugin_path"];
/// An `init` that fails on the configuration's providers may not yet name those of the state.
const MOST_ATTEMPTS: usize = 3;

type Choices = BTreeMap<Provider, Choice>;

/// Where the providers in a copy came from.
pub enum Providers {
    Shared(Vec<Arc<Installed>>),
    Own,
}

impl Providers {
    /// Whether all of them are known to be HashiCorp's, and so to be built with its library for plugins.
    pub fn are_hashicorps(&self) -> bool {
        match self {
            Self::Shared(packages) => packages.iter().all(|one| one.provider.is_hashicorps()),
            Self::Own => false,
        }
    }
}

pub struct Init<'a> {
    pub root: &'a Root,
    pub state: Option<&'a StateFile>,
    pub store: &'a ProviderStore<'a>,
    pub scratch: &'a Scratch,
    pub runner: &'a mut Runner,
}

impl Init<'_> {
    pub fn run(&mut self) -> Result<Providers, Stop> {
        let vendored = &self.root.vendored;
        let is_vendored = !vendored.packages.is_empty() && !vendored.is_passed_over;
        let has_invalid_lock = self.lock().is_some_and(|lock| !lock.is_valid());

        if !is_vendored
            && !has_invalid_lock
            && let Some(packages) = self.run_with_shared()?
        {
            return Ok(Providers::Shared(packages));
        }
        self.run_plain()
    }

    /// For the second and later states of a root whose first needed a plain `init`.
    pub fn run_plain_again(&mut self) -> Result<Providers, Stop> {
        self.put_lock(self.lock().map(|lock| lock.source.bytes()))?;
        plain_init(self.runner)?;
        Ok(Providers::Own)
    }

    fn run_plain(&mut self) -> Result<Providers, Stop> {
        self.forget_providers()?;
        self.run_plain_again()
    }

    /// None if only a plain `init` can tell.
    fn run_with_shared(&mut self) -> Result<Option<Vec<Arc<Installed>>>, Stop> {
        let mut choices = self.expected_choices();

        for _ in 0..MOST_ATTEMPTS {
            let (packages, missing) = self.packages_for(&choices);
            self.forget_providers()?;
            self.put_lock_without_hashes(self.lock())?;

            let output = self.runner.run(&self.arguments(&packages)?)?;
            if output.status.success() {
                // The packages were checked against the root's hashes, and need not be at each command.
                self.put_lock_without_hashes(read_lock(&self.runner.working_dir).as_ref())?;
                return Ok(Some(packages));
            }

            let printed = output.stdout()?;
            let sought: Choices = printed
                .lines()
                .filter_map(|line| self.sought(line))
                .collect();
            if sought.is_empty() && !printed.contains("- Finding ") {
                return Err(Stop::of(Stage::Init, &output));
            }

            let earlier = choices.clone();
            choices.extend(sought);
            if choices == earlier {
                return match missing {
                    Some(NotInstalled::Obstacle(obstacle)) => Err(obstacle.into()),
                    Some(NotInstalled::Refused) | None => Ok(None),
                };
            }
        }
        Ok(None)
    }

    /// 0.13 reads no lock file.
    fn lock(&self) -> Option<&LockFile> {
        let lock = self.root.lock.as_deref();
        lock.filter(|_| !self.root.release.is_0_13())
    }

    fn expected_choices(&self) -> Choices {
        let root = self.root;
        let in_state = root.providers_in(self.state);

        let mut choices = Choices::new();
        for provider in root.needs.keys().cloned().chain(in_state) {
            choices.entry(provider).or_insert_with_key(|provider| {
                match self.lock().and_then(|lock| lock.entry(provider)) {
                    Some(entry) => Choice::Locked(entry.version.clone()),
                    None => Choice::Newest(root.constraint(provider)),
                }
            });
        }
        choices
    }

    /// The provider that `init` looks for, if this line of its output names one.
    fn sought(&self, line: &str) -> Option<(Provider, Choice)> {
        if let Some(rest) = line.strip_prefix("- Reusing previous version of ") {
            let provider = self.provider(rest.split(' ').next()?)?;
            let version = self.root.lock_entry(&provider)?.version.clone();
            return Some((provider, Choice::Locked(version)));
        }

        let rest = line.strip_prefix("- Finding ")?.strip_suffix("...")?;
        let (address, constraint) = match rest.split_once(" versions matching ") {
            Some((address, quoted)) => {
                let written = quoted.trim_matches('"');
                (address, Constraint::parse(written, Dialect::Provider).ok()?)
            }
            None => (
                rest.strip_prefix("latest version of ")?,
                Constraint::all(Dialect::Provider, []),
            ),
        };
        Some((self.provider(address)?, Choice::Newest(constraint)))
    }

    fn provider(&self, address: &str) -> Option<Provider> {
        let source: ProviderSource = address.parse().ok()?;
        (!source.is_legacy()).then(|| source.resolve(self.root.release.tool))
    }

    /// The packages that the root would get, and why the first of the others is missing.
    fn packages_for(&self, choices: &Choices) -> (Vec<Arc<Installed>>, Option<NotInstalled>) {
        let mut packages = Vec::new();
        let mut missing = None;

        for (provider, choice) in choices {
            let entry = self.lock().and_then(|lock| lock.entry(provider));
            match self.store.get(self.scratch, provider, choice) {
                Ok(package) if entry.is_none_or(|entry| package.matches(entry)) => {
                    packages.push(package);
                }
                Ok(_) => missing = missing.or(Some(NotInstalled::Refused)),
                Err(why) => missing = missing.or(Some(why)),
            }
        }
        (packages, missing)
    }

    /// With at least one `-plugin-dir`, `init` looks for providers nowhere else.
    fn arguments(&self, packages: &[Arc<Installed>]) -> io::Result<Vec<OsString>> {
        let empty = self.runner.own_dir.join("no-plugins");
        scratch::create_folders(&empty)?;

        let mut arguments = Vec::from(INIT.map(OsString::from));
        let plugin_dirs = packages.iter().map(|package| &package.plugin_dir);
        for dir in plugin_dirs.chain([&empty]) {
            let mut option = OsString::from("-plugin-dir=");
            option.push(dir);
            arguments.push(option);
        }
        Ok(arguments)
    }

    fn forget_providers(&mut self) -> io::Result<()> {
        let data_dir = self.runner.working_dir.join(DATA_DIR);
        for name in INSTALLED_PROVIDERS {
            scratch::remove(&data_dir.join(name))?;
        }
        self.runner.empty_plugin_cache()
    }

    /// An unpacked package could not be checked against an entry that has only the hashes of zips.
    fn put_lock_without_hashes(&self, lock: Option<&LockFile>) -> io::Result<()> {
        let entries = lock.iter().flat_map(|lock| &lock.entries);
        let blocks = entries.map(|entry| {
            let entry = NewEntry {
                provider: entry.provider.clone(),
                version: entry.version.clone(),
                constraints: String::new(),
                hashes: [].into(),
            };
            lockfile::block(&entry, "\n") + "\n"
        });

        let text = join(blocks, "\n");
        self.put_lock(lock.map(|_| text.as_bytes()))
    }

    fn put_lock(&self, bytes: Option<&[u8]>) -> io::Result<()> {
        let path = self.runner.working_dir.join(LOCK_FILE);
        match bytes {
            Some(bytes) => scratch::write(&path, bytes),
            None => scratch::remove(&path),
        }
    }
}
