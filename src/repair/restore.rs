//! Puts an earlier version of a state, or a file, in the state's place.
//!
//! The serial becomes the highest ever stored plus one. With an old serial, a plan that was applied
//! already could be applied again.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::places::BackupPlaces;
use crate::backends::{Extent, HeldState, NewContent, Receipt, Replacement, VersionKind};
use crate::io::atomic::CHANGED;
use crate::load::{OneState, Session, StoredVersions, file_bytes};
use crate::model::stored::Snapshot;
use crate::state::comparison::{Change, Contents};
use crate::state::head::Head;
use crate::state::mend::with_serial;
use crate::state::{self, Content, State, StateDocument};
use crate::value::hash::Fingerprint;
use crate::value::words::{clip, count};

/// What is to be written, and what the user should know first.
pub struct Restoration<'a> {
    state: &'a OneState,
    before: Snapshot,
    bytes: Vec<u8>,
    pub serial: u64,
    /// From the present state. None if that cannot be read.
    pub changes: Option<Vec<Change>>,
    pub objects: usize,
    pub notes: Vec<String>,
    /// Whether the state is this one already, but for its serial.
    pub is_in_place: bool,
}

impl<'a> Restoration<'a> {
    /// `from` is the id of a version or the path of a file.
    pub fn prepare(
        session: &Session,
        state: &'a OneState,
        from: &str,
        is_forced: bool,
    ) -> Result<Self> {
        let history = StoredVersions::of(session.options, state);
        let source = source_bytes(session, &history, from)?;
        let document = state::parse(&source);
        let wanted = restorable(&document).with_context(|| format!("{from} cannot be restored"))?;

        let (before, present) = read_present(state)?;
        let mut notes = Vec::new();
        if let Some(doubt) = doubt_about(&before.document, &present, wanted) {
            ensure!(is_forced, "{doubt}; if that is what you mean, give --force");
            notes.push(doubt.to_owned());
        }

        let present_serial = Head::of(&present)
            .serial
            .max(before.document.state().map(|state| state.serial));
        let highest = session
            .in_parallel(|| highest_serial(&history, &mut notes))
            .max(present_serial);
        let serial = highest
            .unwrap_or(0)
            .max(wanted.serial)
            .checked_add(1)
            .context("its serial cannot be raised any further")?;

        let contents = Contents::of(&source, wanted);
        let changes = match &before.document.content {
            Content::State(state) => Some(Contents::of(&present, state).changes_to(&contents)),
            Content::Empty => {
                notes.push(
                    "there is no state in this place, so check that it is the right one".into(),
                );
                Some(Contents::default().changes_to(&contents))
            }
            other => {
                notes.extend(
                    other
                        .why_no_state()
                        .map(|why| format!("the present state cannot be compared: {why}")),
                );
                None
            }
        };
        if let OneState::Remote(store) = state {
            if let Some(why) = store.why_no_lock() {
                bail!(why);
            }
            notes.extend(store.notes_for_plan());
        }

        let is_same = present_serial
            .is_some_and(|serial| with_serial(&source, serial).is_ok_and(|bytes| bytes == present));
        Ok(Self {
            state,
            is_in_place: is_same && before.digest_mismatch().is_none(),
            before,
            bytes: with_serial(&source, serial)?,
            serial,
            changes,
            objects: contents.object_count(),
            notes,
        })
    }

    pub fn write(&self, session: &Session, lock_timeout: Duration) -> Result<Receipt> {
        if let OneState::Local(store) = self.state {
            store.create_if_missing()?;
        }

        let backup_place = BackupPlaces::new(session.options).of(&self.state.path());
        let replacement = Replacement {
            before: &self.before,
            content: NewContent::Restored(&self.bytes),
            lock_timeout,
            backup_place: backup_place.as_ref(),
            hash_original: false,
        };
        let mut held = HeldState::lock(self.state.store(), replacement)?;

        match (held.write(true), held.release()) {
            (written, Ok(())) => {
                let mut receipt = written?.receipt;
                receipt
                    .backup
                    .take_if(|_| matches!(self.before.document.content, Content::Empty));
                Ok(receipt)
            }
            (Err(error), Err(still_locked)) => bail!("{error:#}\n{still_locked:#}"),
            (Ok(replaced), Err(still_locked)) => {
                let mut receipt = replaced.receipt;
                let earlier = receipt.unfinished.map_or(String::new(), |text| text + "\n");
                receipt.unfinished = Some(format!("{earlier}{still_locked:#}"));
                Ok(receipt)
            }
        }
    }
}

/// A file is looked for in the working folder, and then in the root.
fn source_bytes(session: &Session, history: &StoredVersions, from: &str) -> Result<Vec<u8>> {
    let listed = history.versions.iter().find(|version| version.id == from);
    if let Some(version) = listed {
        ensure!(
            version.kind != VersionKind::Deletion,
            "{from} marks a deletion; take the version before it"
        );
        if let Some(bytes) = history.bytes(version, Extent::Whole)? {
            return Ok(bytes);
        }
    }

    let in_root = session
        .options
        .inputs
        .iter()
        .filter_map(|input| Some(input.folder()?.real().join(from)));
    if let Some(path) = [Path::new(from).to_owned()]
        .into_iter()
        .chain(in_root)
        .find(|path| path.exists())
    {
        return file_bytes(&path).with_context(|| from.to_owned());
    }

    let from = clip(from, 200);
    match &history.not_listed {
        Some(error) => bail!("{from} is no file, and the versions could not be listed: {error:#}"),
        None => {
            bail!("{from} is neither a file nor a version of this state; `history` lists those")
        }
    }
}

fn restorable(document: &StateDocument) -> Result<&State> {
    match &document.content {
        Content::State(_) if document.lossy => bail!("it is not valid {}", document.encoding),
        Content::State(state) => Ok(state),
        Content::Encrypted => bail!(
            "OpenTofu has encrypted it together with its serial, which therefore cannot be raised; decrypt it, \
             and give it to `tofu state push`"
        ),
        other => bail!(
            "{}; take another version",
            other.why_no_state().unwrap_or_default()
        ),
    }
}

fn read_present(state: &OneState) -> Result<(Snapshot, Vec<u8>)> {
    if state.path().on_disk().is_some_and(|path| !path.exists()) {
        let missing = Snapshot {
            document: state::parse(&[]),
            holder: None,
            remote: None,
        };
        return Ok((missing, Vec::new()));
    }

    let (snapshot, bytes) = (state.store().read()?, state.store().bytes()?);
    ensure!(
        Fingerprint::of(&bytes) == snapshot.document.fingerprint,
        CHANGED
    );
    Ok((snapshot, bytes))
}

/// Like `state push`, it accepts anything over a state that is blank or has no lineage.
fn doubt_about(present: &StateDocument, bytes: &[u8], wanted: &State) -> Option<&'static str> {
    let lineage = match &present.content {
        content if content.is_encrypted() => {
            return Some("the present state is encrypted, and this one would be stored in clear");
        }
        Content::State(state) if state.is_blank() => return None,
        Content::State(state) => state.lineage.to_string(),
        _ => Head::of(bytes).lineage?,
    };
    (!lineage.is_empty() && *lineage != *wanted.lineage)
        .then_some("it has another lineage than the present state, and so may belong to another root or workspace")
}

/// A forced push or a deletion lowers the serial, so the start of every version is read.
fn highest_serial(history: &StoredVersions, notes: &mut Vec<String>) -> Option<u64> {
    let serials: Vec<Result<Option<u64>>> = (history.versions.par_iter())
        .map(|version| match version.serial {
            Some(serial) => Ok(Some(serial)),
            None => Ok(history
                .bytes(version, Extent::Start)?
                .and_then(|start| Head::of(&start).serial)),
        })
        .collect();

    let unread = serials.iter().filter(|serial| serial.is_err()).count();
    if let Some(error) = &history.not_listed {
        notes.push(format!(
            "the versions were not listed, so one may have a higher serial: {error:#}"
        ));
    } else if unread > 0 {
        notes.push(format!(
            "{} could not be read, and may have a higher serial",
            count(unread, "version")
        ));
    }
    serials.into_iter().flatten().flatten().max()
}
