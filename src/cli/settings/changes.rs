//! Works out which files have changed, for `--changed-since` and `--staged`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::file;
use crate::cli::arguments::CheckArgs;
use crate::io::files::explain;
use crate::io::staged::folder_of;
use crate::io::{git, git_changes};
use crate::load::{Base, Changes, Input, LoadOptions};
use crate::value::path::{FilePath, slashed};

/// The changes to which a run is narrowed.
pub struct Narrowing {
    pub changes: Changes,
    pub base: Option<Base>,
    /// As in "the changes since main".
    pub description: String,
    /// Whether `--staged` alone would give the same changes.
    pub is_only_staged: bool,
}

/// The inputs, and the files that only name a change. pre-commit adds those to the command line.
pub fn split_inputs(check: &CheckArgs, typed: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let typed = typed.iter().cloned();
    typed.partition(|path| !(check.staged && path.is_file()))
}

/// None without one of the two flags.
pub fn narrowing(
    check: &CheckArgs,
    options: &LoadOptions,
    named_files: &[PathBuf],
) -> Result<Option<Narrowing>> {
    if let Some(reference) = &check.changed_since {
        let mut commits = HashMap::new();
        let paths = in_each_work_tree(options, |top| {
            let (commit, paths) = git_changes::since(top, reference)?;
            commits.insert(top.to_owned(), commit);
            Ok(paths)
        });
        let paths = paths.context("--changed-since")?;

        return Ok(Some(Narrowing {
            base: Some(Base {
                commits,
                changed_folders: paths
                    .iter()
                    .map(|path| folder_of(path).to_owned())
                    .collect(),
            }),
            changes: Changes::new(paths),
            description: format!("the changes since {reference}"),
            is_only_staged: false,
        }));
    }
    if !check.staged {
        return Ok(None);
    }

    let mut paths = in_each_work_tree(options, git_changes::staged).context("--staged")?;
    let staged = paths.len();
    for path in named_files {
        paths.insert(with_real_folder(path).with_context(|| slashed(path))?);
    }

    let is_only_staged = paths.len() == staged;
    let description = if is_only_staged {
        "the staged changes"
    } else {
        "the staged and the named files"
    };
    Ok(Some(Narrowing {
        changes: Changes::new(paths),
        base: None,
        description: description.to_owned(),
        is_only_staged,
    }))
}

fn in_each_work_tree(
    options: &LoadOptions,
    mut changes_in: impl FnMut(&Path) -> Result<Vec<PathBuf>>,
) -> Result<HashSet<PathBuf>> {
    let mut tops = BTreeSet::new();
    for folder in options.inputs.iter().filter_map(Input::folder) {
        let top = git::work_tree_of(folder.real())
            .with_context(|| format!("{folder} is in no git repository; leave the flag out"))?;
        tops.insert(top);
    }
    ensure!(
        !tops.is_empty() || !options.failures.is_empty(),
        "it chooses among the roots of a folder; give one, or leave the flag out"
    );

    let mut paths = HashSet::new();
    for top in tops {
        paths.extend(changes_in(top)?);
    }
    Ok(paths)
}

/// The path as git has it, where a link is a file of its own.
fn with_real_folder(path: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(folder_of(path)).map_err(explain)?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

/// A changed file that bears on every root: a settings file above an input, or the baseline.
pub fn change_to_everything(
    changes: &Changes,
    options: &LoadOptions,
    baseline: Option<&FilePath>,
) -> Option<FilePath> {
    let inputs = options.inputs.iter().filter_map(Input::folder);
    let settings_files = inputs
        .flat_map(|input| input.real().ancestors())
        .map(|folder| folder.join(file::NAME));

    let mut files = settings_files.chain(baseline.map(|file| file.real().to_owned()));
    let changed = files.find(|path| changes.reach(path))?;
    Some(options.naming.name(changed))
}
