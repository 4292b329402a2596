//! What the evaluation of a unit may ask of the outside: parsed files and environment variables.

use std::path::Path;
use std::sync::Arc;

use crate::config::unreadable::Unreadable;
use crate::syntax::view::SyntaxTree;
use crate::value::source::Source;

/// A parsed Terragrunt file. It keeps its syntax tree, because each unit that includes the file
/// evaluates it anew.
pub struct TerragruntFile {
    pub(super) source: Arc<Source>,
    pub(super) tree: Result<SyntaxTree, Unreadable>,
}

impl TerragruntFile {
    pub fn parse(source: Arc<Source>) -> Self {
        let tree =
            SyntaxTree::parse(&source).map_err(|error| Unreadable::from_syntax(&source, error));
        Self { source, tree }
    }
}

pub trait Environment {
    /// The Terragrunt file at `path`, if there is one.
    fn file(&self, path: &Path) -> Option<Arc<TerragruntFile>>;

    /// The text of the file at `path`, if there is one.
    fn text(&self, path: &Path) -> Option<Arc<Source>>;

    /// Whether there is a file or a folder at `path`.
    fn exists(&self, path: &Path) -> bool;

    /// The value of an environment variable.
    fn variable(&self, name: &str) -> Option<String>;
}
