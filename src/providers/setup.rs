//! Finds the CLI configuration, tokens and implied mirrors where Terraform and OpenTofu look for them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::io::system;
use crate::providers::cli_config::CliConfig;
use crate::value::addr::parse_host;
use crate::value::path::{FilePath, slashed};
use crate::value::release::Tool;
use crate::value::source::Source;

pub struct Setup {
    pub config: CliConfig,
    /// Why the configuration is not wholly known. No connection is made then, since the part that
    /// was not read may send a host elsewhere.
    pub problem: Option<String>,
    pub implied_mirrors: Vec<PathBuf>,
    pub plugin_cache: Option<PathBuf>,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn files(tool: Tool) -> Vec<PathBuf> {
    if let Some(file) = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
        return vec![file];
    }
    let homes = system::homes(tool);
    let folder = homes.folders.into_iter().find(|folder| folder.is_dir());
    let entries = folder
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut more: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    more.retain(|path| {
        [".tfrc", ".tfrc.json"]
            .iter()
            .any(|ending| path.to_string_lossy().ends_with(ending))
    });
    more.sort();
    homes
        .files
        .into_iter()
        .find(|file| file.is_file())
        .into_iter()
        .chain(more)
        .collect()
}

impl Setup {
    pub fn load(tool: Tool) -> Self {
        let mut config = CliConfig::default();
        let mut problem = None;
        for file in files(tool).iter().filter(|file| file.is_file()) {
            problem = read(&mut config, file)
                .err()
                .map(|why| format!("the CLI configuration {} {why}", slashed(file)))
                .or(problem);
        }
        for (name, token) in env::vars_os()
            .filter_map(|(name, token)| Some((name.into_string().ok()?, token.into_string().ok()?)))
        {
            if let Some(Ok(host)) = name
                .strip_prefix("TF_TOKEN_")
                .map(|host| parse_host(&host.replace("__", "-").replace('_', ".")))
            {
                config.tokens.insert(host, token);
            }
        }
        let home = env::home_dir().unwrap_or_default();
        let configured = config
            .plugin_cache
            .as_ref()
            .map(|path| path.replace("$HOME", &home.to_string_lossy()).into());
        let implied_mirrors = system::homes(tool)
            .mirrors
            .into_iter()
            .filter(|folder| folder.is_dir())
            .collect();
        Self {
            plugin_cache: variable("TF_PLUGIN_CACHE_DIR").or(configured),
            implied_mirrors,
            config,
            problem,
        }
    }

    pub fn token(&self, host: &str) -> Option<&str> {
        self.config.tokens.get(host).map(String::as_str)
    }
}

fn read(config: &mut CliConfig, file: &Path) -> Result<(), String> {
    let bytes = fs::read(file).map_err(|error| format!("cannot be read: {error}"))?;
    let source = Source::new(FilePath::new(file.to_owned(), slashed(file)), bytes);
    config.read(&source).map_err(|error| {
        format!(
            "does not parse at line {}",
            source.position(error.offset).line
        )
    })
}
