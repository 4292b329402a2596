//! Runs the binary in one folder, with a time limit and an environment that cannot lead it elsewhere.
//!
//! The user's other variables stay, since providers and registries take their credentials from them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::scratch::{self, Scratch};
use crate::io::git::REPOSITORY_VARIABLES;
use crate::io::process::run_watched;
use crate::io::system;
use crate::model::verification::Obstacle;
use crate::value::limits::{STATE_BYTES, TEXT_BYTES};
use crate::value::source::decode;

/// How the variables start that could add options, choose a backend or a workspace, or have something
/// written outside the copy.
const REMOVED_PREFIXES: [&str; 11] = [
    "PLUGIN_UNIX_SOCKET_",
    "TF_DISABLE_PLUGIN_TLS",
    "TF_CLI_ARGS",
    "TF_DATA_DIR",
    "TF_WORKSPACE",
    "TF_CLOUD_",
    "TF_LOG",
    "TF_TEMP_LOG_PATH",
    "TF_ACC_LOG_PATH",
    "TF_REATTACH_PROVIDERS",
    "TF_PLUGIN_CACHE_",
];

/// The variables that name the CLI configuration, whose path may be relative.
const CLI_CONFIG_VARIABLES: [&str; 2] = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"];

const FIXED_VARIABLES: [(&str, &str); 4] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TF_IN_AUTOMATION", "1"),
    ("TF_INPUT", "0"),
];

pub struct Runner {
    program: PathBuf,
    pub working_dir: PathBuf,
    /// A folder for its outputs and its plugin cache.
    pub own_dir: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    /// Whether our folder can be its `TMPDIR`, in which providers make their sockets.
    has_room_for_sockets: bool,
    time_limit: Duration,
    /// Only its own commands count, and not the wait for a provider that another root installs.
    time_used: Duration,
}

/// How a command ended. What it printed can be read until the runner's next command.
pub struct Output {
    pub status: ExitStatus,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Runner {
    pub fn new(
        program: &Path,
        scratch: &Scratch,
        working_dir: PathBuf,
        time_limit: Duration,
    ) -> io::Result<Self> {
        let mut runner = Self {
            program: program.to_owned(),
            working_dir,
            own_dir: scratch.folder()?,
            variables: BTreeMap::new(),
            has_room_for_sockets: scratch.top.has_room_for_sockets(),
            time_limit,
            time_used: Duration::ZERO,
        };

        if runner.has_room_for_sockets {
            for name in ["TMPDIR", "TMP", "TEMP"] {
                runner.set(name, scratch.path());
            }
        }
        for name in CLI_CONFIG_VARIABLES {
            if let Some(path) = env::var_os(name).and_then(|path| path::absolute(path).ok()) {
                runner.set(name, path);
            }
        }
        runner.empty_plugin_cache()?;
        Ok(runner)
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables
            .insert(name.as_ref().into(), value.as_ref().into());
    }

    /// Gives it an empty cache of its own. Only naming one keeps `init` from the cache in the user's
    /// CLI configuration, which is not safe for two at once and would get links into our folder.
    pub fn empty_plugin_cache(&mut self) -> io::Result<()> {
        let cache = self.own_dir.join("cache");
        scratch::remove(&cache)?;
        scratch::create_folders(&cache)?;

        self.set("TF_PLUGIN_CACHE_DIR", cache);
        Ok(())
    }

    /// Making keys for each start of a provider is half the work of `validate`. They protect nothing
    /// where the connection is a socket in our private folder, as it is for every provider in Go.
    pub fn use_plugin_tls(&mut self, is_needed: bool) {
        let is_needed =
            is_needed || !system::PLUGINS_USE_SOCKET_FILES || !self.has_room_for_sockets;
        self.set("TF_DISABLE_PLUGIN_TLS", if is_needed { "" } else { "1" });
    }

    pub fn run(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<Output, Obstacle> {
        let (stdout, stderr) = (self.own_dir.join("stdout"), self.own_dir.join("stderr"));
        let mut command = self.command();
        command
            .args(arguments)
            .stdout(scratch::create_file(&stdout)?)
            .stderr(scratch::create_file(&stderr)?);

        let name = arguments[0].as_ref().to_string_lossy();
        let start = Instant::now();
        let status = run_watched(&mut command, || {
            self.check_time(&name, start.elapsed())?;
            check_size(&name, [&stdout, &stderr])
        });
        self.time_used += start.elapsed();

        Ok(Output {
            status: status?,
            stdout,
            stderr,
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for (name, _) in env::vars_os().filter(|(name, _)| is_removed(name)) {
            command.env_remove(name);
        }

        command
            .envs(FIXED_VARIABLES)
            .envs(&self.variables)
            .env("PWD", &self.working_dir)
            .current_dir(&self.working_dir)
            .stdin(Stdio::null());
        command
    }

    fn check_time(&self, name: &str, running_for: Duration) -> Result<(), Obstacle> {
        if self.time_used + running_for <= self.time_limit {
            return Ok(());
        }

        let limit = self.time_limit;
        Err(Obstacle::new(
            format!("`{name}` was stopped at the time limit of {limit:?}"),
            "if it only needs longer, raise --verify-timeout",
        ))
    }
}

fn is_removed(name: &OsStr) -> bool {
    // Windows ignores the case of a variable's name.
    let name = name.to_string_lossy().to_uppercase();
    REPOSITORY_VARIABLES.contains(&name.as_str())
        || REMOVED_PREFIXES.iter().any(|start| name.starts_with(start))
}

fn check_size(name: &str, outputs: [&Path; 2]) -> Result<(), Obstacle> {
    for output in outputs {
        if fs::metadata(output)?.len() > STATE_BYTES {
            return Err(Obstacle::new(
                format!("`{name}` was stopped, since it printed without end"),
                "run it by hand to see why",
            ));
        }
    }
    Ok(())
}

impl Output {
    pub fn stdout(&self) -> io::Result<String> {
        read_start(&self.stdout)
    }

    pub fn stderr(&self) -> io::Result<String> {
        read_start(&self.stderr)
    }

    /// The document on stdout, if it is one. serde's error is dropped, because it can quote a value.
    pub fn json<T: DeserializeOwned>(&self) -> Option<T> {
        let file = File::open(&self.stdout).ok()?;
        serde_json::from_reader(BufReader::new(file)).ok()
    }
}

fn read_start(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(decode(&bytes).into_owned())
}
