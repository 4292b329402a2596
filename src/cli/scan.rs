//! `scan` and `plan`, which write nothing.

use anyhow::Result;

use super::arguments::RunArgs;
use super::console::Stream;
use super::exit::Exit;
use super::reporter::Reporter;
use crate::repair::{Diagnosis, make_plan};

pub fn scan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let now = Diagnosis::of(&session);
    reporter
        .finish(reporter.scanned(&now), Stream::Stdout)?
        .now()
}

pub fn plan(arguments: &RunArgs) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = reporter.settings.session();

    let planned = make_plan(&session);
    reporter.finish(reporter.planned(&planned), Stream::Stdout)
}
