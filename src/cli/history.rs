//! `history`, which writes nothing, and `restore`, which writes only after `--yes` or a yes at the prompt.

use std::slice;

use anyhow::{Context, Result, bail, ensure};

use super::arguments::{
    CheckArgs, HistoryArgs, LookupArgs, OneStateArgs, PlainFormat, RestoreArgs, VerifyArgs,
    WriteArgs,
};
use super::console::{self, Stream};
use super::exit::Exit;
use super::settings::{Settings, SettingsArgs};
use crate::load::{OneState, Session, StoredVersions};
use crate::output::{HistoryReport, RestoreReport, to_json};
use crate::repair::{Restoration, newest_versions};

pub fn history(arguments: &HistoryArgs) -> Result<Exit> {
    let target = &arguments.target;
    let settings = settings(target, WriteArgs::default())?;
    let session = settings.session();
    let state = find_state(&session, target)?;

    let history = StoredVersions::of(session.options, &state);
    let (versions, has_more) = newest_versions(
        &history,
        if target.all {
            usize::MAX
        } else {
            arguments.limit.get()
        },
    );
    let workspace = Vec::from_iter(
        target
            .state
            .workspace
            .iter()
            .flat_map(|name| ["--workspace", name]),
    );
    let report = HistoryReport {
        schema_version: 1,
        path: state.path().to_string(),
        versions,
        has_more,
        restore_command: session.policy.state_command(
            &["restore"],
            &target.input.to_string_lossy(),
            &workspace,
        ),
    };

    Stream::Stdout.choose_colour();
    Stream::Stdout.print(&match target.format {
        PlainFormat::Json => to_json(&report),
        PlainFormat::Text => report.to_text(target.all),
    })?;

    match history.not_listed {
        Some(error) => {
            Err(error.context(format!("the versions of {} were not listed", report.path)))
        }
        None => Ok(Exit::Clean),
    }
}

pub fn restore(arguments: &RestoreArgs) -> Result<Exit> {
    let target = &arguments.target;
    let write = WriteArgs {
        lock: arguments.lock,
        ..WriteArgs::default()
    };
    let settings = settings(target, write)?;
    let session = settings.session();
    let state = find_state(&session, target)?;
    let path = state.path().to_string();

    let restoration = Restoration::prepare(&session, &state, &arguments.from, arguments.force)
        .context(path.clone())?;
    let mut report = RestoreReport {
        schema_version: 1,
        path: path.clone(),
        from: &arguments.from,
        serial: restoration.serial,
        objects: restoration.objects,
        changes: restoration.changes.as_deref(),
        notes: restoration.notes.clone(),
        written: false,
        backup: None,
        version_id: None,
    };

    let outcome = confirm_and_write(&session, arguments, &restoration, &mut report);
    match target.format {
        PlainFormat::Json => Stream::Stdout.print(&to_json(&report))?,
        PlainFormat::Text if report.written => Stream::Stdout.print(&report.outcome_text())?,
        PlainFormat::Text => {}
    }
    outcome.context(path)
}

fn confirm_and_write(
    session: &Session,
    arguments: &RestoreArgs,
    restoration: &Restoration,
    report: &mut RestoreReport,
) -> Result<Exit> {
    if restoration.is_in_place {
        console::note("nothing was written, because the state has this content already");
        return Ok(Exit::Clean);
    }

    // With JSON, stdout must hold nothing but the report.
    let is_text = arguments.target.format == PlainFormat::Text;
    if is_text || !arguments.yes {
        let stream = if is_text {
            Stream::Stdout
        } else {
            Stream::Stderr
        };
        stream.choose_colour();
        stream.print(&report.plan_text(arguments.target.all))?;
    }

    if !arguments.yes {
        ensure!(
            console::can_ask(),
            "nothing was written, because there is no terminal to ask on; add --yes"
        );
        if !console::ask("Restore it?")? {
            console::note("nothing was written");
            return Ok(Exit::Findings);
        }
    }

    let receipt = restoration.write(session, arguments.lock_timeout.unwrap_or_default())?;
    receipt.notes.iter().for_each(|note| console::note(note));
    (report.written, report.backup, report.version_id) = (true, receipt.backup, receipt.version_id);
    match receipt.unfinished {
        Some(rest) => bail!(rest),
        None => Ok(Exit::Clean),
    }
}

fn settings(target: &OneStateArgs, write: WriteArgs) -> Result<Settings> {
    Settings::new(&SettingsArgs {
        inputs: slice::from_ref(&target.input),
        check: &CheckArgs::default(),
        verify: &VerifyArgs::default(),
        report: None,
        lookup: &LookupArgs::default(),
        state: &target.state,
        write: &WriteArgs {
            backup_dir: target.backup_dir.clone(),
            ..write
        },
    })
}

fn find_state(session: &Session, target: &OneStateArgs) -> Result<OneState> {
    session
        .one_state()
        .with_context(|| target.input.display().to_string())
}
