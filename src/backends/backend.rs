//! What a kind of remote backend must provide.
//!
//! Working out where a state lies may not use the network, because that is also done
//! for runs that stay offline, in order to print the commands that upload a download.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use semver::Version;

use super::arguments::ArgumentReader;
use super::store::Store;
use super::url::RemoteUrl;
use super::versions::StoredVersion;
use crate::config::backend::BackendConfig;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::Failure;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::value::addr::HostedSource;
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::shell::Shell;

/// One kind of remote backend, such as S3. It lives for the whole run and keeps its own clients.
pub trait Backend: Send + Sync {
    /// The arguments that decide which state is reached, and under which locks. If the block and
    /// the last `init` disagree about one of them, the state is not read.
    fn deciding_arguments(&self) -> &'static [&'static str];

    /// Looks for a root's credentials, which may run a program or ask a metadata server.
    fn credentials(&self, _root: ConfiguredBackend) -> Credentials {
        Credentials::Found
    }

    /// The workspace that a root has whatever a listing says, if there is one.
    fn first_workspace(&self, _root: ConfiguredBackend) -> Option<String> {
        Some(DEFAULT_WORKSPACE.to_owned())
    }

    /// The state of one of a root's workspaces. The error says why its place is not known.
    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String>;

    /// The names of a root's workspaces other than the first.
    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Unlisted>;

    /// The state at a URL. The backend of `--config-dir` may supply locks and credentials. This and
    /// `list` are only called for a kind that has a scheme.
    fn state_at(
        &self,
        url: &RemoteUrl,
        _config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<dyn RemoteStore>> {
        bail!("{url} is no address of this backend")
    }

    /// Every object below a URL that is a prefix, whether or not it is a state.
    fn list(
        &self,
        prefix: &RemoteUrl,
        _config_dir: Option<ConfiguredBackend>,
    ) -> Result<Vec<ListedObject>> {
        bail!("{prefix} is no address of this backend")
    }

    /// An object in the bucket of a module's source.
    fn module_object(&self, source: &HostedSource, _key: &str) -> Result<Arc<dyn RemoteStore>> {
        bail!("{source} is no address of this backend")
    }

    /// The size of each object there whose key starts with `prefix`.
    fn module_sizes(&self, source: &HostedSource, _prefix: &str) -> Result<BTreeMap<String, u64>> {
        bail!("{source} is no address of this backend")
    }
}

pub enum Credentials {
    /// Some were found, or else their absence shows as the failure of a request.
    Found,
    /// There are none, and the server may need none. The text says how to give some.
    Anonymous(String),
    /// There are none, so there is no use in asking. The text says how to give some.
    Missing(String),
}

/// Why a root's workspaces are not known.
pub enum Unlisted {
    /// Nothing went wrong that should fail the run.
    Because(String),
    Failed(Failure),
}

/// A state in a remote backend.
pub trait RemoteStore: Store {
    /// Its name in reports. Two stores with equal paths are the same state.
    fn path(&self) -> FilePath;

    /// The first few kilobytes, by which a large object can be ruled out without fetching it.
    fn first_bytes(&self) -> Result<Vec<u8>>;

    /// Our own backups of it on this machine.
    fn backups(&self) -> Vec<StoredVersion>;

    /// Why it cannot be written under a lock, with the way out. None if it can, or if none is wanted.
    fn why_no_lock(&self) -> Option<String>;

    /// What a person should know before it is written, such as what would be lost. This may send
    /// requests, and says less if they fail.
    fn notes_for_plan(&self) -> Vec<String>;

    /// How a person puts a repaired copy of this state back in its place.
    fn upload(&self, file: &RepairedFile) -> Upload;
}

/// The backend of one root.
#[derive(Clone, Copy)]
pub struct ConfiguredBackend<'a> {
    pub config: &'a BackendConfig,
    /// The root's folder, from which relative paths in the arguments count.
    pub dir: &'a FilePath,
    /// The tool whose CLI configuration has the root's tokens.
    pub tool: Tool,
    /// Whether the root is pinned to, or is to move to, a release before 1.7, which chooses other AWS credentials.
    pub is_before_1_7: bool,
}

impl<'a> ConfiguredBackend<'a> {
    pub fn new(root: &'a Root, config: &'a BackendConfig) -> Self {
        const SINCE: Since = Since::each_from(Version::new(1, 7, 0), Version::new(1, 7, 0));
        Self {
            config,
            dir: &root.dir,
            tool: root.tool,
            is_before_1_7: root.pin_below(&SINCE).is_some()
                || !root.release.is_from(root.release.tool, 1, 7),
        }
    }

    pub fn of(root: &'a Root) -> Option<Self> {
        Some(Self::new(root, root.backend.as_ref()?))
    }

    pub fn arguments(self) -> ArgumentReader<'a> {
        ArgumentReader::Block(self.config)
    }

    /// Whether it is of this kind, and does not give another value to `argument`.
    pub fn may_have(self, kind: &str, argument: &str, value: &str) -> bool {
        self.config.kind == kind && self.config.text(argument).is_none_or(|own| own == value)
    }
}

pub struct ListedObject {
    pub store: Arc<dyn RemoteStore>,
    pub key: String,
    pub size: u64,
}

/// The options that every remote backend writes with.
#[derive(Clone)]
pub struct WriteOptions {
    /// Where originals are kept. It is None if the user has no data folder and named no other.
    pub backup_dir: Option<PathBuf>,
    /// False for `--lock=false`.
    pub lock: bool,
    /// The shell that printed commands are quoted for.
    pub shell: Shell,
}

/// A state that the user downloaded and `fix` repaired on disk.
pub struct RepairedFile<'a> {
    /// Its path, as a command's argument.
    pub path: &'a str,
    pub digest: StateDigest,
    /// The digests that the remote state may have if it is still the one that was downloaded.
    pub original_digests: &'a [StateDigest],
}

/// A script to paste, and what the user should know before pasting it.
pub struct Upload {
    /// None if the backend has no raw upload that is safe.
    pub script: Option<String>,
    pub notes: Vec<String>,
}
