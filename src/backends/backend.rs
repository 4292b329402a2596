//! What a kind of remote backend must provide.
//!
//! Only listing and the methods of a store may use the network. Working out where a state lies is
//! also done for runs that stay offline, in order to print the commands that upload a download.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::store::Store;
use super::url::RemoteUrl;
use crate::config::backend::BackendConfig;
use crate::model::Failure;
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;
use crate::value::shell::Shell;

/// One kind of remote backend, such as S3. It lives for the whole run and keeps its own clients.
pub trait Backend: Send + Sync {
    /// The arguments that decide which state is reached, and under which locks. If the block and
    /// the last `init` disagree about one of them, the state is not read.
    fn deciding_arguments(&self) -> &'static [&'static str];

    /// The state of one of a root's workspaces. The error says why its place is not known.
    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String>;

    /// The names of a root's workspaces other than `default`.
    fn other_workspaces(&self, root: ConfiguredBackend) -> Result<Vec<String>, Failure>;

    /// The state at a URL. The backend of `--config-dir` may supply locks and credentials.
    fn state_at(
        &self,
        url: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Arc<dyn RemoteStore>>;

    /// Every object below a URL that is a prefix, whether or not it is a state.
    fn list(
        &self,
        prefix: &RemoteUrl,
        config_dir: Option<ConfiguredBackend>,
    ) -> Result<Vec<ListedObject>, Failure>;
}

/// A state in a remote backend.
pub trait RemoteStore: Store {
    /// Its name in reports. Two stores with equal paths are the same state.
    fn path(&self) -> FilePath;

    /// The first few kilobytes, by which a large object can be ruled out without fetching it.
    fn first_bytes(&self) -> Result<Vec<u8>>;

    /// How a person puts a repaired copy of this state back in its place.
    fn upload(&self, file: &RepairedFile) -> Upload;
}

/// The backend of one root.
#[derive(Clone, Copy)]
pub struct ConfiguredBackend<'a> {
    pub config: &'a BackendConfig,
    /// The root's folder, from which relative paths in the arguments count.
    pub dir: &'a FilePath,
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
    pub script: String,
    pub notes: Vec<String>,
}
