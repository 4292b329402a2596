//! Adds to a copy the files that its configuration mentions outside the folders of its modules.
//!
//! Only the binary can evaluate a path, so every string that is the relative path of something counts.
//! What this misses makes the root "not verified", and never an error.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::file_copy::{Below, FileCopy, is_state};
use crate::model::verification::{Depth, Obstacle};
use crate::syntax::tokens::{Kind, Token, tokenize};
use crate::value::path::normalize;
use crate::value::source::decode;

/// No path is longer than this on any system that we run on.
const LONGEST_PATH: usize = 1024;

/// A piece of a string that may be a path.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    /// With no `/` at its start.
    path: String,
    /// Whether it follows an interpolation, as in `"${local.top}/files"`.
    is_continuation: bool,
    /// Whether it is only the folder of a name that has an interpolation or a wildcard.
    is_partial: bool,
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
            let path = normalize(&base.join(&mention.path));
            if !base.starts_with(&path) && !self.working_dir.starts_with(&path) {
                self.add(&path)?;
            } else if path != base {
                if mention.is_partial {
                    self.copy.add(&path, Below::None)?;
                }
                self.folders_above.insert(path);
            }
        }

        if mention.is_continuation && !mention.path.contains("..") {
            self.continuations.insert(mention);
        }
        Ok(())
    }

    fn follow_from_above(&mut self) -> Result<(), Obstacle> {
        let mut paths = BTreeSet::new();
        for base in self.folders_above.iter().filter(|up| up.parent().is_some()) {
            let continued = self.continuations.iter();
            paths.extend(continued.map(|mention| normalize(&base.join(&mention.path))));
        }

        paths.retain(|path| !self.working_dir.starts_with(path));
        paths.iter().try_for_each(|path| self.add(path))
    }

    /// Another root's state is read only by a plan, through `terraform_remote_state`.
    fn add(&mut self, path: &Path) -> Result<(), Obstacle> {
        let is_needed = self.depth == Depth::Plan || !is_state(&path.to_string_lossy());
        if is_needed && path.exists() {
            self.copy.add(path, Below::Files)?;
        }
        Ok(())
    }
}

fn mentions_in(text: &str) -> BTreeSet<Mention> {
    let tokens = tokenize(text);
    let pieces = tokens.windows(3);
    pieces
        .filter_map(|piece| mention(&piece[0], &piece[1], &piece[2]))
        .collect()
}

fn mention(before: &Token, literal: &Token, after: &Token) -> Option<Mention> {
    if literal.kind != Kind::Literal || literal.text.len() > LONGEST_PATH {
        return None;
    }

    // An absolute path leads to the same file from the copy.
    let is_continuation = before.kind == Kind::CloseTemplate;
    let text = match literal.text.strip_prefix('/') {
        Some(rest) if is_continuation => rest,
        None if before.kind == Kind::OpenQuote => literal.text,
        _ => return None,
    };

    let (fixed, has_wildcard) = match text.split_once('*') {
        Some((fixed, _)) => (fixed, true),
        None => (text, false),
    };
    let is_partial = has_wildcard || after.kind == Kind::OpenTemplate;
    let path = if is_partial {
        fixed.rsplit_once('/')?.0
    } else {
        fixed
    };

    (!path.is_empty() && !Path::new(path).has_root()).then(|| Mention {
        path: path.to_owned(),
        is_continuation,
        is_partial,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_cut_where_it_stops_being_fixed() {
        let text = r#"
            a = file("${path.module}/../shared/policy.json")
            b = fileset(path.module, "../configs/*.yaml")
            c = "../envs/app-${var.name}.json"
            d = "/etc/hosts"
            e = "${local.host}//etc"
        "#;

        let paths: Vec<String> = mentions_in(text).into_iter().map(|one| one.path).collect();

        assert_eq!(paths, ["../configs", "../envs", "../shared/policy.json"]);
    }
}
