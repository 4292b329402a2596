//! `fix`: shows the plan, asks, applies it, and reports what remains.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Exit;
use super::console::{self, Stream};
use super::reporter::Reporter;
use crate::backends::redirect::{Destination, Origin};
use crate::backends::s3::location::Location;
use crate::cli::arguments::Run;
use crate::load::{Input, Overlay, Session};
use crate::model::finding::Severity;
use crate::model::{Failure, Model};
use crate::output::report::{Report, Stage};
use crate::output::{Format, text};
use crate::repair::plan::{Diagnosis, Plan};
use crate::repair::{apply, describe};
use crate::rules::Context;
use crate::value::path::FilePath;
use crate::value::words::count;

const PULL_WARNING: &str = "no backup is kept of what comes from stdin, and `state pull` silently drops entries that it \
    cannot parse; a raw download is safer";

pub fn fix(arguments: &Run) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = Session::new(&reporter.settings.options, &reporter.settings.policy);
    let redirect = redirect(arguments, &session)?;
    let out = redirect.as_ref().map(|(_, to)| to.clone());
    let stream = if out == Some(Destination::Stdout) {
        Stream::Stderr
    } else {
        Stream::Stdout
    };
    let now = Diagnosis::of(&session, &Overlay::default());
    let (plan, after) = Plan::make(&session, &now);
    let changes = describe::changes(
        &Context {
            model: &now.model,
            policy: session.policy,
        },
        &plan,
    );
    let mut report = reporter.report(Stage::Planned, &now, after.as_ref(), changes);
    let is_sound = report.failures.is_empty()
        && now
            .findings
            .iter()
            .all(|finding| finding.severity < Severity::Error);
    // A pipeline that follows needs the state even if nothing was wrong with it.
    let copy = redirect.as_ref().filter(|_| plan.is_empty() && is_sound);
    if matches!(redirect, Some((Origin::Stdin(_), _))) && report.states > 0 {
        report.notices.push(PULL_WARNING.into());
    }
    if plan.is_empty() && copy.is_none() {
        report.notices.extend(
            redirect
                .as_ref()
                .map(|_| "no output was written, because the input could not be repaired".into()),
        );
        let least = if redirect.is_some() {
            Exit::Findings
        } else {
            Exit::Clean
        };
        return Ok(reporter.finish(report, stream)?.max(least));
    }
    let home = home(arguments, &session, &now.model, &plan, &mut report)?;
    if let Some(refusal) = confirm(arguments, &report, out.as_ref(), stream)? {
        return refuse(&reporter, report, refusal, stream);
    }
    if let Some((from, to)) = copy {
        to.write(&from.bytes()?)?;
        return reporter.finish(report, stream);
    }
    let lock_timeout = arguments.writing.lock_timeout.unwrap_or_default();
    let options = apply::Options {
        out,
        lock_timeout,
        back_up_text: !arguments.writing.no_backup,
        home,
    };
    let (mut changes, notices) = (
        std::mem::take(&mut report.changes),
        std::mem::take(&mut report.notices),
    );
    let after = after.filter(|_| options.out.is_some());
    // The findings of a large state take room that its rewrite needs.
    drop((report, now.findings));
    let failures = apply::apply(&session, &now.model, &plan, &mut changes, &options);
    // What went to --out is not on disk where it was read, so only the plan knows what remains.
    let left = after
        .filter(|_| failures.is_empty())
        .unwrap_or_else(|| Diagnosis::of(&session, &Overlay::default()));
    let mut report = Report {
        notices,
        ..reporter.report(Stage::Applied, &left, None, changes)
    };
    report.failures = [now.model.failures.clone(), failures].concat();
    report.failures.sort();
    reporter.finish(report, stream)
}

/// The one input and where its repair goes, if that is not back to the same place.
fn redirect(arguments: &Run, session: &Session) -> Result<Option<(Origin, Destination)>> {
    let out = arguments.writing.out.as_deref().map(|path| {
        if path == Path::new("-") {
            Destination::Stdout
        } else {
            Destination::File(path.into())
        }
    });
    Ok(match (&session.options.inputs[..], out) {
        ([Input::Stdin(bytes)], out) => Some((
            Origin::Stdin(bytes.clone()),
            out.unwrap_or(Destination::Stdout),
        )),
        ([], _) | (_, None) => None,
        ([Input::File(path)], Some(out)) => {
            let is_same = matches!(&out, Destination::File(file) if dunce::canonicalize(file).is_ok_and(|real| real == path.real()));
            ensure!(
                !is_same,
                "--out names the input itself; leave it out to repair {path} in place, with a backup"
            );
            Some((Origin::File(path.clone()), out))
        }
        _ => bail!(
            "--out takes the repair of one state or lock file; give exactly one such file as the input"
        ),
    })
}

/// Where in S3 the one downloaded state belongs, if that is known.
fn home(
    arguments: &Run,
    session: &Session,
    model: &Model,
    plan: &Plan,
    report: &mut Report,
) -> Result<Option<Location>> {
    let local: Vec<&FilePath> = model
        .states
        .iter()
        .filter(|file| {
            file.snapshot.remote.is_none() && plan.overlay.states.contains_key(&file.path)
        })
        .map(|file| &file.path)
        .collect();
    if local.len() != 1 {
        ensure!(
            local.is_empty() || arguments.place.s3_location.is_none(),
            "--s3-location is the place of one state, but {} would change; give that file alone",
            local.len()
        );
        return Ok(None);
    }
    let home = super::digest::home(&arguments.place, session)?;
    Ok(home.and_then(|home| {
        home.map_err(|why| {
            report
                .notices
                .push(format!("no upload command is printed, because {why}"))
        })
        .ok()
    }))
}

enum Refusal {
    NoTerminal,
    Declined,
}

fn confirm(
    arguments: &Run,
    report: &Report,
    out: Option<&Destination>,
    stream: Stream,
) -> Result<Option<Refusal>> {
    let question = match out {
        _ if arguments.writing.yes => None,
        Some(Destination::File(path)) if path.is_file() => {
            Some(format!("Overwrite {}?", path.display()))
        }
        Some(_) => None,
        None => Some(format!("Change {}?", count(report.changes.len(), "file"))),
    };
    if question.is_some() && !console::can_ask() {
        return Ok(Some(Refusal::NoTerminal));
    }
    let is_text = arguments.reporting.format == Format::Text;
    if is_text || question.is_some() {
        let stream = if is_text { stream } else { Stream::Stderr };
        stream.choose_colour();
        stream.print(&text::plan(report, arguments.reporting.all))?;
    }
    Ok(question
        .map(|question| console::ask(&question))
        .transpose()?
        .and_then(|agreed| (!agreed).then_some(Refusal::Declined)))
}

fn refuse(
    reporter: &Reporter,
    mut report: Report,
    refusal: Refusal,
    stream: Stream,
) -> Result<Exit> {
    match refusal {
        Refusal::NoTerminal => {
            let path = report
                .changes
                .first()
                .map_or("--out".into(), |change| change.path.to_string());
            report.failures.push(Failure {
                path,
                message: "nothing was written, because there is no terminal to ask on; add --yes"
                    .into(),
            });
        }
        Refusal::Declined if reporter.arguments.reporting.format == Format::Text => {
            console::remark("nothing was written");
            return Ok(Exit::Findings);
        }
        Refusal::Declined => {}
    }
    Ok(reporter.finish(report, stream)?.max(Exit::Findings))
}
