//! Holds a declaration that would cross the line between what git ignores and what it shares.
//!
//! A `source` in an ignored file is missing from every other checkout. A comment that leaves an
//! ignored file may be a secret.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::config::declare::{self, Declaration};
use crate::config::module::Module;
use crate::io::git;
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::value::path::FilePath;

pub struct IgnoredFiles {
    /// The files of the modules that get a declaration.
    candidates: BTreeSet<FilePath>,
    /// Those that git ignores. It is asked once, when the first fix gets this far.
    ignored: OnceLock<HashSet<PathBuf>>,
}

impl IgnoredFiles {
    pub fn among(findings: &[Finding]) -> Self {
        let fixes = findings.iter().filter_map(Finding::offered_fix);

        let mut paths = BTreeSet::new();
        for step in fixes.flat_map(|fix| &fix.steps) {
            if let Step::Declare { module, name, .. } = step {
                paths.insert(declare::file_for(module, name));
                paths.extend(module.files.iter().map(|file| file.source.path.clone()));
            } else if let Step::Append { dir, source, .. } = step {
                paths.extend([dir.clone(), source.path.clone()]);
            }
        }

        Self {
            candidates: paths,
            ignored: OnceLock::new(),
        }
    }

    pub fn hold(&self, fix: &Fix) -> Option<Hold> {
        fix.steps.iter().find_map(|step| match step {
            Step::Append { dir, source, .. } if self.contains(&source.path) && !self.contains(dir) => {
                let reason = "git ignores the file that the blocks would go into, so no other checkout would get them";
                Some(Hold::because(reason).at(&source.path))
            }
            Step::Declare {
                module,
                name,
                declaration,
            } => {
                let target = declare::file_for(module, name);
                if self.contains(&target) {
                    self.for_ignored_target(module, &target)
                } else {
                    self.for_comments(fix, declaration)
                }
            }
            _ => None,
        })
    }

    /// A module that git ignores as a whole is private to this checkout, and so may its declarations be.
    fn for_ignored_target(&self, module: &Module, target: &FilePath) -> Option<Hold> {
        let mut files = module.files.iter();
        if files.all(|file| self.contains(&file.source.path)) {
            return None;
        }

        let reason = "it would go into a file that git ignores, which other checkouts do not get";
        Some(Hold::because(reason).at(target))
    }

    fn for_comments(&self, fix: &Fix, declaration: &Declaration) -> Option<Hold> {
        if declaration.comments.is_empty() {
            return None;
        }

        let mut paths = fix.steps.iter().map(Step::path);
        let origin = paths.find(|path| self.contains(path))?;
        let reason = "it would move a comment out of a file that git ignores";
        Some(Hold::because(reason).at(origin))
    }

    fn contains(&self, path: &FilePath) -> bool {
        let ignored = self.ignored.get_or_init(|| {
            let answer = git::ignored(self.candidates.iter().map(FilePath::real));
            answer.into_iter().map(Path::to_owned).collect()
        });
        ignored.contains(path.real())
    }
}
