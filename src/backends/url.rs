//! The address of a remote state on the command line, such as `s3://bucket/key`.

use std::fmt;

use crate::value::path::FilePath;

/// `SCHEME://BUCKET/KEY`. The key is taken as written: nothing in it is decoded or cleaned, since
/// object stores treat `a//b` and `a/b` as different keys.
#[derive(Clone, Debug)]
pub struct RemoteUrl {
    pub scheme: &'static str,
    pub bucket: String,
    pub key: String,
}

impl RemoteUrl {
    pub fn parse(scheme: &'static str, text: &str) -> Result<Self, String> {
        let rest = text
            .strip_prefix(&format!("{scheme}://"))
            .unwrap_or_default();
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        if !is_bucket_name(bucket) {
            return Err(format!("`{text}` is not of the form {scheme}://bucket/key"));
        }
        Ok(Self {
            scheme,
            bucket: bucket.into(),
            key: key.into(),
        })
    }

    /// Whether it stands for all the objects below it, as a folder would.
    pub fn is_prefix(&self) -> bool {
        self.key.is_empty() || self.key.ends_with('/')
    }

    /// Its name in a failure.
    pub fn path(&self) -> FilePath {
        FilePath::remote(self.to_string(), None)
    }
}

/// A bucket's name becomes a folder for backups and an argument of printed commands, so it may be
/// neither `..` nor an option.
pub fn is_bucket_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(['.', '-'])
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
}

impl fmt::Display for RemoteUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}/{}", self.scheme, self.bucket, self.key)
    }
}

/// Drops empty and `.` parts and resolves `..`, as Go's `path.Join` does.
pub fn clean(key: &str) -> String {
    let mut parts = Vec::new();
    for part in key.split('/') {
        match part {
            "" | "." => {}
            ".." if !parts.is_empty() => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
