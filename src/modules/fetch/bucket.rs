//! Gets a module from a bucket, in which it is one archive or a folder of objects.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::download::{contents_of_archive, download_failed, format_of};
use super::keep::{self, FileTree, Listing};
use crate::value::addr::HostedSource;
use crate::value::limits::{MODULE_PACKED_BYTES, too_large};
use crate::value::package::Contents;

/// The clients of the backends, which know how to sign in.
pub trait Buckets: Send + Sync {
    /// An object that is not there has no bytes.
    fn read(&self, source: &HostedSource, key: &str) -> anyhow::Result<Vec<u8>>;

    /// The size of each object whose key starts with `prefix`.
    fn sizes(&self, source: &HostedSource, prefix: &str) -> anyhow::Result<BTreeMap<String, u64>>;
}

pub fn fetch(buckets: &dyn Buckets, source: &HostedSource) -> Result<Contents, String> {
    let key = source
        .place_in_bucket()
        .ok_or("its address names no bucket and key")?
        .key;
    let Some(format) = format_of(source) else {
        let prefix = format!("{}/", key.trim_end_matches('/'));
        return keep::contents_of(&mut Folder {
            buckets,
            source,
            prefix,
        });
    };

    let bytes = buckets.read(source, &key).map_err(clause)?;
    if bytes.is_empty() {
        return Err("the bucket does not have its archive".into());
    }
    if bytes.len() as u64 > MODULE_PACKED_BYTES {
        return Err(too_large("a module's archive", MODULE_PACKED_BYTES));
    }
    let mut file = tempfile::tempfile().map_err(download_failed)?;
    file.write_all(&bytes).map_err(download_failed)?;
    contents_of_archive(&file, format, source)
}

fn clause(error: anyhow::Error) -> String {
    format!("{error:#}")
}

struct Folder<'a> {
    buckets: &'a dyn Buckets,
    source: &'a HostedSource,
    prefix: String,
}

impl FileTree for Folder<'_> {
    fn list(&mut self, listing: &mut Listing) -> Result<(), String> {
        let sizes = self
            .buckets
            .sizes(self.source, &self.prefix)
            .map_err(clause)?;
        if sizes.is_empty() {
            return Err("the bucket has nothing in its folder".into());
        }

        let files = sizes.iter().filter(|(key, _)| !key.ends_with('/'));
        files
            .filter_map(|(key, size)| Some((key.strip_prefix(&self.prefix)?, *size)))
            .try_for_each(|(name, size)| listing.add_file(name, size))
    }

    fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String> {
        let read = |path: &String| {
            let bytes = self
                .buckets
                .read(self.source, &format!("{}{path}", self.prefix));
            Ok((path.clone(), bytes.map_err(clause)?))
        };
        paths.iter().map(read).collect()
    }
}
