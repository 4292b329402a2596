//! Asks git which files have changed. A renamed file counts under both its names.
//!
//! Git is kept from writing its index, from fetching, and from running a filter that the repository names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::git::git;
use super::process::InTime;
use crate::value::parallel::side_by_side;

/// A submodule that points to another commit counts, even if `.gitmodules` says to ignore it.
const NAMES_ONLY: [&str; 4] = [
    "--name-only",
    "--no-renames",
    "--ignore-submodules=dirty",
    "-z",
];

/// The commit that is being merged.
const OTHER_SIDE: &str = "MERGE_HEAD";

const DEEPEN: &str = "this clone is shallow; run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub \
    Actions, `GIT_DEPTH: 0` in GitLab, `depth: full` in Bitbucket or `fetchDepth: 0` in Azure Pipelines";

/// The commit at which `reference` and `HEAD` parted, and what differs from it, whether committed or not.
pub fn since(top: &Path, reference: &str) -> Result<(String, Vec<PathBuf>)> {
    ensure!(
        !reference.is_empty(),
        "it needs a commit, branch or tag, such as origin/main; is a variable not set?"
    );

    let (committed, uncommitted) = side_by_side(|| committed(top, reference), || uncommitted(top));
    let (base, committed) = committed?;
    Ok((base, [committed, uncommitted?].concat()))
}

/// What the next commit would change. In a merge, that is what differs from both sides.
pub fn staged(top: &Path) -> Result<Vec<PathBuf>> {
    let mut changed = staged_against(top, None)?;

    if is_commit(top, OTHER_SIDE)? {
        let not_from_other_side: HashSet<PathBuf> =
            HashSet::from_iter(staged_against(top, Some(OTHER_SIDE))?);
        changed.retain(|path| not_from_other_side.contains(path));
    }
    Ok(changed)
}

/// With no commit, git takes `HEAD`, or an empty tree before the first commit.
fn staged_against(top: &Path, commit: Option<&str>) -> Result<Vec<PathBuf>> {
    let names = answer(
        offline_git(top)
            .args(["diff", "--cached", "--no-ext-diff"])
            .args(NAMES_ONLY)
            .args(commit)
            .arg("--"),
    )?;
    Ok(paths(top, &names, 0))
}

fn committed(top: &Path, reference: &str) -> Result<(String, Vec<PathBuf>)> {
    let base = merge_base(top, reference)?;
    let names = answer(
        offline_git(top)
            .args(["diff-tree", "-r"])
            .args(NAMES_ONLY)
            .args([&base, "HEAD", "--"]),
    )?;
    Ok((base, paths(top, &names, 0)))
}

fn merge_base(top: &Path, reference: &str) -> Result<String> {
    let found = run(offline_git(top).args(["merge-base", "--end-of-options", reference, "HEAD"]))?;
    if found.status.success() {
        return Ok(found.stdout.trim_ascii().to_str_lossy().into_owned());
    }

    // If git refuses the repository altogether, this says so in its words.
    let is_shallow = answer(offline_git(top).args(["rev-parse", "--is-shallow-repository"]))?;
    let is_shallow = is_shallow.starts_with(b"true");
    let is_known = is_commit(top, reference)?;

    match (is_known, is_shallow) {
        (true, true) => {
            bail!("the commit at which {reference} and HEAD parted is missing, since {DEEPEN}")
        }
        (true, false) => bail!(
            "{reference} and HEAD have no commit in common; name a commit that HEAD grew from"
        ),
        (false, true) => bail!(
            "git does not have {reference}; {}. Also, {DEEPEN}",
            how_to_fetch(reference)
        ),
        (false, false) => bail!("git does not have {reference}; {}", how_to_fetch(reference)),
    }
}

fn is_commit(top: &Path, reference: &str) -> Result<bool> {
    let commit = format!("{reference}^{{commit}}");
    let arguments = [
        "rev-parse",
        "--quiet",
        "--verify",
        "--end-of-options",
        &commit,
    ];
    Ok(run(offline_git(top).args(arguments))?.status.success())
}

/// A clone of a single branch stores another one only if the fetch says where.
fn how_to_fetch(reference: &str) -> &'static str {
    if reference.starts_with("origin/") {
        "check the name, or fetch it with `git fetch origin BRANCH:refs/remotes/origin/BRANCH`"
    } else {
        "check the name, or run `git fetch`; in CI, a branch is usually called origin/BRANCH"
    }
}

/// The staged, the modified and the untracked files. Those that git ignores do not count.
fn uncommitted(top: &Path) -> Result<Vec<PathBuf>> {
    const STATUS_WIDTH: usize = "XY ".len();

    let lines = answer(offline_git(top).args(without_filters(top)?).args([
        "status",
        "--porcelain",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=dirty",
        "-z",
    ]))?;
    Ok(paths(top, &lines, STATUS_WIDTH))
}

/// Options that turn off each filter, which git would run on a file whose time has changed. Such a
/// file may then count as changed.
fn without_filters(top: &Path) -> Result<Vec<String>> {
    let arguments = [
        "config",
        "--null",
        "--name-only",
        "--get-regexp",
        r"^filter\.",
    ];
    let keys = run(offline_git(top).args(arguments))?.stdout;

    let mut options = Vec::new();
    for key in keys.to_str_lossy().split_terminator('\0') {
        ensure!(
            !key.contains('='),
            "git has a filter with `=` in its name; rename that"
        );
        options.extend(["-c".to_owned(), format!("{key}=")]);
    }
    Ok(options)
}

pub(super) fn offline_git(top: &Path) -> Command {
    let mut command = git(top);
    command
        .arg("--no-optional-locks")
        .env("GIT_NO_LAZY_FETCH", "1");
    command
}

fn run(command: &mut Command) -> Result<Output> {
    command
        .output_in_time()
        .context("git could not be run; install it, or leave the flag out")
}

fn answer(command: &mut Command) -> Result<Vec<u8>> {
    let output = run(command)?;
    ensure!(
        output.status.success(),
        "git says: {}",
        output.stderr.trim_ascii().to_str_lossy()
    );
    Ok(output.stdout)
}

/// Each name ends with a zero byte, and has `skipped` bytes before it.
fn paths(top: &Path, names: &[u8], skipped: usize) -> Vec<PathBuf> {
    let names = names.split_str("\0").filter_map(|line| line.get(skipped..));
    names
        .filter(|name| !name.is_empty())
        .map(|name| top.join(name.to_path_lossy()))
        .collect()
}
