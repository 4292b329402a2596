//! What `scan`, `plan` and `fix` share: putting the report together, printing it, and the exit status.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::arguments::{FailOn, RunArgs};
use super::baseline::BaselineRun;
use super::console::{self, Stream};
use super::exit::Exit;
use super::settings::{Settings, SettingsArgs};
use crate::io::git;
use crate::load::Input;
use crate::model::finding::Severity;
use crate::model::policy::{Policy, RemoteKinds};
use crate::model::verdict::judge_roots;
use crate::model::{Failure, Model};
use crate::output::{self, Format, Places, Report, ReportedChange, Stage, coverage_table};
use crate::repair::{Diagnosis, Outcome, Planned, describe, move_pins, with_advice};
use crate::rules::Context;
use crate::value::path::FilePath;
use crate::value::release::{Release, Target};
use crate::value::words::join;

pub struct Reporter<'a> {
    pub arguments: &'a RunArgs,
    pub settings: Settings,
    baseline: BaselineRun<'a>,
}

impl<'a> Reporter<'a> {
    pub fn new(arguments: &'a RunArgs) -> Result<Self> {
        let settings = Settings::new(&SettingsArgs::from(arguments))?;
        let baseline = BaselineRun::new(&arguments.report, &settings)?;
        Ok(Self {
            arguments,
            settings,
            baseline,
        })
    }

    pub fn is_text(&self) -> bool {
        self.arguments.report.format == Format::Text
    }

    pub fn scanned(&self, now: &Diagnosis) -> Report {
        self.report(Stage::Scanned, now, now)
    }

    pub fn finish_scan(&self, mut report: Report) -> Result<Exit> {
        self.fail_if_nothing_was_found(&mut report);
        self.finish(report, Stream::Stdout)
    }

    pub fn planned(&self, planned: &Planned) -> Report {
        let policy = &self.settings.policy;
        let now = &planned.before;

        // People want to know where the plan leads. Programs get the verdicts that go with the findings.
        let after = planned.after.as_ref().unwrap_or(now);
        let mut report = self.report(
            Stage::Planned,
            now,
            if self.is_text() { after } else { now },
        );
        report.notices = [
            self.settings.notices.as_slice(),
            &after.model.notices,
            &planned.notices,
        ]
        .concat();
        report.remaining = planned
            .after
            .as_ref()
            .map(|after| with_advice(&after.findings, policy));

        let cx = Context {
            model: &now.model,
            policy,
        };
        let mut descriptions = describe(&cx, &planned.plan);
        for description in &mut descriptions {
            let notes = planned.notes.get(&description.path);
            description
                .notes
                .extend(notes.into_iter().flatten().cloned());
        }
        report.failures.extend(planned.failures.iter().cloned());
        report.has_failed_rehearsal = !planned.decisions.failed_rehearsals.is_empty();
        report.changes = descriptions
            .into_iter()
            .map(|description| ReportedChange {
                description,
                written: None,
                hold: None,
            })
            .collect();

        self.fail_if_nothing_was_found(&mut report);
        report
    }

    /// The report once the changes in `planned` were tried, and `left` is what remains.
    pub fn applied(&self, planned: Report, outcomes: Vec<Outcome>, left: &Diagnosis) -> Report {
        let mut report = Report {
            changes: planned.changes,
            failures: planned.failures,
            notices: planned.notices,
            has_failed_rehearsal: planned.has_failed_rehearsal,
            ..self.report(Stage::Applied, left, left)
        };

        let mut results = HashMap::new();
        for outcome in outcomes {
            report.failures.extend(outcome.failure);
            results.insert(outcome.path, (outcome.written, outcome.hold));
        }
        report.failures.sort();

        for change in &mut report.changes {
            let result = results.remove(&change.description.path);
            (change.written, change.hold) = result.unwrap_or_default();
        }
        report
    }

    /// A report with no changes. The verdicts and the table of platforms come from `judged`.
    fn report(&self, stage: Stage, now: &Diagnosis, judged: &Diagnosis) -> Report {
        let model = &now.model;
        let policy = &self.settings.policy;
        let lock_files: BTreeSet<_> = model
            .locks
            .iter()
            .filter(|lock| lock.exists)
            .map(|lock| &lock.file.source.path)
            .collect();

        Report {
            stage,
            findings: with_advice(&now.findings, policy),
            remaining: None,
            changes: Vec::new(),
            failures: model.failures.clone(),
            notices: [self.settings.notices.as_slice(), &model.notices].concat(),
            roots: judge_roots(&judged.model, policy, &judged.findings),
            coverage: coverage_table(&judged.model),
            targets: self.targets(model),
            states: model
                .states
                .iter()
                .filter(|file| file.in_scope)
                .map(|file| file.path.clone())
                .collect(),
            lock_files: lock_files.len(),
            places: self.places(model),
            narrowed_to: self.narrowed_to(model),
            baselined: 0,
            has_baseline: false,
            is_selection: policy.is_narrowed,
            were_states_asked_for: !matches!(policy.remote, RemoteKinds::None),
            remote_command: policy.scan_command(&["--remote"]),
            unused_entries: None,
            has_failed_rehearsal: false,
            fix_command: policy.fix_command(&[]),
            move_pins_command: move_pins_command(model, policy),
            would_pins_stay: move_pins::would_all_stay(model),
            schemas_command: policy
                .lacks_schemas()
                .then(|| policy.scan_command(&["--schemas"])),
        }
    }

    /// Inputs that hold nothing at all are still a mistake, except to a hook, which runs for every commit.
    fn narrowed_to(&self, model: &Model) -> Option<String> {
        let has_inputs = model.has_left_out_inputs || !model.roots.is_empty();
        let narrowed_to = self.settings.narrowed_to.clone();
        narrowed_to.filter(|_| has_inputs || self.arguments.check.staged)
    }

    /// The repository is that of the first input on disk, or else that of the working folder.
    fn places(&self, model: &Model) -> Places {
        let options = &self.settings.options;
        let working_dir = &options.naming.working_dir;
        let first_input = options.inputs.iter().find_map(Input::on_disk);
        let start = first_input.map_or(working_dir.as_path(), FilePath::real);

        Places::new(model, working_dir, git::work_tree_of(start))
    }

    /// Every release that some root, state or lock file was judged against.
    fn targets(&self, model: &Model) -> BTreeSet<Release> {
        let cx = Context {
            model,
            policy: &self.settings.policy,
        };
        let mut releases = BTreeSet::new();
        releases.extend(
            model
                .roots
                .iter()
                .filter(|root| root.in_scope)
                .map(|root| root.release.clone()),
        );
        releases.extend(
            model
                .states
                .iter()
                .filter(|file| file.in_scope)
                .map(|file| cx.release_of(file)),
        );
        releases.extend(model.locks.iter().map(|lock| lock.release.clone()));
        releases
    }

    /// A gate that is pointed at the wrong folder must not pass.
    fn fail_if_nothing_was_found(&self, report: &mut Report) {
        if !report.found_nothing() || !report.failures.is_empty() {
            return;
        }

        let first_input = self.arguments.inputs.first();
        report.failures.push(Failure {
            path: first_input.map_or(".".into(), |path| path.to_string_lossy().into_owned()),
            message: "no Terraform configuration, state or lock file was found; check the path and any excludes".into(),
        });
    }

    /// Applies the baseline, prints the report and gives the exit status.
    pub fn finish(&self, mut report: Report, stream: Stream) -> Result<Exit> {
        self.baseline.apply(&self.settings.policy, &mut report)?;

        // A program still needs its document, but a person is better served by the failure alone.
        let has_nothing_to_show = report.found_nothing() && report.changes.is_empty();
        if !(has_nothing_to_show && self.is_text()) {
            let options = &self.arguments.report;
            stream.choose_colour();
            stream.print(&output::render(&report, options.format, options.all))?;
        }

        for notice in &report.notices {
            console::note(notice);
        }
        if let Some(notice) = about_unread_parts(&report, self.settings.fail_on) {
            console::note(&notice);
        }
        for failure in &report.failures {
            console::failure(failure);
        }
        for file in &self.arguments.report.more_reports {
            file.write(&report, self.arguments.report.all)?;
        }
        Ok(exit_status(&report, self.settings.fail_on))
    }
}

/// None if this run has the flag already. With no target, it names the one that was judged against.
fn move_pins_command(model: &Model, policy: &Policy) -> Option<String> {
    if policy.move_pins {
        return None;
    }
    if policy.target.is_some() {
        return Some(policy.fix_command(&["--move-pins"]));
    }

    let target = Target {
        release: model.roots.first()?.release.clone(),
        is_exact: false,
    };
    Some(policy.fix_command(&["--target", &target.argument(), "--move-pins"]))
}

/// What gets no annotation would otherwise fail a gate without a word.
fn about_unread_parts(report: &Report, fail_on: FailOn) -> Option<String> {
    let mut failing = report
        .findings
        .iter()
        .filter(|finding| finding.severity >= Severity::Warning);
    let rules = join(failing.clone().map(|finding| finding.rule), ",");
    let is_silent = failing.all(|finding| finding.is_blind_spot() && !report.annotates(finding));

    (matches!(fail_on, FailOn::Warning) && is_silent && !rules.is_empty()).then(|| {
        format!("only what was not read fails this run, since warnings do; read it with --remote and --online, or add --ignore {rules}")
    })
}

fn exit_status(report: &Report, fail_on: FailOn) -> Exit {
    let worst = report.findings.iter().map(|finding| finding.severity).max();
    let has_findings = match fail_on {
        FailOn::Error => worst >= Some(Severity::Error),
        FailOn::Warning => worst >= Some(Severity::Warning),
        FailOn::Never => false,
    };
    let has_pending_changes = report.changes.iter().any(|change| change.written.is_none());

    if !report.failures.is_empty() {
        Exit::Failed
    } else if has_findings || has_pending_changes || report.has_unverified_repairs() {
        Exit::Findings
    } else {
        Exit::Clean
    }
}
