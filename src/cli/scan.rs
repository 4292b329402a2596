//! `scan` and `plan`, which write nothing.

use std::collections::HashSet;
use std::mem;

use anyhow::Result;

use super::arguments::RunArgs;
use super::console::Stream;
use super::exit::Exit;
use super::reporter::Reporter;
use crate::load::{LoadOptions, Session};
use crate::model::policy::{Policy, RemoteKinds};
use crate::output::Report;
use crate::repair::{Diagnosis, make_plan};

pub fn scan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let report = match scan_in_parts(&reporter, &session) {
        Some(report) => report,
        None => {
            let mut now = Diagnosis::of(&session);
            if let Some(verifier) = reporter.settings.verifier()? {
                now.verify(&session, &verifier);
            }
            let report = reporter.scanned(&now);
            // Freeing a large model takes time, and the process is about to end.
            mem::forget(now);
            report
        }
    };
    reporter.finish_scan(report)?.now()
}

/// Judges a very large input part by part, so that only one part is in memory at a time.
fn scan_in_parts(reporter: &Reporter, session: &Session) -> Option<Report> {
    if !has_independent_roots(session.options, session.policy) {
        return None;
    }

    let mut claimed = HashSet::new();
    let reports = session.parts()?.into_iter().map(|part| {
        let model = session.load_part(&part, &mut claimed);
        reporter.scanned(&Diagnosis::of_model(session, model))
    });
    Report::join(reports.collect())
}

/// False if an option ties roots together that no file ties, or must see them all to judge itself.
fn has_independent_roots(options: &LoadOptions, policy: &Policy) -> bool {
    options.inputs.iter().all(|input| input.folder().is_some())
        && options.changes.is_none()
        && options.config_dir.is_none()
        && options
            .environments
            .iter()
            .all(|pattern| pattern.typed.is_none())
        && policy.verify.is_none()
        && matches!(policy.remote, RemoteKinds::None)
        && policy.upgrades.named.is_empty()
}

pub fn plan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let planned = make_plan(&session, reporter.settings.verifier()?.as_ref());
    reporter.finish(reporter.planned(&planned), Stream::Stdout)
}
