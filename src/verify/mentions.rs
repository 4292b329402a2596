//! Adds to a copy the files that its configuration mentions outside the folders of its modules.
//!
//! Only the binary can evaluate a path. So every string counts as a pattern, in which an interpolation
//! stands for any part of one name, and all that matches is copied.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::file_copy::{FileCopy, is_state};
use crate::model::verification::{Depth, Obstacle};
use crate::syntax::tokens::{Kind, tokenize};
use crate::value::limits::PACKAGE_FILES;
use crate::value::source::decode;

/// No path is longer than this on any system that we run on.
const LONGEST_PATH: usize = 1024;

/// A string that may be a relative path.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    /// With `*` for each interpolation.
    pattern: String,
    /// Whether it may count from a folder that another string names, as in `"${local.top}/files"` or
    /// in the pattern of `fileset()`.
    is_continuation: bool,
}

struct Search<'a, 'b> {
    copy: &'a mut FileCopy<'b>,
    working_dir: &'a Path,
    depth: Depth,
    /// The folders above the root that are mentioned. Copying one whole would copy the repository.
    folders_above: BTreeSet<PathBuf>,
    continuations: BTreeSet<Mention>,
}

/// `working_dir` is the real folder for which the copy's working folder stands.
pub fn add_mentioned(
    copy: &mut FileCopy,
    working_dir: &Path,
    depth: Depth,
) -> Result<(), Obstacle> {
    let mut search = Search {
        copy,
        working_dir,
        depth,
        folders_above: BTreeSet::new(),
        continuations: BTreeSet::new(),
    };

    loop {
        let texts = search.copy.take_texts();
        if texts.is_empty() {
            return Ok(());
        }

        for text in texts {
            for mention in mentions_in(&decode(&fs::read(&text.copy)?)) {
                search.follow_from_module(&text.folder, mention)?;
            }
        }
        search.follow_from_above()?;
    }
}

impl Search<'_, '_> {
    /// A relative path counts from the working folder, and one after `path.module` from the module's.
    fn follow_from_module(&mut self, module_dir: &Path, mention: Mention) -> Result<(), Obstacle> {
        for base in BTreeSet::from([module_dir, self.working_dir]) {
            for path in matches(base, &mention.pattern) {
                if !base.starts_with(&path) && !self.working_dir.starts_with(&path) {
                    self.add(&path)?;
                } else if path != base {
                    self.folders_above.insert(path);
                }
            }
        }

        if mention.is_continuation && !mention.pattern.contains("..") {
            self.continuations.insert(mention);
        }
        Ok(())
    }

    fn follow_from_above(&mut self) -> Result<(), Obstacle> {
        let mut paths = BTreeSet::new();
        for base in self.folders_above.iter().filter(|up| up.parent().is_some()) {
            let continued = self.continuations.iter();
            paths.extend(continued.flat_map(|mention| matches(base, &mention.pattern)));
        }

        paths.retain(|path| !self.working_dir.starts_with(path));
        paths.iter().try_for_each(|path| self.add(path))
    }

    /// Another root's state is read only by a plan, through `terraform_remote_state`.
    fn add(&mut self, path: &Path) -> Result<(), Obstacle> {
        if self.depth == Depth::Plan || !is_state(&path.to_string_lossy()) {
            self.copy.add(path)?;
        }
        Ok(())
    }
}

/// The paths that exist and that `pattern` can stand for. `..` is resolved before links are.
fn matches(base: &Path, pattern: &str) -> BTreeSet<PathBuf> {
    let mut reached = BTreeSet::from([base.to_owned()]);

    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let folders = reached.iter();
        reached = folders
            .flat_map(|folder| step(folder, part))
            .take(PACKAGE_FILES)
            .collect();
    }
    reached.retain(|path| path.exists());
    reached
}

fn step(folder: &Path, part: &str) -> Vec<PathBuf> {
    if part == ".." {
        return Vec::from_iter(folder.parent().map(Path::to_owned));
    }
    if !part.contains('*') {
        return vec![folder.join(part)];
    }

    let (Ok(glob), Ok(entries)) = (GlobBuilder::new(part).build(), fs::read_dir(folder)) else {
        return Vec::new();
    };
    let glob = glob.compile_matcher();
    let names = entries.flatten().map(|entry| entry.file_name());
    names
        .filter(|name| glob.is_match(name) && !name.to_string_lossy().starts_with('.'))
        .map(|name| folder.join(name))
        .collect()
}

fn mentions_in(text: &str) -> BTreeSet<Mention> {
    let mut mentions = BTreeSet::new();
    // An interpolation may hold strings of its own.
    let mut open_strings: Vec<String> = Vec::new();

    for token in tokenize(text) {
        match (token.kind, open_strings.last_mut()) {
            (Kind::OpenQuote | Kind::OpenHeredoc, _) => open_strings.push(String::new()),
            (Kind::Literal, Some(string)) => string.push_str(token.text),
            (Kind::OpenTemplate, Some(string)) if !string.ends_with('*') => string.push('*'),
            (Kind::CloseHeredoc, _) => drop(open_strings.pop()),
            (Kind::CloseQuote, _) => mentions.extend(open_strings.pop().and_then(mention)),
            _ => {}
        }
    }
    mentions
}

fn mention(string: String) -> Option<Mention> {
    // An absolute path leads to the same file from the copy.
    let pattern = string.strip_prefix("*/").unwrap_or(&string);
    if pattern.len() > LONGEST_PATH || Path::new(pattern).has_root() {
        return None;
    }

    // Such as `"${a}-${b}"`, which would match most names and is hardly ever a path.
    let is_vague = !pattern.contains(|c: char| c.is_alphanumeric()) && !pattern.contains("..");
    (!is_vague).then(|| Mention {
        pattern: pattern.to_owned(),
        is_continuation: string.starts_with('*') || (string.contains('*') && string.contains('/')),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interpolation_stands_for_any_name() {
        let text = r#"
            a = file("${path.module}/../shared/policy.json")
            b = fileset(path.module, "../configs/*.yaml")
            c = "../envs/app-${lower("${var.name}")}.json"
            d = "/etc/hosts"
            e = "${local.host}//etc"
            f = "${var.a}/${var.b}"
        "#;

        let found = mentions_in(text).into_iter();
        let patterns: Vec<String> = found.map(|one| one.pattern).collect();

        let expected = [
            "../configs/*.yaml",
            "../envs/app-*.json",
            "../shared/policy.json",
        ];
        assert_eq!(patterns, expected);
    }
}
