//! Reads earlier versions of files from git. Whatever git cannot tell is simply not there.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::git_changes::offline_git;
use super::process::InTime;
use crate::value::limits::TEXT_BYTES;

/// How many commits of a folder are searched.
const COMMITS_SEARCHED: &str = "--max-count=20";

/// The files that lay directly in each of `folders` at a commit, by path. Links are left out.
pub fn files_at(
    top: &Path,
    commit: &str,
    folders: &[&Path],
    is_wanted: fn(&str) -> bool,
) -> Option<HashMap<PathBuf, Vec<u8>>> {
    let mut listed = Vec::new();
    // A command line has room for only so many paths.
    for folders in folders.chunks(100) {
        let contents = folders.iter().filter_map(|folder| {
            Some(Path::new(".").join(folder.strip_prefix(top).ok()?).join(""))
        });
        let listing = offline_git(top)
            .args(["ls-tree", "-l", "-z", commit, "--"])
            .args(contents)
            .output_in_time()
            .ok()?;
        listed.extend(
            listing
                .stdout
                .split_str("\0")
                .filter_map(regular_file)
                .filter(|(_, name)| is_wanted(name)),
        );
    }

    // With a pipe for its input, git and we could each wait for the other to read.
    let mut objects = tempfile::tempfile().ok()?;
    listed
        .iter()
        .try_for_each(|(object, _)| writeln!(objects, "{object}"))
        .ok()?;
    objects.rewind().ok()?;
    let answer = offline_git(top)
        .args(["cat-file", "--batch=%(objectsize)"])
        .stdin(objects)
        .output_in_time()
        .ok()?;

    let mut rest = answer.stdout.as_slice();
    let next_file = |(_, name): (String, String)| {
        let (size, after) = rest.split_once_str("\n")?;
        let (contents, after) = after.split_at_checked(size.to_str().ok()?.parse().ok()?)?;
        rest = after.get(1..)?;
        Some((top.join(name), contents.to_vec()))
    };
    listed.into_iter().map(next_file).collect()
}

/// The object and the path in `MODE TYPE OBJECT SIZE<tab>PATH`.
fn regular_file(line: &[u8]) -> Option<(String, String)> {
    let (details, path) = line.to_str().ok()?.split_once('\t')?;
    let [mode, _, object, size] = *details.split_whitespace().collect::<Vec<_>>() else {
        return None;
    };
    (mode.starts_with("100") && size.parse::<u64>().ok()? <= TEXT_BYTES)
        .then(|| (object.to_owned(), path.to_owned()))
}

/// The latest commits that changed a folder, from the newest.
pub fn commits_of(top: &Path, folder: &Path) -> Vec<String> {
    let arguments = ["rev-list", "--first-parent", COMMITS_SEARCHED, "HEAD", "--"];
    let listing = offline_git(top)
        .args(arguments)
        .arg(folder)
        .output_in_time()
        .map(|output| output.stdout);
    listing
        .unwrap_or_default()
        .to_str_lossy()
        .lines()
        .map(str::to_owned)
        .collect()
}
