//! The things that a run reads, each with its name in reports: files and folders on disk, stdin,
//! states in a remote backend, the files of fetched modules, and those that Terragrunt generates.
//!
//! Two paths are equal when they lead to the same thing, however they are shown. Code that must
//! tell them apart asks [`FilePath::storage`] and never looks at the shown text.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::package::{self, Package};

/// It is cheap to clone, since every span and finding holds one.
#[derive(Clone, Debug)]
pub struct FilePath(Arc<Named>);

#[derive(Debug)]
struct Named {
    storage: Storage,
    shown: String,
}

/// Where the bytes behind a path are kept.
#[derive(Debug)]
pub enum Storage {
    Stdin,
    /// At this absolute path.
    Disk(PathBuf),
    /// At the URL that is shown. The same URL behind another endpoint is another object.
    Remote {
        endpoint: Option<String>,
    },
    /// At this path in a fetched module package.
    Fetched {
        package: Arc<Package>,
        inside: String,
    },
    /// Nowhere until Terragrunt runs. One `generate` block can give each unit other contents, and
    /// their hash tells those apart.
    Generated {
        hash: String,
    },
}

/// What paths are compared by. The order of the variants is the order in which they are read.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity<'a> {
    Stdin,
    /// Comparing bytes is several times quicker than comparing a `Path` part by part.
    Disk(&'a OsStr),
    Remote(&'a str, Option<&'a str>),
    /// The shown path, and what identifies the contents.
    InMemory(&'a str, &'a str),
}

impl FilePath {
    /// A file or folder on disk.
    pub fn new(real: PathBuf, shown: String) -> Self {
        Self::named(Storage::Disk(real), shown)
    }

    pub fn stdin() -> Self {
        Self::named(Storage::Stdin, "-".to_owned())
    }

    /// A state, or a prefix of states, in a remote backend.
    pub fn remote(url: String, endpoint: Option<String>) -> Self {
        Self::named(Storage::Remote { endpoint }, url)
    }

    /// A file or folder in a fetched package. It is shown as `PACKAGE//PATH`.
    pub fn fetched(package: &Arc<Package>, inside: String) -> Self {
        let shown = match inside.as_str() {
            "" => package.name.clone(),
            _ => format!("{}//{inside}", package.name),
        };
        let package = Arc::clone(package);
        Self::named(Storage::Fetched { package, inside }, shown)
    }

    /// A file that Terragrunt will write, with the hash of its contents.
    pub fn generated(shown: String, hash: String) -> Self {
        Self::named(Storage::Generated { hash }, shown)
    }

    fn named(storage: Storage, shown: String) -> Self {
        Self(Arc::new(Named { storage, shown }))
    }

    pub fn storage(&self) -> &Storage {
        &self.0.storage
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.storage(), Storage::Remote { .. })
    }

    pub fn is_fetched(&self) -> bool {
        matches!(self.storage(), Storage::Fetched { .. })
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.storage(), Storage::Generated { .. })
    }

    /// The absolute path, if this lies on disk.
    pub fn on_disk(&self) -> Option<&Path> {
        match self.storage() {
            Storage::Disk(real) => Some(real),
            _ => None,
        }
    }

    /// The absolute path of something that is known to lie on disk, such as a module's folder.
    /// For anything else it is the empty path, which cannot be opened.
    pub fn real(&self) -> &Path {
        self.on_disk().unwrap_or(Path::new(""))
    }

    /// The path as the user would type it, with `/`.
    pub fn shown(&self) -> &str {
        &self.0.shown
    }

    /// The last part of the shown path.
    pub fn name(&self) -> &str {
        self.shown().rsplit('/').next().unwrap_or_default()
    }

    /// The path of something inside this folder.
    pub fn join(&self, name: impl AsRef<OsStr>) -> Self {
        let tail = name.as_ref().to_string_lossy();
        if let Storage::Fetched { package, inside } = self.storage() {
            return Self::fetched(package, package::join(inside, &tail));
        }

        let shown = match self.shown() {
            "." => tail.into_owned(),
            head => format!("{}/{tail}", head.trim_end_matches('/')),
        };
        Self::new(self.real().join(name.as_ref()), shown)
    }

    /// The path of something in the same folder as this file.
    pub fn sibling(&self, name: &str) -> Option<Self> {
        let shown_folder = self.shown().strip_suffix(self.name())?;
        let real = self.on_disk()?.with_file_name(name);
        Some(Self::new(real, format!("{shown_folder}{name}")))
    }

    /// The shown path in a form that no program mistakes for an option.
    pub fn argument(&self) -> String {
        match self.shown() {
            shown if shown.starts_with('-') && shown != "-" => format!("./{shown}"),
            shown => shown.to_owned(),
        }
    }

    fn identity(&self) -> Identity<'_> {
        match self.storage() {
            Storage::Stdin => Identity::Stdin,
            Storage::Disk(real) => Identity::Disk(real.as_os_str()),
            Storage::Remote { endpoint } => Identity::Remote(self.shown(), endpoint.as_deref()),
            Storage::Fetched { package, .. } => Identity::InMemory(self.shown(), &package.id),
            Storage::Generated { hash } => Identity::InMemory(self.shown(), hash),
        }
    }
}

#[cfg(test)]
impl FilePath {
    /// A file on disk that is shown as it is written here.
    pub fn of(name: &str) -> Self {
        Self::new(name.into(), name.into())
    }
}

impl PartialEq for FilePath {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for FilePath {}

impl Hash for FilePath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Ord for FilePath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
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
    let text = cleaned
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    if text.is_empty() {
        ".".to_owned()
    } else {
        text
    }
}

/// The way from the folder `base` to `path`, both absolute.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    // On Windows there is no way from one drive to another.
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
            Component::ParentDir => {
                result.pop();
            }
            _ => result.push(part),
        }
    }
    result
}
