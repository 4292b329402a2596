//! Which paths a run may report on and write to: those inside the inputs that are not excluded.
//!
//! An exclude pattern works like a line of `.gitignore`. A folder takes all its contents with it.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::config::names::DATA_DIR;
use crate::value::path::{FilePath, Storage, slashed};

pub struct Scope {
    /// The real paths of the files and folders that were given.
    pub inputs: Vec<PathBuf>,
    pub excludes: Vec<Excludes>,
}

/// The patterns from one place: the command line, or the settings file.
pub struct Excludes {
    patterns: Gitignore,
    /// The folders from which an anchored pattern counts. Any one of them may exclude a path.
    bases: Vec<PathBuf>,
    /// Those of the patterns that could also be a whole path, such as `/srv/infra/old`, or a URL.
    absolute_patterns: Gitignore,
}

/// A pattern that ends with `/` matches only a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    File,
    Folder,
}

impl Scope {
    pub fn is_excluded(&self, path: &FilePath, kind: PathKind) -> bool {
        match path.storage() {
            Storage::Disk(real) => self.is_excluded_on_disk(real, kind),
            Storage::Remote { .. } => self
                .excludes
                .iter()
                .any(|excludes| excludes.match_url(path.shown())),
            Storage::Stdin | Storage::Fetched { .. } | Storage::Generated { .. } => false,
        }
    }

    pub fn is_excluded_on_disk(&self, path: &Path, kind: PathKind) -> bool {
        self.excludes
            .iter()
            .any(|excludes| excludes.match_path(path, kind))
    }

    /// Whether a fix may change this file.
    pub fn may_fix(&self, path: &FilePath) -> bool {
        match path.storage() {
            Storage::Disk(real) => self.may_write(real),
            // Such a state was named as an input, or is that of one.
            Storage::Stdin | Storage::Remote { .. } => true,
            Storage::Fetched { .. } | Storage::Generated { .. } => false,
        }
    }

    /// Whether a fix may change the file at this real path.
    pub fn may_write(&self, path: &Path) -> bool {
        let mut below_inputs = self
            .inputs
            .iter()
            .filter_map(|input| path.strip_prefix(input).ok());
        below_inputs.any(is_users_own) && !self.is_excluded_on_disk(path, PathKind::File)
    }
}

/// What lies in `.terraform` is `init`'s copy, and what lies in `.git` is git's.
fn is_users_own(below_input: &Path) -> bool {
    below_input
        .iter()
        .all(|part| part != DATA_DIR && part != ".git")
}

impl Excludes {
    /// Anchored patterns count from `written_in`, and from each of `other_bases`.
    pub fn new(
        patterns: &[String],
        written_in: &Path,
        other_bases: &[PathBuf],
    ) -> Result<Self, ignore::Error> {
        let lines: Vec<String> = patterns
            .iter()
            .map(|pattern| as_gitignore_line(pattern))
            .collect();
        Ok(Self {
            patterns: compile(lines.iter())?,
            bases: [other_bases, &[written_in.to_owned()]].concat(),
            absolute_patterns: compile(lines.iter().filter(|line| may_be_absolute(line)))?,
        })
    }

    fn match_path(&self, path: &Path, kind: PathKind) -> bool {
        if self.patterns.is_empty() {
            return false;
        }

        let mut below_bases = self
            .bases
            .iter()
            .filter_map(|base| path.strip_prefix(base).ok());
        below_bases.any(|relative| self.match_relative(relative, kind))
            || self.match_absolute(path, kind)
    }

    /// As in git, `!` cannot take back what lies in an excluded folder, so every ancestor is asked.
    fn match_relative(&self, relative: &Path, kind: PathKind) -> bool {
        relative
            .ancestors()
            .filter(|part| !part.as_os_str().is_empty())
            .any(|part| {
                self.patterns
                    .matched(part, kind == PathKind::Folder || part != relative)
                    .is_ignore()
            })
    }

    fn match_absolute(&self, path: &Path, kind: PathKind) -> bool {
        !self.absolute_patterns.is_empty()
            && path
                .ancestors()
                .take_while(|part| !self.holds_every_base(part))
                .any(|part| {
                    let is_folder = kind == PathKind::Folder || part != path;
                    self.absolute_patterns
                        .matched(slashed(part).trim_start_matches('/'), is_folder)
                        .is_ignore()
                })
    }

    /// Such a folder is never excluded by its absolute path, since nothing would be left. That lets
    /// `/app` mean `./app` in a repository that is mounted at `/app`.
    fn holds_every_base(&self, folder: &Path) -> bool {
        self.bases.iter().all(|base| base.starts_with(folder))
    }

    fn match_url(&self, url: &str) -> bool {
        self.absolute_patterns
            .matched_path_or_any_parents(url, false)
            .is_ignore()
    }
}

/// People write `./old` where git wants `/old`, and on Windows they write `\`.
fn as_gitignore_line(pattern: &str) -> String {
    let pattern = pattern.replace(std::path::MAIN_SEPARATOR, "/");
    if let Some(rest) = pattern.strip_prefix("./") {
        format!("/{rest}")
    } else if let Some(rest) = pattern.strip_prefix("!./") {
        format!("!/{rest}")
    } else {
        pattern
    }
}

/// `**/envs/old` may start anywhere in a whole path. A single name may not, or the name of a folder
/// above the repository would exclude all of it.
fn may_be_absolute(line: &str) -> bool {
    let pattern = line.trim_start_matches('!');
    let starts_anywhere = pattern
        .strip_prefix("**/")
        .is_some_and(|rest| rest.trim_end_matches('/').contains('/'));

    starts_anywhere || Path::new(pattern).is_absolute() || pattern.contains("://")
}

fn compile<'a>(lines: impl Iterator<Item = &'a String>) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    // Git takes a stray `[` literally. Here it is more likely a slip, which would exclude nothing.
    builder.allow_unclosed_class(false);
    for line in lines {
        builder.add_line(None, line)?;
    }
    builder.build()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn scope(patterns: &str) -> Scope {
        let patterns: Vec<String> = patterns.split(' ').map(str::to_owned).collect();
        Scope {
            inputs: vec!["/app".into()],
            excludes: vec![Excludes::new(&patterns, Path::new("/app"), &[]).unwrap()],
        }
    }

    #[test]
    fn patterns_work_as_in_gitignore() {
        for (patterns, file, is_excluded) in [
            ("old", "a/old/main.tf", true),
            ("old", "older/main.tf", false),
            ("/old", "old/main.tf", true),
            ("/old", "a/old/main.tf", false),
            ("./old/", "old/main.tf", true),
            ("./old", "a/old/main.tf", false),
            ("envs/dev", "envs/dev/main.tf", true),
            ("envs/dev", "a/envs/dev/main.tf", false),
            ("old/", "a/old/main.tf", true),
            ("old/", "a/old", false),
            ("x/**", "x/a/main.tf", true),
            ("*.tfstate", "a/b.tfstate", true),
            ("envs/* !envs/prod", "envs/dev/main.tf", true),
            ("envs/* !envs/prod", "envs/prod/main.tf", false),
            ("envs !envs/prod", "envs/prod/main.tf", true),
            ("app", "main.tf", false),
            ("/app", "main.tf", false),
            ("/app", "app/main.tf", true),
            ("/app/envs/old", "envs/old/main.tf", true),
        ] {
            let path = Path::new("/app").join(file);
            assert_eq!(
                scope(patterns).may_write(&path),
                !is_excluded,
                "{patterns}: {file}"
            );
        }
    }

    #[test]
    fn an_absolute_path_excludes_the_working_folder_when_more_is_scanned() {
        let inputs = vec![PathBuf::from("/app")];
        let excludes = Excludes::new(&["/app/old".into()], Path::new("/app/old/sub"), &inputs);
        let scope = Scope {
            inputs,
            excludes: vec![excludes.unwrap()],
        };

        assert!(!scope.may_write(Path::new("/app/old/main.tf")));
        assert!(scope.may_write(Path::new("/app/new/main.tf")));
    }

    #[test]
    fn a_url_excludes_the_states_below_it() {
        for (pattern, url, is_excluded) in [
            ("s3://b/old", "s3://b/old/x.tfstate", true),
            ("s3://b/old", "s3://b/new/x.tfstate", false),
            ("**/env:/dev", "s3://b/env:/dev/x.tfstate", true),
            ("**/env:/dev", "s3://b/env:/prod/x.tfstate", false),
        ] {
            let state = FilePath::remote(url.into(), None);
            assert_eq!(
                scope(pattern).is_excluded(&state, PathKind::File),
                is_excluded,
                "{pattern}: {url}"
            );
        }
    }
}
