//! Writes one change of a plan, in two steps: staging, which changes nothing, and putting in place.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::outcome::Written;
use super::places::BackupPlaces;
use super::plan::{Plan, PlannedChange, StateChange, TextChange};
use crate::backends::{
    Destination, HeldState, NewContent, RemoteStore, RepairedFile, Replaced, Replacement, Store,
};
use crate::io::atomic::{CHANGED, StagedText, TextReplacement, WrittenText};
use crate::io::backup::BackupPlace;
use crate::io::{files, git, system};
use crate::load::Session;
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

pub struct Writer<'a> {
    session: &'a Session<'a>,
    plan: &'a Plan,
    options: &'a ApplyOptions,
    backup_places: HashMap<&'a FilePath, BackupPlace>,
}

/// A change to anything but a state, ready to be put in place.
pub enum StagedFile<'a> {
    Text(StagedText<'a>),
    Redirected { to: &'a Destination, text: &'a [u8] },
    MakeExecutable(ExecuteBits),
}

impl<'a> Writer<'a> {
    pub fn new(
        session: &'a Session<'a>,
        plan: &'a Plan,
        options: &'a ApplyOptions,
        places: &BackupPlaces,
    ) -> Self {
        let paths = plan.changes.keys();
        Self {
            session,
            plan,
            options,
            backup_places: paths
                .filter_map(|path| Some((path, places.of(path)?)))
                .collect(),
        }
    }

    pub fn change(&self, path: &FilePath) -> &'a PlannedChange {
        &self.plan.changes[path]
    }

    /// The plan was checked against the inputs already, but a folder on the way may be a link.
    pub fn check_inside_inputs(&self, path: &FilePath) -> Result<()> {
        let (Some(planned), None) = (path.on_disk(), &self.options.out) else {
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

    pub fn stage_text(
        &'a self,
        path: &'a FilePath,
        change: &'a TextChange,
    ) -> Result<StagedFile<'a>> {
        if let Some(to) = &self.options.out {
            let text = change.after.bytes();
            return Ok(StagedFile::Redirected { to, text });
        }

        // Whether this write works or finds that someone changed the file, what we read is out of date.
        self.session.forget_file(path);

        let is_new = change.before.bytes().is_empty() && !path.real().exists();
        let place = self.backup_places.get(path);
        let replacement = TextReplacement {
            path: path.real(),
            before: (!is_new).then(|| change.before.bytes()),
            after: change.after.bytes(),
            backup_place: place.filter(|_| self.options.back_up_text),
        };
        replacement.stage().map(StagedFile::Text)
    }

    pub fn store(&self, path: &FilePath) -> Arc<dyn Store> {
        self.session.store(path, self.options.out.as_ref())
    }

    pub fn lock_state(
        &'a self,
        path: &FilePath,
        change: &'a StateChange,
        store: &'a dyn Store,
    ) -> Result<HeldState<'a>> {
        let replacement = Replacement {
            before: &change.before,
            content: if change.rewrites() {
                NewContent::Edited(&change.after.document)
            } else {
                NewContent::Digest(change.after.digests().and_then(|digests| digests.stored))
            },
            lock_timeout: self.options.lock_timeout,
            backup_place: self.backup_places.get(path),
            hash_original: self.upload_to(path).is_some(),
        };
        HeldState::lock(store, replacement)
    }

    fn upload_to(&self, path: &FilePath) -> Option<&Arc<dyn RemoteStore>> {
        self.options
            .upload_to
            .as_ref()
            .filter(|_| !path.is_remote())
    }

    /// Tells the session what a state holds now, and returns what the report says about it.
    pub fn record_state(
        &self,
        path: &FilePath,
        change: &StateChange,
        replaced: Replaced,
    ) -> Written {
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
        if change.rewrites() {
            record_digest(&mut snapshot, digest, receipt.unfinished.is_some());
        } else {
            snapshot.remote.clone_from(&change.after.remote);
        }
        self.session.remember_state(path, snapshot);

        let mut written = Written {
            backup: receipt.backup,
            version_id: receipt.version_id,
            digest,
            notes: receipt.notes,
            upload_script: None,
            unfinished: receipt.unfinished,
        };
        if let (Some(remote), Some(digest)) = (self.upload_to(path), digest) {
            let file = RepairedFile {
                path: &self.repaired_path(path),
                digest,
                original_digests: &original_digests,
            };
            let upload = remote.upload(&file);
            written.upload_script = upload.script;
            written.notes.extend(upload.notes);
        }
        written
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

impl<'a> StagedFile<'a> {
    /// Returns the text that was replaced, which is the one kind of change that can be undone.
    pub fn put_in_place(self, path: &FilePath) -> Result<Option<WrittenText<'a>>> {
        match self {
            Self::Text(staged) => return staged.put_in_place().map(Some),
            Self::Redirected { to, text } => to.write(text)?,
            Self::MakeExecutable(bits) => make_executable(path, bits)?,
        }
        Ok(None)
    }
}

fn make_executable(path: &FilePath, bits: ExecuteBits) -> Result<()> {
    if bits.on_disk {
        system::make_executable(path.real()).map_err(files::explain)?;
    }
    if bits.in_git_index {
        git::make_executable(path.real())?;
    }
    Ok(())
}
