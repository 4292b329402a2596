//! Reads a state, its digest and its lock from S3 and DynamoDB, without writing anything.

use anyhow::{Result, ensure};
use aws_sdk_s3::operation::get_object::GetObjectOutput;

use super::locks::Sighting;
use super::object::{self, Object};
use super::{items, locks};
use crate::backends::budget::{self, Reservation};
use crate::backends::replace::digest_of;
use crate::backends::s3::journal::Journal;
use crate::model::stored::{DigestCheck, Remote, Snapshot};
use crate::state;
use crate::value::hash::StateDigest;
use crate::value::shell::Shell;

const FILE_DENIED: &str = "the .tflock file was denied, as an absent one is to whoever may not list it, so a lock may have gone unseen";

/// The object as it is now. A missing one has no headers and no bytes.
pub struct Fetched {
    pub headers: Option<GetObjectOutput>,
    pub bytes: Vec<u8>,
    pub memory: Reservation,
}

pub fn fetch(object: &Object) -> Result<Fetched> {
    let mut headers = object.open(&object.location.key)?;
    let memory = budget::reserve(headers.as_ref().map_or(0, object::size));
    let bytes = match &mut headers {
        Some(opened) => object.read_body(opened)?,
        None => Vec::new(),
    };
    Ok(Fetched {
        headers,
        bytes,
        memory,
    })
}

pub fn snapshot(object: &Object, journal: Option<&Journal>, shell: Shell) -> Result<Snapshot> {
    let first = read_once(object, journal, shell)?;
    if first.digest_mismatch().is_none() {
        return Ok(first);
    }

    // Someone's write may have fallen between our read of the object and that of its digest.
    read_once(object, journal, shell)
}

fn read_once(object: &Object, journal: Option<&Journal>, shell: Shell) -> Result<Snapshot> {
    let Fetched {
        headers,
        bytes,
        memory,
    } = fetch(object)?;
    ensure!(
        headers.is_some() || object.location.has_clean_key(),
        "there is no object with exactly this key; Terraform up to 1.5 dropped `./` and `//` from keys, \
         so look for it without them"
    );
    let document = state::parse(&bytes);
    let computed = digest_of(&bytes);

    // Other states can use the memory while we wait for DynamoDB.
    drop(bytes);
    drop(memory);

    let stored = items::stored_digest(object, computed)?;
    let sighting = locks::look(object, shell)?;
    let (holder, break_lock) = match &sighting {
        Sighting::HeldBy { holder, break_lock } => (Some(holder.clone()), break_lock.clone()),
        Sighting::Free | Sighting::FileDenied => (None, None),
    };
    let remote = Remote {
        exists: headers.is_some(),
        modified: headers
            .and_then(|headers| headers.last_modified)
            .map(|time| time.to_string()),
        digest: Some(DigestCheck {
            computed,
            stored,
            unfinished: is_our_unfinished_write(journal, stored, computed),
        }),
        not_seen: matches!(sighting, Sighting::FileDenied).then(|| FILE_DENIED.to_owned()),
        break_lock,
        ..Remote::default()
    };
    Ok(Snapshot {
        document,
        holder,
        remote: Some(remote),
    })
}

fn is_our_unfinished_write(
    journal: Option<&Journal>,
    stored: Option<StateDigest>,
    computed: Option<StateDigest>,
) -> bool {
    let (Some(journal), Some(stored), Some(computed)) = (journal, stored, computed) else {
        return false;
    };
    stored != computed && journal.has_pending_write(stored, computed)
}
