//! The versions and snapshots that Azure keeps of a blob. Each is named by a time.

use std::cmp::Reverse;

use anyhow::Result;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use roxmltree::Node;

use super::container::{Container, text_of};
use crate::backends::versions::{StoredVersion, VersionKind};
use crate::io::http::Request;

const SNAPSHOT: &str = "snapshot-";
/// The id of the blob itself, in an account that keeps no versions.
const CURRENT: &str = "current";

struct Listed {
    version: StoredVersion,
    is_current: bool,
    md5: Option<String>,
}

pub fn list(container: &Container, name: &str) -> Result<Vec<StoredVersion>> {
    let read = |blob: Node| listed(blob).filter(|_| text_of(blob, "Name") == Some(name));
    // An account with a hierarchy of folders has no versions, and refuses to list them.
    let mut found = container
        .list_with(name, Some("snapshots,versions"), read)
        .or_else(|_| container.list_with(name, Some("snapshots"), read))?;
    found.sort_by_key(|listed| Reverse((listed.is_current, listed.version.time)));

    // Each lock changes the metadata, which makes another version with the same bytes.
    found.dedup_by(|older, newer| older.md5.is_some() && older.md5 == newer.md5);
    Ok(found.into_iter().map(|listed| listed.version).collect())
}

fn listed(blob: Node) -> Option<Listed> {
    let (snapshot, version) = (text_of(blob, "Snapshot"), text_of(blob, "VersionId"));
    let id = snapshot.map_or(version.unwrap_or(CURRENT).to_owned(), |time| {
        format!("{SNAPSHOT}{time}")
    });
    let written = || {
        DateTimeParser::new()
            .parse_timestamp(text_of(blob, "Last-Modified")?)
            .ok()
    };

    Some(Listed {
        version: StoredVersion {
            time: snapshot
                .or(version)
                .and_then(|time| time.parse::<Timestamp>().ok())
                .or_else(written),
            ..StoredVersion::new(VersionKind::Version, &id, None)
        },
        is_current: id == CURRENT || text_of(blob, "IsCurrentVersion") == Some("true"),
        md5: text_of(blob, "Content-MD5").map(str::to_owned),
    })
}

/// Makes a request for the blob one for its version `id`.
pub fn select(request: Request, id: &str) -> Request {
    match id.strip_prefix(SNAPSHOT) {
        Some(time) => request.query("snapshot", time),
        None => request.query_if("versionid", Some(id).filter(|id| *id != CURRENT)),
    }
}
