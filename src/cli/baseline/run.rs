//! What one run does with a baseline: write it, hide what it records, and report or prune the rest.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::file::{Baseline, Counts};
use super::matching::Matches;
use super::unused::Sight;
use crate::cli::arguments::ReportArgs;
use crate::cli::settings::Settings;
use crate::model::policy::Policy;
use crate::output::{Report, UnusedEntries};
use crate::value::path::{FilePath, slashed};
use crate::value::words::{count, join};

/// How many unused entries a notice names.
const MOST_NAMED: usize = 5;

pub enum BaselineRun<'a> {
    None,
    /// The new baseline applies at once, so that the run passes.
    Write(&'a Path),
    Apply(BaselineInUse<'a>),
}

pub struct BaselineInUse<'a> {
    arguments: &'a ReportArgs,
    file: FilePath,
    baseline: Baseline,
}

impl<'a> BaselineRun<'a> {
    /// Reads the baseline now, so that a wrong path stops the run before any work.
    pub fn new(arguments: &'a ReportArgs, settings: &Settings) -> Result<Self> {
        if let Some(path) = &arguments.write_baseline {
            return Ok(Self::Write(path));
        }
        let Some(file) = &settings.baseline else {
            ensure!(
                !arguments.prune_baseline,
                "--prune-baseline needs a baseline; give --baseline, or set `baseline` in the settings file"
            );
            return Ok(Self::None);
        };

        Ok(Self::Apply(BaselineInUse {
            arguments,
            file: file.clone(),
            baseline: Baseline::read(file.real()).with_context(|| file.to_string())?,
        }))
    }

    pub fn apply(&self, policy: &Policy, report: &mut Report) -> Result<()> {
        match self {
            Self::None => Ok(()),
            Self::Write(path) => write(path, report).with_context(|| slashed(path)),
            Self::Apply(stored) => stored.apply(policy, report),
        }
    }
}

fn write(path: &Path, report: &mut Report) -> Result<()> {
    let baseline = Baseline::of(path, &report.findings)?;
    baseline.write(path)?;
    hide(&baseline, report);
    Ok(())
}

fn hide(baseline: &Baseline, report: &mut Report) -> Matches {
    if let Some(remaining) = &mut report.remaining {
        Matches::remove(baseline, remaining);
    }

    let matches = Matches::remove(baseline, &mut report.findings);
    (report.has_baseline, report.baselined) = (true, matches.hidden);
    matches
}

impl BaselineInUse<'_> {
    fn apply(&self, policy: &Policy, report: &mut Report) -> Result<()> {
        let mut matches = hide(&self.baseline, report);
        let sight = Sight::of(policy, report, &self.baseline);
        matches.unused.retain(|key, _| sight.covers(key));

        // Only a run that has seen every root knows all those that such an entry stands for.
        if !sight.has_seen_every_root() {
            matches.whole_summaries.clear();
        }

        if self.arguments.prune_baseline {
            return self
                .prune(matches, report)
                .with_context(|| self.file.to_string());
        }
        self.report_unused(&matches, &self.prune_command(policy), report);
        Ok(())
    }

    fn prune(&self, matches: Matches, report: &mut Report) -> Result<()> {
        let mut pruned = self.baseline.clone();
        for (key, unused) in &matches.unused {
            pruned
                .counts
                .entry(key.clone())
                .and_modify(|count| *count -= unused);
        }
        for (whole, of_roots) in matches.whole_summaries {
            pruned.counts.remove(&whole);
            pruned
                .counts
                .extend(of_roots.into_iter().map(|key| (key, 1)));
        }

        if pruned.counts != self.baseline.counts {
            pruned.write(self.file.real())?;
        }
        report.notices.push(if report.failures.is_empty() {
            let entries = count(matches.unused.len(), "entry");
            format!("{}: {entries} pruned", self.file)
        } else {
            "the baseline was not pruned, because the run is incomplete".to_owned()
        });
        Ok(())
    }

    fn report_unused(&self, matches: &Matches, command: &str, report: &mut Report) {
        let path = &self.file;

        for key in matches.whole_summaries.keys() {
            report.notices.push(format!(
                "{path} accepts {} for every root, even a new one; `{command}` records today's roots instead",
                key.rule
            ));
        }

        if !matches.unused.is_empty() {
            let entries = count(matches.unused.len(), "entry");
            report.notices.push(format!(
                "{path} has {entries} with no finding ({}); `{command}` prunes the baseline",
                name_some(&matches.unused)
            ));
            report.unused_entries = Some(UnusedEntries {
                count: matches.unused.len(),
                prune_command: command.to_owned(),
            });
        }
    }

    fn prune_command(&self, policy: &Policy) -> String {
        match &self.arguments.baseline {
            Some(typed) => {
                policy.scan_command(&["--baseline", &slashed(typed), "--prune-baseline"])
            }
            None => policy.scan_command(&["--prune-baseline"]),
        }
    }
}

fn name_some(entries: &Counts) -> String {
    let first = entries.keys().take(MOST_NAMED);
    let named = first.map(|key| format!("{} in {}", key.rule, key.path));
    let more = (entries.len() > MOST_NAMED).then(|| "…".to_owned());

    join(named.chain(more), ", ")
}
