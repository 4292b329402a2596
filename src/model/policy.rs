//! What the user asked to have judged, and against what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::finding::{RuleId, Severity};
use crate::value::addr::Mapping;
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::{Release, Tool};
use crate::value::shell::Shell;

pub struct Policy {
    pub target: Option<Release>,
    pub platforms: Vec<Platform>,
    /// The first that matches wins.
    pub maps: Vec<Mapping>,
    /// Whether CI runs `init -lockfile=readonly`.
    pub readonly: bool,
    pub prune_empty: bool,
    pub online: bool,
    /// Whether `--remote` was given.
    pub remote: bool,
    /// Whether `--select` left rules out, so that no root can be called ready.
    pub is_narrowed: bool,
    pub workspace: Option<String>,
    pub shell: Shell,
    /// The rules that run.
    pub rules: BTreeMap<RuleId, RuleSetting>,
    /// What those rules need, all together.
    pub needs: BTreeSet<Need>,
    pub scope: Scope,
    /// The words that run `fix` on the same inputs with the same options.
    pub fix_words: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct RuleSetting {
    /// Whether `--select` gave its whole id, which some fixes wait for.
    pub chosen: bool,
    pub severity: Option<Severity>,
}

/// Something that costs time to gather, and so is loaded only if a rule that runs declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// What mirrors, registries and the hash cache show about each locked provider.
    PackageHashes,
    /// The entries that `init` would add to a lock file that exists.
    NewLockEntries,
    /// The entries for a root that has no lock file. That can mean downloading every provider of
    /// every root, so it counts only if the rule was selected by its whole id.
    NewLockFiles,
    /// The jobs in CI pipeline files.
    Pipelines,
}

impl Policy {
    /// The release against which a root that uses `tool` is judged.
    pub fn release(&self, tool: Tool) -> Release {
        self.target.clone().unwrap_or_else(|| tool.newest())
    }

    pub fn is_chosen(&self, rule: RuleId) -> bool {
        self.rules.get(&rule).is_some_and(|setting| setting.chosen)
    }

    /// A command line that runs `fix` as this run was made, with `more` added.
    pub fn fix_command(&self, more: &[&str]) -> String {
        self.shell.command(
            self.fix_words
                .iter()
                .map(String::as_str)
                .chain(more.iter().copied()),
        )
    }

    pub fn scan_command(&self, more: &[&str]) -> String {
        self.fix_command(more).replacen(" fix", " scan", 1)
    }

    /// The platforms that a repaired entry should cover: as in `providers lock`, this one if none is named.
    pub fn platforms_to_lock(&self) -> Vec<Platform> {
        if self.platforms.is_empty() {
            vec![Platform::current()]
        } else {
            self.platforms.clone()
        }
    }
}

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
