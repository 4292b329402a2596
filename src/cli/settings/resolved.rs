//! The settings of one run, once the arguments and the settings file are joined.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::args::SettingsArgs;
use super::file::{self, SettingsFile};
use super::maps::refuse_maps_that_cannot_install;
use super::options::{environment_patterns, load_options};
use super::policy::policy;
use super::verify::{settled_target, verify_options};
use crate::load::{Input, LoadOptions, Session};
use crate::model::policy::Policy;
use crate::verify::{Verifier, VerifyOptions};

pub struct Settings {
    pub options: LoadOptions,
    pub policy: Policy,
    pub verify: Option<VerifyOptions>,
    /// What the user should know about how the settings were taken.
    pub notices: Vec<String>,
}

impl Settings {
    pub fn new(arguments: &SettingsArgs) -> Result<Self> {
        let mut options = load_options(arguments)?;
        let mut notices = Vec::new();
        let file = read_settings_file(&options, &mut notices)?;
        options.environments = environment_patterns(&arguments.check.environments, &file)?;

        let target = arguments.check.target.clone().or(file.target.clone());
        let verify = verify_options(arguments.verify, target.as_ref())?;
        let target = settled_target(target, verify.as_ref());
        let policy = policy(arguments, &file, &options, target)?;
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
            verify,
            notices,
        })
    }

    pub fn session(&self) -> Session<'_> {
        Session::new(&self.options, &self.policy)
    }

    /// None without `--verify`.
    pub fn verifier(&self) -> Result<Option<Verifier<'_>>> {
        self.verify.as_ref().map(Verifier::new).transpose()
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
