//! `scan` and `plan`, which write nothing.

use std::mem;

use anyhow::Result;

use super::arguments::RunArgs;
use super::console::Stream;
use super::exit::Exit;
use super::reporter::Reporter;
use crate::repair::{Diagnosis, make_plan};

pub fn scan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let mut now = Diagnosis::of(&session);
    if let Some(verifier) = reporter.settings.verifier()? {
        now.verify(&session, &verifier);
    }

    let report = reporter.scanned(&now);
    // Freeing a large model takes time, and the process is about to end.
    mem::forget(now);
    reporter.finish_scan(report)?.now()
}

pub fn plan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let planned = make_plan(&session, reporter.settings.verifier()?.as_ref());
    reporter.finish(reporter.planned(&planned), Stream::Stdout)
}
