//! `scan` and `plan`, which write nothing.

use anyhow::Result;

use super::Exit;
use super::console::Stream;
use super::reporter::Reporter;
use crate::cli::arguments::Run;
use crate::load::{Overlay, Session};
use crate::output::report::Stage;
use crate::repair::describe;
use crate::repair::plan::{Diagnosis, Plan};
use crate::rules::Context;

pub fn scan(arguments: &Run) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = Session::new(&reporter.settings.options, &reporter.settings.policy);
    let now = Diagnosis::of(&session, &Overlay::default());
    reporter.finish(
        reporter.report(Stage::Scanned, &now, None, Vec::new()),
        Stream::Stdout,
    )
}

pub fn plan(arguments: &Run) -> Result<Exit> {
    let reporter = Reporter::new(arguments)?;
    let session = Session::new(&reporter.settings.options, &reporter.settings.policy);
    let now = Diagnosis::of(&session, &Overlay::default());
    let (plan, after) = Plan::make(&session, &now);
    let changes = describe::changes(
        &Context {
            model: &now.model,
            policy: session.policy,
        },
        &plan,
    );
    reporter.finish(
        reporter.report(Stage::Planned, &now, after.as_ref(), changes),
        Stream::Stdout,
    )
}
