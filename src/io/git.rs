//! Asks git what a clean checkout gets: which files it ignores, and the modes in its index.
//!
//! The scanned repository may be a stranger's, so git is never allowed to run a program that the
//! repository's own configuration names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

use super::process::InTime;

/// Git's mode for an executable regular file. That of any regular file starts with `100`.
const EXECUTABLE: &str = "100755";

/// With these, git would work in the repository of a hook that started us.
pub const REPOSITORY_VARIABLES: [&str; 11] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_PREFIX",
];

/// A line of `git ls-files --stage`.
struct IndexEntry {
    path: PathBuf,
    mode: String,
    object_id: String,
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .args(["-c", "core.fsmonitor=false"])
        .args(["-c", "core.hooksPath=/dev/null"])
        .arg("--literal-pathspecs")
        .stdin(Stdio::null());
    command
}

/// The tracked files that `pathspec` names. There are none without git or outside a repository.
fn index_entries(folder: &Path, pathspec: &Path) -> Vec<IndexEntry> {
    let Ok(output) = git(folder)
        .args(["ls-files", "--stage", "-z", "--"])
        .arg(pathspec)
        .output_in_time()
    else {
        return Vec::new();
    };
    String::from_utf8_lossy(&output.stdout)
        .split('\0')
        .filter_map(|line| parse_entry(folder, line))
        .collect()
}

/// Parses `MODE OBJECT STAGE<tab>PATH`.
fn parse_entry(folder: &Path, line: &str) -> Option<IndexEntry> {
    let (details, name) = line.split_once('\t')?;
    let mut details = details.split(' ');
    Some(IndexEntry {
        path: folder.join(name),
        mode: details.next()?.to_owned(),
        object_id: details.next()?.to_owned(),
    })
}

/// Whether each tracked regular file below `folder` is executable.
pub fn executable_bits(folder: &Path) -> HashMap<PathBuf, bool> {
    index_entries(folder, Path::new("."))
        .into_iter()
        .filter(|entry| entry.mode.starts_with("100"))
        .map(|entry| (entry.path, entry.mode == EXECUTABLE))
        .collect()
}

/// Changes the mode alone: `update-index --chmod` would also stage any change to the contents.
pub fn make_executable(path: &Path) -> Result<()> {
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .context("it has no folder")?;
    let entry = index_entries(folder, Path::new(name))
        .pop()
        .context("git no longer tracks it")?;

    // `--cacheinfo` takes a path from the top of the repository.
    let prefix = git(folder)
        .args(["rev-parse", "--show-prefix"])
        .output_in_time()?
        .stdout;
    let from_top = Path::new(String::from_utf8_lossy(&prefix).trim_end_matches('\n')).join(name);

    let output = git(folder)
        .args(["update-index", "--cacheinfo", EXECUTABLE, &entry.object_id])
        .arg(from_top)
        .output_in_time()?;
    ensure!(
        output.status.success(),
        "git could not update its index: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}

/// The top of the work tree that holds `path`, if it lies in one.
pub fn work_tree_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|dir| dir.join(".git").exists())
}

/// The paths under the top of the work tree that holds each. Those that lie in none are left out.
fn by_work_tree<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
) -> BTreeMap<&'a Path, Vec<&'a Path>> {
    let mut groups: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for path in paths {
        if let Some(top) = work_tree_of(path) {
            groups.entry(top).or_default().push(path);
        }
    }
    groups
}

/// Those of the paths that `git add` would pass over. They need not exist. A tracked file is never
/// ignored, and nothing is without git or outside a work tree.
pub fn ignored<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    by_work_tree(paths)
        .into_iter()
        .flat_map(|(top, paths)| ignored_in(top, &paths).unwrap_or_default())
        .collect()
}

/// As [`ignored`], for paths in one work tree. It is None if git is missing or refuses to answer.
fn ignored_in<'a>(top: &Path, paths: &[&'a Path]) -> Option<HashSet<&'a Path>> {
    let answer = check_ignore(top, paths).ok()?;
    let listed: HashSet<&[u8]> = answer.stdout.split(|byte| *byte == 0).collect();
    let ignored = paths
        .iter()
        .copied()
        .filter(|path| listed.contains(path.as_os_str().as_encoded_bytes()));

    // The status is 1 if no path is ignored.
    matches!(answer.status.code(), Some(0 | 1)).then(|| ignored.collect())
}

/// Git's answer, which repeats each ignored path as it was given.
fn check_ignore(top: &Path, paths: &[&Path]) -> io::Result<Output> {
    // With a pipe for its input, git and we could each wait for the other to read.
    let mut input = tempfile::tempfile()?;
    for path in paths {
        input.write_all(path.as_os_str().as_encoded_bytes())?;
        input.write_all(&[0])?;
    }
    input.rewind()?;

    // `check-ignore` takes every path literally, and refuses to be told so.
    let arguments = ["--no-literal-pathspecs", "check-ignore", "--stdin", "-z"];
    git(top).args(arguments).stdin(input).output_in_time()
}
