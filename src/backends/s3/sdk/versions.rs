//! Lists and reads the versions that a bucket keeps of a state.

use std::cmp::Reverse;

use anyhow::Result;
use aws_sdk_s3::primitives::DateTime;
use jiff::Timestamp;

use super::object::{Object, start_range};
use crate::backends::versions::{Extent, StoredVersion, VersionKind};

pub fn list(object: &Object) -> Result<Vec<StoredVersion>> {
    let key = object.location.key.as_str();
    let first = object
        .s3()
        .list_object_versions()
        .bucket(&object.location.bucket)
        .prefix(key);

    // Each comes with whether it is the latest, since times are only exact to the second.
    let mut found: Vec<(bool, StoredVersion)> = Vec::new();
    let mut marker = None;
    loop {
        let request = (first.clone())
            .set_key_marker(marker.as_ref().map(|_| key.to_owned()))
            .set_version_id_marker(marker.clone());
        let page = object.wait("s3:ListBucketVersions", request.send())?;

        for kept in page
            .versions()
            .iter()
            .filter(|kept| kept.key() == Some(key))
        {
            let version = listed(
                VersionKind::Version,
                kept.version_id(),
                kept.last_modified(),
            );
            found.push((kept.is_latest() == Some(true), version));
        }
        for mark in page
            .delete_markers()
            .iter()
            .filter(|mark| mark.key() == Some(key))
        {
            let deletion = listed(
                VersionKind::Deletion,
                mark.version_id(),
                mark.last_modified(),
            );
            found.push((mark.is_latest() == Some(true), deletion));
        }

        // The state's own key comes first. The rest are others with the same start, such as its lock file.
        if page.next_key_marker() != Some(key) || page.next_version_id_marker == marker {
            break;
        }
        marker = page.next_version_id_marker;
    }

    found.sort_by_key(|(is_latest, version)| Reverse((*is_latest, version.time)));
    Ok(found.into_iter().map(|(_, version)| version).collect())
}

fn listed(kind: VersionKind, id: Option<&str>, time: Option<&DateTime>) -> StoredVersion {
    StoredVersion {
        time: time.and_then(|time| Timestamp::from_nanosecond(time.as_nanos()).ok()),
        ..StoredVersion::new(kind, id.unwrap_or("null"), None)
    }
}

pub fn read(object: &Object, id: &str, extent: Extent) -> Result<Option<Vec<u8>>> {
    let request = object
        .get_request(&object.location.key)
        .version_id(id)
        .set_range(matches!(extent, Extent::Start).then(start_range));

    match object.wait("s3:GetObjectVersion", request.send()) {
        Ok(mut opened) => object.read_body(&mut opened).map(Some),
        Err(error) => match error.code.as_str() {
            "NoSuchVersion" | "NoSuchKey" => Ok(None),
            // An empty object has no first byte.
            "InvalidRange" => Ok(Some(Vec::new())),
            _ => Err(error.into()),
        },
    }
}
