//! A place on disk (or an input that is not on disk) together with its name in reports.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Two values are equal when they name the same real path.
#[derive(Clone, Debug)]
pub struct FilePath(Arc<(PathBuf, String)>);

impl FilePath {
    pub fn new(real: PathBuf, shown: String) -> Self {
        Self(Arc::new((real, shown)))
    }

    /// Something with a name but no place on disk: stdin or an S3 object.
    pub fn virtual_file(name: &str) -> Self {
        Self::new(name.into(), name.into())
    }

    /// The absolute path.
    pub fn real(&self) -> &Path {
        &self.0.0
    }

    /// The path as the user would type it, with `/`.
    pub fn shown(&self) -> &str {
        &self.0.1
    }

    pub fn name(&self) -> &str {
        self.shown().rsplit('/').next().unwrap_or_default()
    }

    pub fn join(&self, name: impl AsRef<OsStr>) -> Self {
        let tail = name.as_ref().to_string_lossy();
        let shown = match self.shown() {
            "." => tail.into_owned(),
            head => format!("{}/{tail}", head.trim_end_matches('/')),
        };
        Self::new(self.real().join(name.as_ref()), shown)
    }

    /// The shown path in a form that no program mistakes for an option.
    pub fn argument(&self) -> String {
        match self.shown() {
            shown if shown.starts_with('-') && shown != "-" => format!("./{shown}"),
            shown => shown.to_owned(),
        }
    }
}

impl PartialEq for FilePath {
    fn eq(&self, other: &Self) -> bool {
        self.real().as_os_str() == other.real().as_os_str()
    }
}

impl Eq for FilePath {}

impl Hash for FilePath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.real().as_os_str().hash(state);
    }
}

impl Ord for FilePath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.real().as_os_str().cmp(other.real().as_os_str())
    }
}

impl PartialOrd for FilePath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.shown())
    }
}

impl serde::Serialize for FilePath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.shown())
    }
}

/// A path with `/` between its parts and no `.` parts; `.` if nothing is left.
pub fn slashed(path: &Path) -> String {
    let cleaned: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    match cleaned
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
    {
        text if text.is_empty() => ".".to_owned(),
        text => text,
    }
}

/// The way from the folder `base` to `path`, both absolute.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// Resolves `..` without asking the disk, as Terraform does for module sources.
pub fn normalize(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            _ => result.push(part),
        }
    }
    result
}
