//! The settings of one run, once the arguments and the settings file are joined.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::args::SettingsArgs;
use super::changes::{self, Narrowing};
use super::file::{self, SettingsFile};
use super::maps::refuse_maps_that_cannot_install;
use super::options::{environment_patterns, load_options};
use super::policy::policy;
use super::verify::{settled_target, verify_options};
use crate::cli::arguments::{FailOn, ReportArgs};
use crate::load::{Input, LoadOptions, Session};
use crate::model::policy::Policy;
use crate::value::path::{FilePath, slashed};
use crate::verify::{Verifier, VerifyOptions};

pub struct Settings {
    pub options: LoadOptions,
    pub policy: Policy,
    pub verify: Option<VerifyOptions>,
    pub fail_on: FailOn,
    pub baseline: Option<FilePath>,
    /// The changes that decide what is checked, as in "the changes since main".
    pub narrowed_to: Option<String>,
    /// What the user should know about how the settings were taken.
    pub notices: Vec<String>,
}

impl Settings {
    pub fn new(arguments: &SettingsArgs) -> Result<Self> {
        let (inputs, changed_files) = changes::split_inputs(arguments.check, arguments.inputs);
        let arguments = &SettingsArgs {
            inputs: &inputs,
            ..*arguments
        };

        let mut options = load_options(arguments)?;
        let mut notices = Vec::new();
        let file = read_settings_file(&options, &mut notices)?;
        options.environments = environment_patterns(&arguments.check.environments, &file)?;

        let target = arguments.check.target.clone().or(file.target.clone());
        let verify = verify_options(arguments.verify, target.as_ref())?;
        let target = settled_target(target, verify.as_ref());
        let mut policy = policy(arguments, &file, &options, target)?;
        refuse_maps_that_cannot_install(&options, &policy)?;

        if let Some(target) = &policy.target
            && target.is_unknown()
        {
            notices.push(format!(
                "{target} is newer than {}, so what it removed is not known",
                target.tool.newest()
            ));
        }

        let narrowing = changes::narrowing(arguments.check, &options, &changed_files)?;
        if narrowing.as_ref().is_some_and(|found| found.is_only_staged) {
            policy.echoed_arguments.push("--staged".to_owned());
        }

        let fail_on = arguments.report.and_then(|report| report.fail_on);
        let mut settings = Self {
            baseline: arguments
                .report
                .and_then(|report| baseline(report, &file, &options)),
            fail_on: fail_on.or(file.fail_on).unwrap_or_default(),
            narrowed_to: None,
            options,
            policy,
            verify,
            notices,
        };
        if let Some(narrowing) = narrowing {
            settings.narrow(narrowing);
        }
        Ok(settings)
    }

    fn narrow(&mut self, narrowing: Narrowing) {
        self.options.base = narrowing.base;
        let baseline = self.baseline.as_ref();
        match changes::change_to_everything(&narrowing.changes, &self.options, baseline) {
            Some(file) => self
                .notices
                .push(format!("{file} has changed, so every root is checked")),
            None => {
                self.options.changes = Some(narrowing.changes);
                self.narrowed_to = Some(narrowing.description);
            }
        }
    }

    pub fn session(&self) -> Session<'_> {
        Session::new(&self.options, &self.policy)
    }

    /// None without `--verify`.
    pub fn verifier(&self) -> Result<Option<Verifier<'_>>> {
        self.verify.as_ref().map(Verifier::new).transpose()
    }
}

fn baseline(flags: &ReportArgs, file: &SettingsFile, options: &LoadOptions) -> Option<FilePath> {
    if let Some(typed) = &flags.baseline {
        let real = dunce::canonicalize(typed).unwrap_or(typed.clone());
        return Some(FilePath::new(real, slashed(typed)));
    }

    let path = file.baseline.clone().filter(|_| !flags.no_baseline)?;
    Some(options.naming.name(path))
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
