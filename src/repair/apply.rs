//! Carries out a plan.
//!
//! Files that share a fix form a group, which is written together or not at all. Each group
//! succeeds or fails by itself.

use anyhow::anyhow;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::group::write_group;
use super::outcome::Outcome;
use super::places::BackupPlaces;
use super::plan::{Plan, PlannedChange};
use super::record;
use super::writer::{ApplyOptions, Writer};
use crate::io::{progress, system};
use crate::load::Session;
use crate::value::path::FilePath;

/// Returns one outcome for each change, in no particular order.
pub fn apply(session: &Session, plan: &Plan, options: &ApplyOptions) -> Vec<Outcome> {
    // Each file of a group is open until the whole group is written.
    system::allow_more_open_files();

    let places = BackupPlaces::new(session.options);
    let groups = plan.order.groups(plan.changes.keys());

    let outcomes = match record::keep(plan, &groups, &places) {
        Ok(records) => {
            let writer = Writer::new(session, plan, options, &places);
            let outcomes = write_all(session, plan, &writer, &groups);
            for record in records {
                record.close(&outcomes);
            }
            outcomes
        }
        Err(cause) => {
            let paths = plan.changes.keys();
            paths
                .map(|path| Outcome::new(path, Err(anyhow!("{cause:#}"))))
                .collect()
        }
    };

    places.remove_unused_folders();
    outcomes
}

fn write_all(
    session: &Session,
    plan: &Plan,
    writer: &Writer,
    groups: &[Vec<&FilePath>],
) -> Vec<Outcome> {
    let bar = progress::steps("changes written", plan.changes.len());
    let (serial, parallel): (Vec<_>, Vec<_>) = groups.iter().partition(|group| {
        group
            .iter()
            .any(|path| must_be_written_alone(path, &plan.changes[path]))
    });

    let mut outcomes: Vec<Outcome> = serial
        .iter()
        .flat_map(|group| write_and_count(writer, group, &bar))
        .collect();
    if !parallel.is_empty() {
        session.in_parallel(|| {
            outcomes.par_extend(
                parallel
                    .par_iter()
                    .with_max_len(1)
                    .flat_map_iter(|group| write_and_count(writer, group, &bar)),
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
