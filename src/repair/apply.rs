//! Carries out a plan.
//!
//! Files that share a fix form a group, which is written together or not at all. Each group
//! succeeds or fails by itself.

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::group::write_group;
use super::outcome::Outcome;
use super::plan::{Plan, PlannedChange};
use super::writer::{ApplyOptions, Writer};
use crate::io::{progress, system};
use crate::load::Session;
use crate::value::path::FilePath;

/// Returns one outcome for each change, in no particular order.
pub fn apply(session: &Session, plan: &Plan, options: &ApplyOptions) -> Vec<Outcome> {
    // Each file of a group is open until the whole group is written.
    system::allow_more_open_files();

    let writer = Writer::new(session, plan, options);
    let bar = progress::steps("changes written", plan.changes.len());
    let (serial, parallel): (Vec<_>, Vec<_>) = plan
        .order
        .groups(plan.changes.keys())
        .into_iter()
        .partition(|group| {
            group
                .iter()
                .any(|path| must_be_written_alone(path, &plan.changes[path]))
        });

    let mut outcomes: Vec<Outcome> = serial
        .iter()
        .flat_map(|group| write_and_count(&writer, group, &bar))
        .collect();
    if !parallel.is_empty() {
        session.in_parallel(|| {
            outcomes.par_extend(
                parallel
                    .par_iter()
                    .with_max_len(1)
                    .flat_map_iter(|group| write_and_count(&writer, group, &bar)),
            );
        });
    }
    outcomes
}

fn write_and_count(writer: &Writer, group: &[&FilePath], bar: &ProgressBar) -> Vec<Outcome> {
    let outcomes = write_group(writer, group);
    bar.inc(group.len() as u64);
    outcomes
}

fn must_be_written_alone(path: &FilePath, change: &PlannedChange) -> bool {
    match change {
        // Two names of one local state must not be open at once: closing either drops the lock on both.
        PlannedChange::State(_) => !path.is_remote(),
        // Git lets one process at a time change its index.
        PlannedChange::MakeExecutable(_) => true,
        PlannedChange::Text(_) => false,
    }
}
