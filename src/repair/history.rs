//! Works out what changed in each of the newest versions of one state.
//!
//! Only the versions that are shown are downloaded, and each is dropped once it is hashed.

use rayon::prelude::*;
use serde::Serialize;

use crate::backends::{Extent, StoredVersion, VersionKind};
use crate::load::StoredVersions;
use crate::state::comparison::{Change, Contents};
use crate::state::head::Head;
use crate::state::{self};

/// A listing may name versions that are not there. After this many, the search for more ends.
const MOST_MISSES: usize = 100;

/// Its fields are those of `versions[]` in the JSON of `history`.
#[derive(Serialize)]
pub struct ShownVersion {
    pub id: String,
    pub kind: VersionKind,
    pub time: Option<String>,
    pub serial: Option<u64>,
    pub terraform_version: Option<String>,
    /// Whether the next older version that is shown has another lineage.
    pub has_new_lineage: bool,
    pub objects: Option<usize>,
    /// Why it cannot be restored.
    pub problem: Option<String>,
    /// Since the next older version that is shown and loads. None if there is none.
    pub changes: Option<Vec<Change>>,
}

struct Downloaded {
    shown: ShownVersion,
    lineage: Option<String>,
    contents: Option<Contents>,
}

/// The newest `limit` versions, and whether the listing has more.
pub fn newest_versions(stored: &StoredVersions, limit: usize) -> (Vec<ShownVersion>, bool) {
    let mut found: Vec<Downloaded> = Vec::new();
    let mut tried = 0;
    while tried < stored.versions.len() && found.len() < limit && tried - found.len() < MOST_MISSES
    {
        let batch = &stored.versions[tried..];
        let batch = &batch[..batch.len().min(limit - found.len()).min(MOST_MISSES)];
        found.par_extend(
            batch
                .par_iter()
                .filter_map(|version| download(stored, version)),
        );
        tried += batch.len();
    }

    let mut shown = Vec::new();
    let mut older: Option<(Contents, Option<String>)> = None;
    for mut version in found.into_iter().rev() {
        if let Some(contents) = version.contents {
            if let Some((before, lineage)) = &older {
                version.shown.changes = Some(before.changes_to(&contents));
                version.shown.has_new_lineage = *lineage != version.lineage;
            }
            older = Some((contents, version.lineage));
        }
        shown.push(version.shown);
    }

    shown.reverse();
    let has_more = shown.len() == limit && tried < stored.versions.len();
    (shown, has_more)
}

/// None if it is not there.
fn download(stored: &StoredVersions, version: &StoredVersion) -> Option<Downloaded> {
    let mut shown = ShownVersion {
        id: version.id.clone(),
        kind: version.kind,
        time: version.time.map(|time| format!("{time:.0}")),
        serial: version.serial,
        terraform_version: None,
        has_new_lineage: false,
        objects: None,
        problem: None,
        changes: None,
    };
    let (mut lineage, mut contents) = (None, None);

    match stored.bytes(version, Extent::Whole) {
        Err(error) => shown.problem = Some(format!("{error:#}")),
        Ok(None) if version.kind == VersionKind::Deletion => {}
        Ok(None) => return None,
        Ok(Some(bytes)) => {
            let (head, document) = (Head::of(&bytes), state::parse(&bytes));
            (shown.serial, lineage) = (head.serial, head.lineage);
            shown.problem = document.content.why_no_state();

            if let Some(state) = document.state() {
                shown.serial = Some(state.serial);
                shown.terraform_version = state.writer.as_ref().map(ToString::to_string);
                contents = Some(Contents::of(&bytes, state));
                shown.objects = contents.as_ref().map(Contents::object_count);
            }
        }
    }
    Some(Downloaded {
        shown,
        lineage,
        contents,
    })
}
