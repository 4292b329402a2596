//! Which paths a run may report on and write to.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::value::path::FilePath;

/// The paths that were given, and those that were left out.
#[derive(Default)]
pub struct Scope {
    pub inputs: Vec<PathBuf>,
    excludes: Vec<(Vec<PathBuf>, GlobSet)>,
}

impl Scope {
    /// Leaves out what `patterns` match, from any of `bases`. As in `.gitignore`, a pattern with no
    /// slash matches at any depth, and a folder takes its contents with it.
    pub fn exclude(
        &mut self,
        bases: Vec<PathBuf>,
        patterns: &[String],
    ) -> Result<(), globset::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.replace(std::path::MAIN_SEPARATOR, "/");
            let bare = pattern
                .trim_start_matches("./")
                .trim_end_matches("/**")
                .trim_end_matches('/');
            let anchored = pattern.trim_end_matches('/').contains('/');
            set.add(
                GlobBuilder::new(&if anchored {
                    bare.to_owned()
                } else {
                    format!("**/{bare}")
                })
                .literal_separator(true)
                .build()?,
            );
        }
        self.excludes
            .extend(Some((bases, set.build()?)).filter(|_| !patterns.is_empty()));
        Ok(())
    }

    pub fn is_excluded(&self, path: &Path) -> bool {
        self.excludes.iter().any(|(bases, globs)| {
            let inside = bases
                .iter()
                .filter_map(|base| path.strip_prefix(base).ok())
                .flat_map(Path::ancestors);
            let absolute = |candidate: &Path| {
                globs.is_match(candidate)
                    && !globs.is_match(candidate.file_name().unwrap_or_default())
            };
            inside
                .filter(|part| !part.as_os_str().is_empty())
                .any(|part| globs.is_match(part))
                || path.ancestors().any(absolute)
        })
    }

    /// What is not on this disk was named as an input, or is the state of one.
    pub fn may_fix(&self, path: &FilePath) -> bool {
        path.on_disk().is_none_or(|real| self.may_write(real))
    }

    /// Whether a fix may change the file at this real path. Installed modules are `init`'s copies.
    pub fn may_write(&self, path: &Path) -> bool {
        let mut inside = self
            .inputs
            .iter()
            .filter_map(|input| path.strip_prefix(input).ok());
        inside.any(|rest| {
            rest.iter()
                .all(|part| part != ".terraform" && part != ".git")
        }) && !self.is_excluded(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_work_as_in_gitignore() {
        let mut scope = Scope::default();
        scope
            .exclude(
                vec!["/work/r".into()],
                &["old", "./envs/dev/", "x/**", "*.tfstate", "work"].map(String::from),
            )
            .unwrap();
        for (path, excluded) in [
            ("a/old/main.tf", true),
            ("envs/dev/a", true),
            ("x", true),
            ("a/b.tfstate", true),
            ("a/envs/dev", false),
            ("older", false),
        ] {
            assert_eq!(
                scope.is_excluded(&Path::new("/work/r").join(path)),
                excluded,
                "{path}"
            );
        }
    }
}
