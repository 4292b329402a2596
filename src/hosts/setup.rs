//! Finds the CLI configuration, tokens and implied mirrors where Terraform and OpenTofu look for
//! them.
//!
//! An environment variable wins over the configuration files, and they win over a credentials helper.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use super::cli_config::CliConfig;
use crate::io::http::HttpError;
use crate::io::system;
use crate::value::addr::parse_host;
use crate::value::memo::Memo;
use crate::value::path::{FilePath, slashed};
use crate::value::release::Tool;
use crate::value::source::Source;

/// The setup of each tool, which is read when it is first needed.
#[derive(Default)]
pub struct Setups(Memo<Tool, Arc<Setup>>);

impl Setups {
    pub fn of(&self, tool: Tool) -> Arc<Setup> {
        self.0.get(tool, || Arc::new(Setup::load(tool)))
    }
}

/// How one tool is set up to install providers and modules for this user.
pub struct Setup {
    pub config: CliConfig,
    /// Why a configuration file could not be read. No registry is asked then, because the part that
    /// was not read may send its host elsewhere.
    pub problem: Option<String>,
    /// The folders that act as mirrors when the configuration has no `provider_installation` block.
    pub implied_mirrors: Vec<PathBuf>,
    pub plugin_cache: Option<PathBuf>,
    /// The folders in which a credentials helper may lie.
    helper_folders: Vec<PathBuf>,
    /// What the credentials helper said of each host.
    helper_tokens: Memo<String, Result<Option<String>, String>>,
}

impl Setup {
    fn load(tool: Tool) -> Self {
        let mut config = CliConfig::default();
        let mut problem = None;
        for file in config_files(tool) {
            if file.is_file()
                && let Err(why) = read_config_file(&mut config, &file)
            {
                problem = Some(format!("the CLI configuration {} {why}", slashed(&file)));
            }
        }
        add_tokens_from_env(&mut config);

        let homes = system::homes(tool);
        let helper_folders = homes.folders.iter().map(|folder| folder.join("plugins"));
        let mut implied_mirrors = homes.mirrors;
        implied_mirrors.retain(|folder| folder.is_dir());

        Self {
            plugin_cache: plugin_cache(&config),
            implied_mirrors,
            helper_folders: helper_folders.collect(),
            helper_tokens: Memo::default(),
            config,
            problem,
        }
    }

    /// A host's API token, if the user has one.
    pub fn token(&self, host: &str) -> Result<Option<String>, HttpError> {
        if let Some(token) = self.config.tokens.get(host) {
            return Ok(Some(token.clone()));
        }
        let Some(helper) = &self.config.credentials_helper else {
            return Ok(None);
        };

        self.helper_tokens
            .get(host.to_owned(), || helper.token(host, &self.helper_folders))
            .map_err(HttpError)
    }
}

/// The configuration files in the order in which they are read.
fn config_files(tool: Tool) -> Vec<PathBuf> {
    let named = path_from_env("TF_CLI_CONFIG_FILE").or_else(|| path_from_env("TERRAFORM_CONFIG"));
    if let Some(file) = named {
        return vec![file];
    }

    let homes = system::homes(tool);
    let mut files = Vec::new();
    if let Some(main_file) = homes.files.into_iter().find(|file| file.is_file()) {
        files.push(main_file);
    }
    if let Some(folder) = homes.folders.iter().find(|folder| folder.is_dir()) {
        files.extend(tfrc_files(folder));
    }
    files
}

/// The `*.tfrc` and `*.tfrc.json` files in a folder, sorted.
fn tfrc_files(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };

    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| {
        let path = path.to_string_lossy();
        path.ends_with(".tfrc") || path.ends_with(".tfrc.json")
    });
    files.sort();
    files
}

/// The error completes a sentence whose subject is the file.
fn read_config_file(config: &mut CliConfig, file: &Path) -> Result<(), String> {
    let bytes = fs::read(file).map_err(|error| format!("cannot be read: {error}"))?;
    let source = Source::new(FilePath::new(file.to_owned(), slashed(file)), bytes);

    config.read(&source).map_err(|error| {
        let line = source.position(error.offset).line;
        format!("does not parse at line {line}")
    })
}

fn add_tokens_from_env(config: &mut CliConfig) {
    for (name, token) in env::vars_os() {
        if let Some(host) = name.to_str().and_then(host_of_token_variable)
            && let Ok(token) = token.into_string()
        {
            config.tokens.insert(host, token);
        }
    }
}

/// The host that a `TF_TOKEN_<host>` variable is for. Its name has `__` for a hyphen and `_` for a
/// dot.
fn host_of_token_variable(name: &str) -> Option<String> {
    let encoded = name.strip_prefix("TF_TOKEN_")?;
    parse_host(&encoded.replace("__", "-").replace('_', ".")).ok()
}

fn plugin_cache(config: &CliConfig) -> Option<PathBuf> {
    if let Some(folder) = path_from_env("TF_PLUGIN_CACHE_DIR") {
        return Some(folder);
    }

    let configured = config.plugin_cache.as_ref()?;
    let home = env::home_dir().unwrap_or_default();
    let configured = configured.replace("${HOME}", "$HOME");
    Some(configured.replace("$HOME", &home.to_string_lossy()).into())
}

/// A variable that is empty counts as not set.
fn path_from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
