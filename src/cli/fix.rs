//! `fix`: shows the plan, asks, applies it, and reports what remains.
//!
//! Nothing is written without `--yes` or a yes at the prompt, except to a new `--out` or to stdout.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::arguments::RunArgs;
use super::console::{self, Stream};
use super::exit::Exit;
use super::fix_output::FixOutput;
use super::reporter::Reporter;
use super::upload_target::{UploadTarget, upload_target};
use crate::backends::{Destination, RemoteStore};
use crate::load::Session;
use crate::model::Failure;
use crate::model::finding::Severity;
use crate::output::{Report, text};
use crate::repair::{ApplyOptions, Diagnosis, Plan, Planned, apply, make_plan, remove_litter};
use crate::value::words::count;

const PULL_WARNING: &str = "no backup is kept of what comes from stdin, and `state pull` silently drops entries that it \
    cannot parse; a raw download is safer";

pub fn fix(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();
    let output = FixOutput::choose(&session.options.inputs, arguments.write.out.as_deref())?;
    let command = FixCommand {
        arguments,
        reporter: &reporter,
        session: &session,
        output,
    };

    let (planned, mut report) = command.plan()?;
    if planned.plan.is_empty() {
        remove_litter(&planned.before.model);
        return command.finish_without_changes(report);
    }

    let upload_to = command.upload_to(&planned.plan, &mut report)?;
    match command.confirm(&report)? {
        Answer::Yes => command.apply(planned, report, upload_to),
        Answer::No => command.decline(report),
        Answer::NoTerminal => command.fail_to_ask(report),
    }
}

enum Answer {
    Yes,
    No,
    NoTerminal,
}

struct FixCommand<'a> {
    arguments: &'a RunArgs,
    reporter: &'a Reporter<'a>,
    session: &'a Session<'a>,
    output: FixOutput,
}

impl FixCommand<'_> {
    fn plan(&self) -> Result<(Planned, Report)> {
        let planned = make_plan(self.session, self.reporter.settings.verifier()?.as_ref());

        let mut report = self.reporter.planned(&planned);
        if self.output.reads_stdin() && !report.states.is_empty() {
            report.notices.push(PULL_WARNING.into());
        }
        Ok((planned, report))
    }

    /// A pipeline that follows needs the input even if nothing was wrong with it, so a sound one is
    /// passed on unchanged.
    fn finish_without_changes(&self, mut report: Report) -> Result<Exit> {
        let FixOutput::Elsewhere(redirect) = &self.output else {
            return self.finish(report);
        };

        let has_errors = report
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Error);
        if has_errors || !report.failures.is_empty() {
            report
                .notices
                .push("no output was written, because the input could not be repaired".into());
            return Ok(self.finish(report)?.max(Exit::Findings));
        }

        match self.confirm(&report)? {
            Answer::Yes => {
                redirect.to.write(&redirect.from.bytes()?)?;
                self.finish(report)
            }
            Answer::No => self.decline(report),
            Answer::NoTerminal => self.fail_to_ask(report),
        }
    }

    /// The remote state of which the one local state in the plan is a download, if that is known.
    fn upload_to(&self, plan: &Plan, report: &mut Report) -> Result<Option<Arc<dyn RemoteStore>>> {
        let local_states = plan.local_state_count();
        ensure!(
            local_states <= 1 || self.arguments.state.s3_location.is_none(),
            "--s3-location is the place of one state, but {local_states} would change; give that file alone"
        );
        if local_states != 1 {
            return Ok(None);
        }

        match upload_target(&self.arguments.state, self.session)? {
            UploadTarget::Known(store) => return Ok(Some(store)),
            UploadTarget::Unresolved(why) => report
                .notices
                .push(format!("no upload command is printed, because {why}")),
            UploadTarget::NotConfigured => {}
        }
        Ok(None)
    }

    /// Shows the plan, and asks if there is something to ask.
    fn confirm(&self, report: &Report) -> Result<Answer> {
        let Some(question) = self.question(report) else {
            if self.reporter.is_text() {
                self.show_plan(report)?;
            }
            return Ok(Answer::Yes);
        };
        if !console::can_ask() {
            return Ok(Answer::NoTerminal);
        }

        self.show_plan(report)?;
        Ok(if console::ask(&question)? {
            Answer::Yes
        } else {
            Answer::No
        })
    }

    /// None with `--yes`, or if nothing that exists would be overwritten.
    fn question(&self, report: &Report) -> Option<String> {
        if self.arguments.write.yes {
            return None;
        }
        match self.output.destination() {
            None => Some(format!("Change {}?", count(report.changes.len(), "file"))),
            Some(Destination::File(path)) if path.is_file() => {
                Some(format!("Overwrite {}?", path.display()))
            }
            Some(_) => None,
        }
    }

    fn show_plan(&self, report: &Report) -> Result<()> {
        // In any other format, the report's stream must hold nothing but the report.
        let stream = if self.reporter.is_text() {
            self.output.report_stream()
        } else {
            Stream::Stderr
        };
        stream.choose_colour();
        stream.print(&text::plan(report, self.arguments.report.all))
    }

    fn apply(
        &self,
        planned: Planned,
        mut report: Report,
        upload_to: Option<Arc<dyn RemoteStore>>,
    ) -> Result<Exit> {
        let options = ApplyOptions {
            out: self.output.destination().cloned(),
            lock_timeout: self.arguments.write.lock_timeout.unwrap_or_default(),
            back_up_text: !self.arguments.write.no_backup,
            upload_to,
        };

        // What goes to `--out` is not where it was read, so only the plan can say what remains of
        // it. Otherwise the findings so far are dropped, since a large state's rewrite needs the room.
        let Planned {
            before,
            plan,
            mut after,
            decisions,
            ..
        } = planned;
        let verifications = before.model.verifications.clone();
        drop(before);
        if options.out.is_none() {
            after = None;
        }
        report.findings = Vec::new();
        report.remaining = None;

        let outcomes = apply(self.session, &plan, &options);
        let left = match after {
            Some(after) if outcomes.iter().all(|outcome| outcome.failure.is_none()) => after,
            _ => {
                let left =
                    Diagnosis::after_writing(self.session, &decisions, &outcomes, verifications);
                remove_litter(&left.model);
                left
            }
        };
        self.finish(self.reporter.applied(report, outcomes, &left))
    }

    fn decline(&self, report: Report) -> Result<Exit> {
        // The person has just seen the plan, but a program still expects its report.
        if self.reporter.is_text() {
            console::note("nothing was written");
            return Ok(Exit::Findings);
        }
        Ok(self.finish(report)?.max(Exit::Findings))
    }

    fn fail_to_ask(&self, mut report: Report) -> Result<Exit> {
        let first_change = report
            .changes
            .first()
            .map(|change| change.description.path.to_string());
        report.failures.push(Failure {
            path: first_change.unwrap_or("--out".into()),
            message: "nothing was written, because there is no terminal to ask on; add --yes"
                .into(),
        });
        self.finish(report)
    }

    fn finish(&self, report: Report) -> Result<Exit> {
        self.reporter.finish(report, self.output.report_stream())
    }
}
