//! Finds the version files that apply to a folder, such as `.terraform-version`.
//!
//! As with the version managers that read them, the nearest file of each name counts. The search
//! ends at the top of the repository, so that a user's own `~/.tool-versions` has no say.

use std::sync::Arc;

use super::files::Files;
use crate::config::pins::{self, Pin, ToolVersion};
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Span;

pub struct VersionFiles<'a> {
    files: &'a Files<'a>,
    by_folder: Memo<FilePath, Arc<[NamedTool]>>,
}

/// A tool that a version file names.
#[derive(Clone)]
pub struct NamedTool {
    pub tool: Tool,
    /// None if the file says something like `latest`.
    pub pin: Option<Pin>,
    /// Set if the file limits the release in a way that cannot be read.
    pub unclear: Option<Span>,
    file_name: &'static str,
}

impl<'a> VersionFiles<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self {
            files,
            by_folder: Memo::default(),
        }
    }

    /// What the version files in and above `dir` say, nearest first.
    pub fn applying_to(&self, dir: &FilePath) -> Arc<[NamedTool]> {
        self.by_folder.get(dir.clone(), || {
            let inherited = self.above(dir);
            let own = self.in_folder(dir);
            if own.is_empty() {
                return inherited;
            }

            let not_overridden = inherited
                .iter()
                .filter(|outer| !own.iter().any(|inner| inner.overrides(outer)));
            own.iter().chain(not_overridden).cloned().collect()
        })
    }

    fn above(&self, dir: &FilePath) -> Arc<[NamedTool]> {
        let disk = self.files.disk;
        match dir.real().parent() {
            Some(parent) if !disk.has(dir, ".git") => self.applying_to(&disk.name(parent)),
            _ => Arc::default(),
        }
    }

    /// A link keeps its name in reports, and a change to it goes to the file that it leads to.
    fn follow_link(&self, path: FilePath) -> FilePath {
        match self.files.disk.resolve(path.real()) {
            Some(target) => FilePath::new(target.real().to_owned(), path.shown().to_owned()),
            None => path,
        }
    }

    fn in_folder(&self, dir: &FilePath) -> Vec<NamedTool> {
        let mut named = Vec::new();
        for file_name in pins::VERSION_FILES {
            if self.files.has(dir, file_name)
                && let Some(source) = self.files.read(&self.follow_link(dir.join(file_name)))
            {
                for ToolVersion { tool, pin, unclear } in
                    pins::parse_version_file(&source, file_name)
                {
                    named.push(NamedTool {
                        tool,
                        pin,
                        unclear,
                        file_name,
                    });
                }
            }
        }
        named
    }
}

impl NamedTool {
    fn overrides(&self, outer: &Self) -> bool {
        self.tool == outer.tool && self.file_name == outer.file_name
    }
}
