//! Carries out a plan. Each file succeeds or fails by itself.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::plan::{Plan, rewrites};
use crate::backends::redirect::Destination;
use crate::backends::s3::location::Location;
use crate::backends::s3::upload::Upload;
use crate::backends::{self, Replaced, Replacement, s3};
use crate::io::{files, git};
use crate::io::{progress, system};
use crate::load::Session;
use crate::model::stored::{DigestCheck, Remote, Snapshot, StateFile};
use crate::model::{Failure, Model};
use crate::output::report::Change;
use crate::value::path::{FilePath, slashed};

pub struct Options {
    pub out: Option<Destination>,
    pub lock_timeout: Duration,
    /// Whether lock and configuration files get a backup. States always do.
    pub back_up_text: bool,
    /// Where a downloaded state belongs.
    pub home: Option<Location>,
}

struct Applier<'a> {
    session: &'a Session<'a>,
    plan: &'a Plan,
    states: HashMap<&'a FilePath, &'a StateFile>,
    options: &'a Options,
}

/// Writes each change and fills in what came of it.
pub fn apply(
    session: &Session,
    model: &Model,
    plan: &Plan,
    changes: &mut [Change],
    options: &Options,
) -> Vec<Failure> {
    let states = model
        .states
        .iter()
        .filter(|file| plan.overlay.states.contains_key(&file.path))
        .map(|file| (&file.path, file))
        .collect();
    let applier = Applier {
        session,
        plan,
        states,
        options,
    };
    let bar = progress::steps("changes written", changes.len());
    let write = |change: &mut Change| {
        let outcome = applier.write(change);
        bar.inc(1);
        outcome.err().map(|error| Failure::new(&change.path, error))
    };
    let is_remote = |change: &Change| {
        applier
            .states
            .get(&change.path)
            .is_some_and(|file| file.snapshot.remote.is_some())
    };
    // Two names of one local state must not be open at once: closing either drops the lock on both.
    let is_serial = |change: &Change| {
        (change.is_state && !is_remote(change)) || plan.executables.contains_key(&change.path)
    };
    let (serial, parallel): (Vec<&mut Change>, Vec<&mut Change>) =
        changes.iter_mut().partition(|change| is_serial(change));
    let mut failures: Vec<Failure> = serial.into_iter().filter_map(write).collect();
    if !parallel.is_empty() {
        failures.extend(session.on_s3_pool(|| {
            parallel
                .into_par_iter()
                .with_max_len(1)
                .filter_map(write)
                .collect::<Vec<_>>()
        }));
    }
    failures
}

impl Applier<'_> {
    fn write(&self, change: &mut Change) -> Result<()> {
        let path = &change.path.clone();
        change.commands.clear();
        ensure!(!s3::was_interrupted(), backends::INTERRUPTED);
        if path.real().is_absolute() && self.options.out.is_none() {
            // A folder on the way may be a link.
            let folder = path
                .real()
                .parent()
                .and_then(|folder| dunce::canonicalize(folder).ok())
                .context(files::CHANGED)?;
            let real = folder.join(path.real().file_name().unwrap_or_default());
            ensure!(
                self.session.policy.scope.may_write(&real),
                "it really lies at {}, outside the inputs; give that path to repair it",
                slashed(&real)
            );
        }
        if let Some(file) = self.states.get(path) {
            return self.write_state(file, change);
        }
        if let Some((on_disk, in_index)) = self.plan.executables.get(path) {
            on_disk
                .then(|| system::make_executable(path.real()).map_err(files::explain))
                .transpose()?;
            in_index
                .then(|| git::make_executable(path.real()))
                .transpose()?;
        } else if let Some(out) = &self.options.out {
            out.write(&self.plan.overlay.files[path])?;
        } else {
            let before = Some(self.plan.originals[path].bytes())
                .filter(|bytes| !bytes.is_empty() || path.real().exists());
            change.backup = files::replace_text(
                path,
                before,
                &self.plan.overlay.files[path],
                self.options.back_up_text,
            )?;
        }
        change.applied = true;
        Ok(())
    }

    fn write_state(&self, file: &StateFile, change: &mut Change) -> Result<()> {
        let (before, wanted) = (&*file.snapshot, &self.plan.overlay.states[&file.path]);
        let store = self.session.store(
            &file.path,
            before.remote.as_ref().map(|remote| &remote.location),
            self.options.out.as_ref(),
        )?;
        let home = self
            .options
            .home
            .as_ref()
            .filter(|_| before.remote.is_none());
        let replacement = Replacement {
            before,
            wanted: rewrites(before, wanted).then_some(&wanted.document),
            lock_timeout: self.options.lock_timeout,
            hash_original: home.is_some(),
        };
        let Replaced {
            receipt,
            document,
            digest,
            original_digests,
        } = backends::replace(&*store, &replacement)?;
        (change.applied, change.backup, change.version_id) =
            (true, receipt.backup, receipt.version_id);
        change.digest = digest.map(|digest| digest.to_string());
        change.outcome = receipt.notes;
        if let Some((location, digest)) = home.zip(digest) {
            let name = match &self.options.out {
                Some(Destination::File(path)) => slashed(path),
                Some(Destination::Stdout) => "REPAIRED-FILE".to_owned(),
                None => file.path.argument(),
            };
            let shell = self.session.policy.shell;
            change.commands.push(
                Upload {
                    location,
                    file: &name,
                    digest,
                    original_digests: &original_digests,
                    shell,
                }
                .script(),
            );
            change.outcome.extend(upload_notes(location));
        }
        let remote = before.remote.clone().map(|remote| {
            let old = remote.digest.and_then(|check| check.stored);
            let unfinished = receipt.unfinished.is_some();
            let stored = if unfinished && old.is_some() {
                old
            } else {
                digest
            };
            Remote {
                digest: Some(DigestCheck {
                    computed: digest,
                    stored,
                    unfinished,
                }),
                ..remote
            }
        });
        self.session.remember(
            &file.path,
            Snapshot {
                document,
                holder: None,
                remote,
            },
        );
        receipt
            .unfinished
            .map_or(Ok(()), |left| Err(anyhow::anyhow!(left)))
    }
}

fn upload_notes(location: &Location) -> Vec<String> {
    let mut notes = vec![format!("it belongs at {}", location.path())];
    notes.extend(location.table.as_ref().map(|table| {
        format!(
            "its digest is the item {} in the table {table}",
            location.digest_id()
        )
    }));
    if location.table.is_none() && !location.use_lockfile {
        notes.push(
            "no lock is known, so the upload takes none and sets no digest; give --dynamodb-table or --use-lockfile"
                .into(),
        );
    }
    if location.customer_key.is_some() {
        notes.push("set SSE_KEY_FILE to a file that holds the 32 bytes of the customer key".into());
    }
    notes
}
