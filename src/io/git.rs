//! File modes in git's index, which are what a clean checkout gets.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A repository's configuration can name a program to run as its file system monitor or as a hook.
    command.current_dir(folder).args([
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.hooksPath=/dev/null",
        "--literal-pathspecs",
    ]);
    command.stdin(Stdio::null());
    command
}

/// The mode and the object of each tracked file that `what` names.
fn staged(folder: &Path, what: &Path) -> Vec<(PathBuf, String, String)> {
    let output = git(folder)
        .args(["ls-files", "--stage", "-z", "--"])
        .arg(what)
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let entry = |line: &str| {
        let (details, name) = line.split_once('\t')?;
        let mut details = details.split(' ').map(str::to_owned);
        Some((folder.join(name), details.next()?, details.next()?))
    };
    String::from_utf8_lossy(&output)
        .split('\0')
        .filter_map(entry)
        .collect()
}

/// Whether each tracked regular file below `folder` is executable. Empty without git or a repository.
pub fn executable_bits(folder: &Path) -> HashMap<PathBuf, bool> {
    let regular = staged(folder, Path::new("."))
        .into_iter()
        .filter(|(_, mode, _)| mode.starts_with("100"));
    regular
        .map(|(path, mode, _)| (path, mode == "100755"))
        .collect()
}

/// Changes the mode alone: `--chmod` would also stage any change to the contents.
pub fn make_executable(path: &Path) -> Result<()> {
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .context("it has no folder")?;
    let (_, _, object) = staged(folder, Path::new(name))
        .pop()
        .context("git no longer tracks it")?;
    let prefix = git(folder)
        .args(["rev-parse", "--show-prefix"])
        .output()?
        .stdout;
    let from_top = Path::new(String::from_utf8_lossy(&prefix).trim_end_matches('\n')).join(name);
    let output = git(folder)
        .args(["update-index", "--cacheinfo", "100755", &object])
        .arg(from_top)
        .output()?;
    ensure!(
        output.status.success(),
        "git could not update its index: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}
