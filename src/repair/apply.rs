//! Carries out a plan.
//!
//! Files that share a fix are written one after the other, and a failure stops the rest of them.
//! All other files succeed or fail by themselves.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::plan::{Plan, PlannedChange, StateChange, TextChange};
use crate::backends::{self, Destination, RemoteStore, RepairedFile, Replaced, Replacement};
use crate::io::atomic::{CHANGED, TextReplacement};
use crate::io::{files, git, interrupts, progress, system};
use crate::load::Session;
use crate::model::Failure;
use crate::model::fix::ExecuteBits;
use crate::model::stored::Snapshot;
use crate::value::hash::StateDigest;
use crate::value::path::{FilePath, slashed};

pub struct ApplyOptions {
    /// Where the one repaired input goes, if not back to its place.
    pub out: Option<Destination>,
    pub lock_timeout: Duration,
    /// Whether lock and configuration files get a backup. States always do.
    pub back_up_text: bool,
    /// The remote state of which the one local state in the plan is a download.
    pub upload_to: Option<Arc<dyn RemoteStore>>,
}

/// What came of one change. Both `written` and `failure` are set if the state was written but
/// something is left to do, such as storing its digest.
pub struct Outcome {
    pub path: FilePath,
    pub written: Option<Written>,
    pub failure: Option<Failure>,
}

#[derive(Default)]
pub struct Written {
    /// The file that holds the original.
    pub backup: Option<String>,
    /// The version in the backend that holds the original.
    pub version_id: Option<String>,
    /// That of a state's new bytes.
    pub digest: Option<StateDigest>,
    pub notes: Vec<String>,
    /// The script that puts a repaired download back.
    pub upload_script: Option<String>,
    /// What is left to do.
    unfinished: Option<String>,
}

/// Returns one outcome for each change, in no particular order.
pub fn apply(session: &Session, plan: &Plan, options: &ApplyOptions) -> Vec<Outcome> {
    let writer = Writer {
        session,
        plan,
        options,
        bar: progress::steps("changes written", plan.changes.len()),
    };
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
        .flat_map(|group| writer.write_group(group))
        .collect();
    if !parallel.is_empty() {
        session.in_parallel(|| {
            outcomes.par_extend(
                parallel
                    .par_iter()
                    .with_max_len(1)
                    .flat_map_iter(|group| writer.write_group(group)),
            );
        });
    }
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

struct Writer<'a> {
    session: &'a Session<'a>,
    plan: &'a Plan,
    options: &'a ApplyOptions,
    bar: ProgressBar,
}

impl Writer<'_> {
    fn write_group(&self, group: &[&FilePath]) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        let mut failed: Option<&FilePath> = None;
        for &path in group {
            let result = match failed {
                None => self.write(path),
                Some(earlier) => Err(anyhow!(
                    "it shares a fix with {earlier}, which was not written"
                )),
            };
            if result.is_err() {
                failed.get_or_insert(path);
            }

            outcomes.push(Outcome::new(path, result));
            self.bar.inc(1);
        }
        outcomes
    }

    fn write(&self, path: &FilePath) -> Result<Written> {
        interrupts::check()?;
        if self.options.out.is_none() {
            self.check_inside_inputs(path)?;
        }

        match &self.plan.changes[path] {
            PlannedChange::Text(change) => self.write_text(path, change),
            PlannedChange::State(change) => self.write_state(path, change),
            PlannedChange::MakeExecutable(bits) => make_executable(path, *bits),
        }
    }

    /// The plan was checked against the inputs already, but a folder on the way may be a link.
    fn check_inside_inputs(&self, path: &FilePath) -> Result<()> {
        let Some(planned) = path.on_disk() else {
            return Ok(());
        };
        let folder = planned
            .parent()
            .and_then(|folder| dunce::canonicalize(folder).ok())
            .context(CHANGED)?;
        let real = folder.join(planned.file_name().unwrap_or_default());

        ensure!(
            self.session.policy.scope.may_write(&real),
            "it really lies at {}, outside the inputs; give that path to repair it",
            slashed(&real)
        );
        Ok(())
    }

    fn write_text(&self, path: &FilePath, change: &TextChange) -> Result<Written> {
        if let Some(out) = &self.options.out {
            out.write(change.after.bytes())?;
            return Ok(Written::default());
        }

        // Whether this write works or finds that someone changed the file, what we read is out of date.
        self.session.forget_file(path);

        let is_new = change.before.bytes().is_empty() && !path.real().exists();
        let replacement = TextReplacement {
            path,
            before: if is_new {
                None
            } else {
                Some(change.before.bytes())
            },
            after: change.after.bytes(),
            back_up: self.options.back_up_text,
        };
        Ok(Written {
            backup: replacement.write()?,
            ..Written::default()
        })
    }

    fn write_state(&self, path: &FilePath, change: &StateChange) -> Result<Written> {
        let upload_to = if path.is_remote() {
            None
        } else {
            self.options.upload_to.as_ref()
        };
        let store = self.session.store(path, self.options.out.as_ref());
        let replaced = backends::replace(
            &*store,
            &Replacement {
                before: &change.before,
                wanted: change.rewrites().then_some(&change.after.document),
                lock_timeout: self.options.lock_timeout,
                hash_original: upload_to.is_some(),
            },
        )?;

        let Replaced {
            receipt,
            document,
            digest,
            original_digests,
        } = replaced;
        let mut snapshot = Snapshot {
            document,
            holder: None,
            remote: change.before.remote.clone(),
        };
        record_digest(&mut snapshot, digest, receipt.unfinished.is_some());
        self.session.remember_state(path, snapshot);

        let mut written = Written {
            backup: receipt.backup,
            version_id: receipt.version_id,
            digest,
            notes: receipt.notes,
            upload_script: None,
            unfinished: receipt.unfinished,
        };
        if let (Some(remote), Some(digest)) = (upload_to, digest) {
            let file = RepairedFile {
                path: &self.repaired_path(path),
                digest,
                original_digests: &original_digests,
            };
            let upload = remote.upload(&file);
            written.upload_script = Some(upload.script);
            written.notes.extend(upload.notes);
        }
        Ok(written)
    }

    /// Where the user will find the repaired copy of `input`.
    fn repaired_path(&self, input: &FilePath) -> String {
        match &self.options.out {
            Some(Destination::File(path)) => slashed(path),
            Some(Destination::Stdout) => "REPAIRED-FILE".to_owned(),
            None => input.argument(),
        }
    }
}

/// After a write that did not finish, the backend must be assumed to hold its old digest still.
fn record_digest(snapshot: &mut Snapshot, digest: Option<StateDigest>, unfinished: bool) {
    let Some(digests) = snapshot.digest_mut() else {
        return;
    };
    digests.computed = digest;
    digests.unfinished = unfinished;
    if !unfinished {
        digests.stored = digest;
    }
}

fn make_executable(path: &FilePath, bits: ExecuteBits) -> Result<Written> {
    if bits.on_disk {
        system::make_executable(path.real()).map_err(files::explain)?;
    }
    if bits.in_git_index {
        git::make_executable(path.real())?;
    }
    Ok(Written::default())
}

impl Outcome {
    fn new(path: &FilePath, result: Result<Written>) -> Self {
        let failure = match &result {
            Ok(written) => written
                .unfinished
                .as_ref()
                .map(|left| Failure::new(path, left)),
            Err(error) => Some(Failure::new(path, error)),
        };
        Self {
            path: path.clone(),
            written: result.ok(),
            failure,
        }
    }
}
