//! The files of a fetched module package, held in memory.
//!
//! A package is a whole git repository or archive, of which only what Terraform would parse is kept.
//! It is read from memory, so no name or link in it can lead to a real file. A path in it
//! has `/` between its parts, and the top folder is the empty path.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// As many links as Linux follows for one path.
const MOST_LINKS: usize = 40;

#[derive(Debug)]
pub struct Package {
    /// Its source and version as reports show them, such as `github.com/acme/vpc@v1.2.0`.
    pub name: String,
    /// The commit, or the hash of the archive.
    pub id: String,
    pub contents: Arc<Contents>,
}

/// The entries by path. This is part of the module cache's stored format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents(pub BTreeMap<String, Entry>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Folder {
        /// How many of the files in it were not kept.
        left_out: usize,
    },
    File(#[serde(with = "as_base64")] Vec<u8>),
    /// A symbolic link, with its target as it is written.
    Link(String),
    /// Something whose contents are not in the package, such as a git submodule.
    Opaque,
}

/// Why a path leads to nothing in a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreachable {
    Missing,
    /// It leaves the package, through `..` or a link.
    Outside,
    /// It leads into an [`Entry::Opaque`].
    Opaque,
}

impl Contents {
    /// The path that `path` stands for once its links are followed. `..` is resolved before links
    /// are, as Terraform does it for a module's source.
    pub fn resolve(&self, path: &str) -> Result<String, Unreachable> {
        let cleaned = clean(path).ok_or(Unreachable::Outside)?;
        let resolved = self.follow_links(&cleaned)?;

        if self.0.contains_key(&resolved) {
            Ok(resolved)
        } else {
            Err(Unreachable::Missing)
        }
    }

    /// As [`Self::resolve`], but the last part of the result need not be there.
    pub fn follow_links(&self, path: &str) -> Result<String, Unreachable> {
        let mut reached: Vec<&str> = Vec::new();
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let mut links = 0;

        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => {
                    reached.pop().ok_or(Unreachable::Outside)?;
                    continue;
                }
                name => reached.push(name),
            }

            match self.0.get(&reached.join("/")) {
                Some(Entry::Link(target)) => {
                    links += 1;
                    if target.starts_with('/') || links > MOST_LINKS {
                        return Err(Unreachable::Outside);
                    }
                    reached.pop();
                    ahead.extend(target.rsplit('/'));
                }
                Some(Entry::Opaque) => return Err(Unreachable::Opaque),
                None if !ahead.is_empty() => return Err(Unreachable::Missing),
                Some(Entry::Folder { .. } | Entry::File(_)) | None => {}
            }
        }
        Ok(reached.join("/"))
    }

    /// What `path` leads to, which is never a link.
    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.0.get(&self.resolve(path).ok()?)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        matches!(self.get(path), Some(Entry::Folder { .. }))
    }

    /// The bytes of the file that `path` leads to.
    pub fn file(&self, path: &str) -> Option<&[u8]> {
        match self.get(path)? {
            Entry::File(bytes) => Some(bytes),
            Entry::Folder { .. } | Entry::Link(_) | Entry::Opaque => None,
        }
    }

    /// The names of the entries in the folder that `path` leads to.
    pub fn names_in(&self, path: &str) -> Vec<&str> {
        let Ok(folder) = self.resolve(path) else {
            return Vec::new();
        };
        let prefix = join(&folder, "");

        let from_prefix = self.0.range(prefix.clone()..);
        from_prefix
            .map_while(|(path, _)| path.strip_prefix(&prefix))
            .filter(|name| !name.is_empty() && !name.contains('/'))
            .collect()
    }

    /// `pattern` with each part that is `*` replaced by the one entry which stands there. Terraform
    /// refuses a pattern that matches several.
    pub fn expand_stars(&self, pattern: &str) -> Option<String> {
        let mut path = String::new();
        for part in pattern.split('/') {
            let name = match part {
                "*" => self.only_name_in(&path)?,
                _ if part.contains(['*', '[']) => return None,
                _ => part,
            };
            path = join(&path, name);
        }
        Some(path)
    }

    fn only_name_in(&self, folder: &str) -> Option<&str> {
        match (self.get(folder)?, self.names_in(folder).as_slice()) {
            (Entry::Folder { left_out: 0 }, [only]) => Some(only),
            _ => None,
        }
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// A path with no empty, `.` or `..` parts. None if it goes above the top.
pub fn clean(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// A file need not be valid UTF-8, which a JSON string must be.
mod as_base64 {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode(text).map_err(Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Contents {
        let folder = Entry::Folder { left_out: 0 };
        let entries = [
            ("", folder.clone()),
            ("a", folder.clone()),
            ("a.tf", Entry::File(b"top".into())),
            ("a/b", folder),
            ("a/b/linked.tf", Entry::Link("../../a.tf".into())),
            ("a/b/secret.tf", Entry::Link("/etc/passwd".into())),
            ("a/b/up", Entry::Link("../../..".into())),
            ("loop", Entry::Link("loop".into())),
            ("short", Entry::Link("a/b".into())),
            ("vendored", Entry::Opaque),
        ];
        Contents(entries.map(|(path, entry)| (path.into(), entry)).into())
    }

    #[test]
    fn links_are_followed_inside_the_package() {
        assert_eq!(example().file("short/linked.tf").unwrap(), b"top");
        assert_eq!(
            example().names_in("short"),
            ["linked.tf", "secret.tf", "up"]
        );
        assert_eq!(example().resolve("short/..").unwrap(), "");
    }

    #[test]
    fn no_path_leaves_the_package() {
        for path in ["..", "a/../../a", "a/b/secret.tf", "a/b/up/a.tf", "loop"] {
            assert_eq!(example().resolve(path), Err(Unreachable::Outside), "{path}");
        }
        assert_eq!(example().resolve("vendored/m"), Err(Unreachable::Opaque));
        assert_eq!(example().resolve("a/c/d"), Err(Unreachable::Missing));
    }

    #[test]
    fn a_star_must_match_one_entry() {
        assert_eq!(example().expand_stars("a/*").unwrap(), "a/b");
        assert_eq!(example().expand_stars("*"), None);
    }
}
