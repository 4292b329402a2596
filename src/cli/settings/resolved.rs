//! The settings of one run, once the arguments and the settings file are joined.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::args::SettingsArgs;
use super::file::{self, SettingsFile};
use super::maps::refuse_maps_that_cannot_install;
use super::options::{environment_patterns, load_options};
use super::policy::policy;
use crate::load::{Input, LoadOptions, Session};
use crate::model::policy::Policy;

pub struct Settings {
    pub options: LoadOptions,
    pub policy: Policy,
    /// What the user should know about how the settings were taken.
    pub notices: Vec<String>,
}

impl Settings {
    pub fn new(arguments: &SettingsArgs) -> Result<Self> {
        let mut options = load_options(arguments)?;
        let mut notices = Vec::new();
        let file = read_settings_file(&options, &mut notices)?;
        options.environments = environment_patterns(&arguments.check.environments, &file)?;
        let policy = policy(arguments, &file, &options)?;
        refuse_maps_that_cannot_install(&options, &policy)?;

        if let Some(target) = &policy.target
            && target.is_unknown()
        {
            notices.push(format!(
                "{target} is newer than {}, so what it removed is not known",
                target.tool.newest()
            ));
        }
        Ok(Self {
            options,
            policy,
            notices,
        })
    }

    pub fn session(&self) -> Session<'_> {
        Session::new(&self.options, &self.policy)
    }
}

/// Reads the file nearest to the first input that has one. Those of other inputs get a notice.
fn read_settings_file(options: &LoadOptions, notices: &mut Vec<String>) -> Result<SettingsFile> {
    let mut paths: Vec<PathBuf> = options
        .inputs
        .iter()
        .filter_map(|input| file::find(search_start(input, options)))
        .collect();
    paths.dedup();
    let Some((used, others)) = paths.split_first() else {
        return Ok(SettingsFile::default());
    };

    for other in others {
        let shown = options.naming.name(other.clone());
        notices.push(format!(
            "{shown} was not used: a run has one settings file, that of its first input"
        ));
    }
    file::read(used).with_context(|| options.naming.name(used.clone()))
}

fn search_start<'a>(input: &'a Input, options: &'a LoadOptions) -> &'a Path {
    match input.on_disk().or(options.config_dir.as_ref()) {
        Some(path) => path.real(),
        None => &options.naming.working_dir,
    }
}
