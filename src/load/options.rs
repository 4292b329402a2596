//! What to load, as the command line and the environment gave it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::changes::{Base, Changes};
use super::environment_patterns::EnvironmentPattern;
use super::var_file::VarFile;
use crate::backends::{BackendOptions, Origin, RemoteUrl};
use crate::io::naming::Naming;
use crate::model::Failure;
use crate::modules::FetchOptions;
use crate::providers::LookupOptions;
use crate::value::path::{FilePath, Storage, relative, slashed};

/// That of `.tfbackend`.
const LONGEST_ENDING: usize = 9;

pub struct LoadOptions {
    pub inputs: Vec<Input>,
    /// The inputs that do not exist or are not understood.
    pub failures: Vec<Failure>,
    pub naming: Naming,
    /// The root that a loose state or lock file belongs to.
    pub config_dir: Option<FilePath>,
    pub backend_config: Vec<BackendFlag>,
    /// From `--environments`, or else from the settings file.
    pub environments: Vec<EnvironmentPattern>,
    /// If this is set, only what these changes can affect is taken from the input folders.
    pub changes: Option<Changes>,
    /// Set by `--changed-since`, also where a change bears on every root.
    pub base: Option<Base>,
    pub var_files: Vec<VarFile>,
    /// How many remote states may be worked on at once.
    pub parallelism: usize,
    /// `TF_DATA_DIR`, which takes the place of `.terraform`.
    pub data_dir: Option<PathBuf>,
    /// `--backup-dir`. It need not exist.
    pub backup_dir: Option<FilePath>,
    pub lookups: LookupOptions,
    pub fetching: FetchOptions,
    pub backends: BackendOptions,
}

#[derive(Clone)]
pub enum Input {
    Folder(FilePath),
    /// A state or a lock file, of any name.
    File(FilePath),
    Stdin(Arc<Vec<u8>>),
    Remote(RemoteUrl),
}

/// One `--backend-config`.
pub enum BackendFlag {
    Argument { name: String, value: String },
    File(PathBuf),
}

impl BackendFlag {
    /// The first `{word}` in a value that is not one of ours.
    pub fn unknown_placeholder(value: &str) -> Option<&str> {
        let mut words = value
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0));
        words.find(|word| !["path", "name", "parent"].contains(word))
    }

    /// Puts a root's folder in the place of the placeholders. Its path counts from the working folder.
    pub fn expand(text: &str, dir: &Path, working_dir: &Path) -> String {
        let name_of = |folder: Option<&Path>| {
            folder
                .and_then(Path::file_name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let path = slashed(&relative(dir, working_dir));

        // The root in the working folder itself has no path, and so no slash after it.
        let with_slash = if dir == working_dir {
            String::new()
        } else {
            format!("{path}/")
        };
        text.replace("{path}/", &with_slash)
            .replace("{path}", &path)
            .replace("{name}", &name_of(Some(dir)))
            .replace("{parent}", &name_of(dir.parent()))
    }
    /// How a report names the file of a flag. What does not look like one may be a mistyped credential.
    pub fn shown_file(path: &Path) -> String {
        let is_plain = |text: &OsStr| {
            let text = text.to_string_lossy();
            text.chars()
                .all(|c| c.is_alphanumeric() || "._-{}".contains(c))
        };
        let has_ending = path
            .extension()
            .is_some_and(|ending| ending.len() <= LONGEST_ENDING);

        if path.exists() || (has_ending && path.iter().all(|part| part == "/" || is_plain(part))) {
            path.display().to_string()
        } else {
            "FILE".to_owned()
        }
    }
}

impl Input {
    /// Its path, if it is a file or folder.
    pub fn on_disk(&self) -> Option<&FilePath> {
        match self {
            Self::Folder(path) | Self::File(path) => Some(path),
            Self::Stdin(_) | Self::Remote(_) => None,
        }
    }

    pub fn folder(&self) -> Option<&FilePath> {
        match self {
            Self::Folder(path) => Some(path),
            Self::File(_) | Self::Stdin(_) | Self::Remote(_) => None,
        }
    }
}

impl LoadOptions {
    /// Where the bytes of a path on this machine come from.
    pub fn origin(&self, path: &FilePath) -> Origin {
        // Stdin is always the only input.
        match (path.storage(), self.inputs.as_slice()) {
            (Storage::Stdin, [Input::Stdin(bytes)]) => Origin::Stdin(Arc::clone(bytes)),
            _ => Origin::File(path.clone()),
        }
    }
}
