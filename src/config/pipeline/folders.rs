//! Finds the folders in which a pipeline job works.

use std::path::{Path, PathBuf};

use super::setting::PipelineSetting;
use crate::value::path::normalize;

/// The normalized keys whose value is a working directory.
const FOLDER_KEYS: [&str; 6] = [
    "workingdirectory",
    "workingdir",
    "tfroot",
    "tfworkingdir",
    "tfdir",
    "tfactionsworkingdir",
];

/// The variables by which the four services name the top folder of the repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "${{ github.workspace }}",
    "${CI_PROJECT_DIR}",
    "$CI_PROJECT_DIR",
    "$BITBUCKET_CLONE_DIR",
    "$(System.DefaultWorkingDirectory)",
    "$(Build.SourcesDirectory)",
];

/// The folders that a job names, or else those that it inherits, or else the whole repository.
pub fn find(
    repository: &Path,
    own: &[PipelineSetting],
    inherited: &[PipelineSetting],
) -> Vec<PathBuf> {
    let mut names: Vec<&str> = own.iter().flat_map(folder_names).collect();
    if names.is_empty() {
        names = inherited.iter().flat_map(folder_names).collect();
    }
    if names.is_empty() {
        return vec![repository.to_owned()];
    }

    names
        .into_iter()
        .filter_map(|name| resolve(repository, name))
        .collect()
}

/// The folders that one setting names: by its key, or in a script after `cd`, `pushd` or `-chdir=`.
fn folder_names<'a>(setting: &PipelineSetting<'a>) -> Vec<&'a str> {
    if FOLDER_KEYS.contains(&setting.normalized_key().as_str()) {
        return vec![setting.text()];
    }

    let words: Vec<&str> = setting
        .text()
        .split(|c: char| c.is_whitespace() || c == ';')
        .filter(|word| !word.is_empty())
        .collect();
    let after_cd = words
        .windows(2)
        .filter(|pair| ["cd", "pushd"].contains(&pair[0]))
        .map(|pair| pair[1]);
    let after_chdir = words.iter().filter_map(|word| word.strip_prefix("-chdir="));

    after_cd.chain(after_chdir).collect()
}

/// The path of a named folder, unless it is computed or starts with `..`.
fn resolve(repository: &Path, name: &str) -> Option<PathBuf> {
    let name = name.trim_matches(['"', '\'']);
    let relative = REPOSITORY_VARIABLES
        .iter()
        .find_map(|variable| name.strip_prefix(variable))
        .map_or(name, |rest| rest.trim_start_matches('/'));

    if relative.contains('$') || relative.starts_with("..") {
        return None;
    }
    Some(normalize(&repository.join(relative)))
}
