//! Fetches one revision of a git repository, and lists a repository's tags.
//!
//! Terraform clones and then checks out `ref`. That is costly, so a tag, a branch or a whole hash is
//! fetched by itself, and only what needs the history is cloned. Files are read from git's objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;

use super::git_command::{GitFailure, GitFolder};
use super::keep::{self, FileTree, Listing};
use crate::value::addr::GitSource;
use crate::value::package::{self, Contents, Entry};

/// The repository's folder, and the argument that makes git work in it.
const REPOSITORY: &str = "repository";
const IN_REPOSITORY: &str = "--git-dir=repository";

const HASH_DIGITS: usize = 40;
/// The longest target that a symbolic link can have.
const LINK_BYTES: u64 = 4096;

/// The commit of each tag, by the tag's name.
pub type Tags = BTreeMap<String, String>;

/// A commit that lies in a temporary repository.
pub struct Revision {
    pub commit: String,
    /// Whether it was named by a tag or a hash, and so is not expected to change.
    pub is_fixed: bool,
    folder: GitFolder,
}

pub fn fetch(source: &GitSource, folder: GitFolder) -> Result<Revision, GitFailure> {
    let reference = source.reference.as_deref().unwrap_or("HEAD");
    folder.run_locally(
        &["init", "--quiet", "--bare", "--template=", REPOSITORY],
        "",
    )?;

    let is_tag = match fetch_alone(&folder, source, reference) {
        Err(GitFailure::NeedsHistory) if !source.is_shallow => return clone(source, folder),
        Err(GitFailure::NoSuchRef) if !source.is_shallow && may_need_history(reference) => {
            return clone(source, folder);
        }
        other => other?,
    };

    Ok(Revision {
        commit: commit_of(&folder, "FETCH_HEAD")?,
        is_fixed: is_tag || is_hash(reference),
        folder,
    })
}

pub fn tags(source: &GitSource, folder: &GitFolder) -> Result<Tags, GitFailure> {
    let output = folder.ask_server(&["ls-remote", "--tags", "--", source.url.as_str()])?;

    // An annotated tag is followed by `NAME^{}`, which has its commit.
    let mut tags = Tags::new();
    for line in String::from_utf8_lossy(&output).lines() {
        if let Some((commit, name)) = line.split_once("\trefs/tags/") {
            tags.insert(name.trim_end_matches("^{}").to_owned(), commit.to_owned());
        }
    }
    Ok(tags)
}

/// Fetches the one commit, and says whether `reference` was a tag.
fn fetch_alone(
    folder: &GitFolder,
    source: &GitSource,
    reference: &str,
) -> Result<bool, GitFailure> {
    if source.is_shallow && source.reference.is_some() {
        // This is how `git clone --branch` reads a name.
        return match fetch_ref(folder, source, &format!("refs/heads/{reference}")) {
            Err(GitFailure::NoSuchRef) => {
                fetch_ref(folder, source, &format!("refs/tags/{reference}")).map(|()| true)
            }
            other => other.map(|()| false),
        };
    }

    fetch_ref(folder, source, reference)?;

    // A line of this file is `HASH<tab><tab>tag 'NAME' of URL`.
    let record = fs::read(folder.path().join(REPOSITORY).join("FETCH_HEAD"))?;
    let record = String::from_utf8_lossy(&record);
    let description = record.splitn(3, '\t').last().unwrap_or_default();
    if description.starts_with("tag '") {
        return Ok(true);
    }

    // A server has refs that a clone does not get, such as those of pull requests.
    let is_branch = description.starts_with(&format!("branch '{reference}' of "));
    if is_branch || reference == "HEAD" || is_hash(reference) {
        Ok(false)
    } else {
        Err(GitFailure::NeedsHistory)
    }
}

fn fetch_ref(folder: &GitFolder, source: &GitSource, reference: &str) -> Result<(), GitFailure> {
    let options = [
        "--depth=1",
        "--no-tags",
        "--no-recurse-submodules",
        "--progress",
    ];
    let operands = ["--", source.url.as_str(), reference];

    folder.ask_server(&[&[IN_REPOSITORY, "fetch"][..], &options, &operands].concat())?;
    Ok(())
}

/// Gets the whole history, and reads `ref` as `git checkout` would in a clone.
fn clone(source: &GitSource, folder: GitFolder) -> Result<Revision, GitFailure> {
    let repository = folder.path().join(REPOSITORY);
    fs::remove_dir_all(&repository)?;

    let options = [
        "--no-checkout",
        "--no-local",
        "--template=",
        "--origin=origin",
    ];
    let operands = ["--progress", "--", source.url.as_str(), "clone"];
    folder.ask_server(&[&["clone"][..], &options, &operands].concat())?;
    fs::rename(folder.path().join("clone/.git"), repository)?;

    let reference = source.reference.as_deref().unwrap_or("HEAD");
    let commit = match commit_of(&folder, reference) {
        Err(GitFailure::NoSuchRef) if !reference.contains(['~', '^', '@']) => {
            commit_of(&folder, &format!("refs/remotes/origin/{reference}"))
        }
        other => other,
    }?;

    let is_tag = commit_of(&folder, &format!("refs/tags/{reference}")).is_ok();
    Ok(Revision {
        is_fixed: is_tag || commit.starts_with(reference),
        commit,
        folder,
    })
}

fn commit_of(folder: &GitFolder, revision: &str) -> Result<String, GitFailure> {
    let peeled = format!("{revision}^{{commit}}");
    match folder.run_locally(
        &[IN_REPOSITORY, "rev-parse", "--verify", "--quiet", &peeled],
        "",
    ) {
        Ok(output) => {
            let commit = String::from_utf8_lossy(&output).trim().to_owned();
            // A range such as `a..b` gives something else.
            let is_commit = commit.chars().all(|c| c.is_ascii_hexdigit());
            is_commit.then_some(commit).ok_or(GitFailure::NoSuchRef)
        }
        Err(GitFailure::Other) => Err(GitFailure::NoSuchRef),
        Err(failure) => Err(failure),
    }
}

fn is_hash(reference: &str) -> bool {
    reference.len() == HASH_DIGITS && reference.chars().all(|c| c.is_ascii_hexdigit())
}

/// Whether a name that the server does not know may still mean something in a clone: a short hash,
/// `origin/dev`, or what `git describe` prints.
fn may_need_history(reference: &str) -> bool {
    let last_word = reference.rsplit("-g").next().unwrap_or(reference);
    last_word.chars().all(|c| c.is_ascii_hexdigit()) || reference.contains("origin")
}

impl Revision {
    pub fn contents(&self) -> Result<Contents, String> {
        keep::contents_of(&mut CommitTree {
            revision: self,
            blobs: HashMap::new(),
        })
    }

    fn git(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, String> {
        let arguments = [&[IN_REPOSITORY], arguments].concat();
        let output = self.folder.run_locally(&arguments, input);
        output.map_err(|failure| failure.to_string())
    }

    /// The contents of blobs, in the order of their ids.
    fn read_blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, String> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let input = ids.join("\n") + "\n";
        let output = self.git(&["cat-file", "--batch=%(objectsize)"], &input)?;

        let mut rest = output.as_slice();
        let blobs: Option<Vec<_>> = ids.iter().map(|_| take_blob(&mut rest)).collect();
        blobs.ok_or_else(|| GitFailure::Other.to_string())
    }
}

/// Takes `SIZE<newline>BYTES<newline>` from the front of what `cat-file` printed.
fn take_blob(output: &mut &[u8]) -> Option<Vec<u8>> {
    let header_end = memchr::memchr(b'\n', output)?;
    let size: usize = str::from_utf8(&output[..header_end]).ok()?.parse().ok()?;

    let (blob, rest) = output[header_end + 1..].split_at_checked(size)?;
    *output = rest.get(1..)?;
    Some(blob.to_vec())
}

struct CommitTree<'a> {
    revision: &'a Revision,
    /// The id of each regular file's blob, by path.
    blobs: HashMap<String, String>,
}

/// A line of `git ls-tree --long`.
struct TreeEntry<'a> {
    mode: &'a str,
    id: &'a str,
    size: u64,
    path: &'a str,
}

impl<'a> TreeEntry<'a> {
    /// Parses `MODE TYPE ID SIZE<tab>PATH`.
    fn parse(line: &'a str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let [mode, _, id, size] = details.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };

        Some(Self {
            mode,
            id,
            size: size.parse().unwrap_or_default(),
            path,
        })
    }
}

impl FileTree for CommitTree<'_> {
    fn list(&mut self, listing: &mut Listing) -> Result<(), String> {
        let revision = self.revision;
        let output = revision.git(&["ls-tree", "-r", "-z", "--long", &revision.commit], "")?;
        let output = String::from_utf8_lossy(&output);

        // A checkout has this too, which matters to a subfolder that is written as `*`.
        listing.add(".git", Entry::Opaque)?;

        let mut links = Vec::new();
        for entry in output.split('\0').filter_map(TreeEntry::parse) {
            if entry.mode.starts_with("100") {
                listing.add_file(entry.path, entry.size)?;
                let path = package::clean(entry.path).unwrap_or_default();
                self.blobs.insert(path, entry.id.to_owned());
            } else if entry.mode == "120000" && entry.size <= LINK_BYTES {
                links.push(entry);
            } else {
                listing.add(entry.path, Entry::Opaque)?;
            }
        }

        let ids: Vec<&str> = links.iter().map(|link| link.id).collect();
        for (link, target) in links.iter().zip(revision.read_blobs(&ids)?) {
            let target = String::from_utf8_lossy(&target).into_owned();
            listing.add(link.path, Entry::Link(target))?;
        }
        Ok(())
    }

    fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String> {
        let ids: Vec<&str> = paths.iter().map(|path| self.blobs[path].as_str()).collect();
        let blobs = self.revision.read_blobs(&ids)?;
        Ok(paths.iter().cloned().zip(blobs).collect())
    }
}
