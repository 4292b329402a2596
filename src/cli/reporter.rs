//! What `scan`, `plan` and `fix` share: the settings, the report and the exit status.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};

use super::Exit;
use super::console::{self, Stream};
use crate::cli::arguments::{FailOn, Run};
use crate::cli::settings::baseline::Baseline;
use crate::cli::settings::{Arguments, Settings};
use crate::load::Input;
use crate::model::Failure;
use crate::model::finding::Severity;
use crate::output::report::{Change, Report, Stage};
use crate::output::{self, Format, overview};
use crate::repair::plan::Diagnosis;
use crate::rules::Context;
use crate::value::path::slashed;

pub struct Reporter<'a> {
    pub arguments: &'a Run,
    pub settings: Settings,
    baseline: Option<Baseline>,
}

impl<'a> Reporter<'a> {
    pub fn new(arguments: &'a Run) -> Result<Self> {
        let Run {
            inputs,
            judging,
            looking_up,
            place,
            writing,
            reporting,
        } = arguments;
        let settings = Settings::new(&Arguments {
            inputs,
            judging,
            looking_up,
            place,
            writing,
        })?;
        let baseline = reporting
            .baseline
            .as_ref()
            .map(|path| Baseline::read(path).with_context(|| slashed(path)))
            .transpose()?;
        Ok(Self {
            arguments,
            settings,
            baseline,
        })
    }

    /// `after` is the diagnosis once planned changes are made.
    pub fn report(
        &self,
        stage: Stage,
        now: &Diagnosis,
        after: Option<&Diagnosis>,
        changes: Vec<Change>,
    ) -> Report {
        let (model, policy) = (&now.model, &self.settings.policy);
        let states = || model.states.iter().filter(|file| file.in_scope);
        let releases = model
            .roots
            .iter()
            .filter(|root| root.in_scope)
            .map(|root| root.release.clone());
        let loose = states()
            .filter(|file| model.root(file.root).is_none_or(|root| !root.in_scope))
            .map(|file| Context { model, policy }.release_of(file));
        let releases: BTreeSet<_> = releases
            .chain(loose)
            .chain(model.locks.iter().map(|lock| lock.release.clone()))
            .collect();
        let outlook = after
            .filter(|_| self.arguments.reporting.format == Format::Text)
            .unwrap_or(now);
        let mut report = Report {
            stage,
            findings: now.findings.clone(),
            remaining: after.map(|after| after.findings.clone()),
            changes,
            failures: model.failures.clone(),
            notices: [
                self.settings.notices.clone(),
                after.unwrap_or(now).model.notices.clone(),
            ]
            .concat(),
            roots: overview::roots(&outlook.model, policy, &outlook.findings),
            coverage: overview::coverage(&outlook.model),
            targets: releases.iter().map(ToString::to_string).collect(),
            states: states()
                .map(|file| &file.path)
                .collect::<BTreeSet<_>>()
                .len(),
            lock_files: model
                .locks
                .iter()
                .filter(|lock| lock.exists)
                .map(|lock| &lock.file.source.path)
                .collect::<BTreeSet<_>>()
                .len(),
            baselined: 0,
            fix_command: policy.fix_command(&[]),
        };
        if report.roots.len() + report.states + report.lock_files + report.failures.len() == 0
            && !self.emptied(stage)
        {
            report.failures.push(self.nothing_found());
        }
        report
    }

    /// Deleting the digest of a missing object leaves nothing to look at, and that is a success.
    fn emptied(&self, stage: Stage) -> bool {
        stage == Stage::Applied
            && self
                .settings
                .options
                .inputs
                .iter()
                .any(|input| matches!(input, Input::S3(_)))
    }

    fn nothing_found(&self) -> Failure {
        let path = self
            .arguments
            .inputs
            .first()
            .map_or(".".into(), |path| path.to_string_lossy().into_owned());
        Failure {
            path,
            message: "no Terraform configuration, state or lock file was found; check the path and any excludes".into(),
        }
    }

    /// Applies the baseline, prints the report and gives the exit status.
    pub fn finish(&self, mut report: Report, stream: Stream) -> Result<Exit> {
        let reporting = &self.arguments.reporting;
        let write = |path: &std::path::PathBuf| {
            Baseline::write(path, &report.findings).with_context(|| slashed(path))
        };
        let written = reporting.write_baseline.as_ref().map(write).transpose()?;
        if let Some(baseline) = written.as_ref().or(self.baseline.as_ref()) {
            report.baselined = baseline.filter(&mut report.findings);
            if let Some(remaining) = &mut report.remaining {
                baseline.filter(remaining);
            }
        }
        let is_empty = report.roots.len() + report.states + report.lock_files == 0
            && report.changes.is_empty();
        if !(is_empty && reporting.format == Format::Text) {
            stream.choose_colour();
            stream.print(&output::render(&report, reporting.format, reporting.all))?;
        }
        report
            .notices
            .iter()
            .for_each(|notice| console::remark(notice));
        report
            .failures
            .iter()
            .for_each(|failure| console::complain(&failure.path, &failure.message));
        let threshold = match reporting.fail_on {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        };
        let has_findings = threshold.is_some_and(|least| {
            report
                .findings
                .iter()
                .any(|finding| finding.severity >= least)
        });
        let exit = if !report.failures.is_empty() {
            Exit::Failed
        } else if has_findings || report.changes.iter().any(|change| !change.applied) {
            Exit::Findings
        } else {
            Exit::Clean
        };
        Ok(exit)
    }
}
