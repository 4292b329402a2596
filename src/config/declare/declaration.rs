//! What is to be declared of one provider, and the lines of HCL that say so.
//!
//! Lines have no endings, and are indented only relative to each other.

use crate::syntax::comments::Comments;

/// What to add to the entry of one local name.
#[derive(Clone, Default)]
pub struct Declaration {
    pub source: Option<String>,
    /// Constraints as they were written, without quotes.
    pub versions: Vec<String>,
    /// The comments that come with those constraints.
    pub comments: Comments,
}

impl Declaration {
    /// Adds what another fix declares for the same name. The first `source` counts.
    pub fn join(&mut self, other: &Self) {
        if self.source.is_none() {
            self.source.clone_from(&other.source);
        }
        self.versions.extend_from_slice(&other.versions);
        self.comments.join(&other.comments);
    }

    /// One quoted string with all the constraints, if there are any. One that adds no term to those
    /// before it is left out.
    pub(super) fn constraint(&self) -> Option<String> {
        let mut kept: Vec<&str> = Vec::new();
        for version in &self.versions {
            let known: Vec<&str> = kept.iter().copied().flat_map(terms).collect();
            if !terms(version).all(|term| known.contains(&term)) {
                kept.push(version);
            }
        }

        (!kept.is_empty()).then(|| format!("\"{}\"", kept.join(", ")))
    }

    /// The `source` and `version` lines, with the comments.
    pub(super) fn lines(&self) -> Vec<String> {
        let constraint = self.constraint();
        let mut lines = Vec::new();

        if let Some(source) = &self.source {
            let is_above_version = constraint.is_some() && self.comments.above.is_empty();
            let padding = if is_above_version { " " } else { "" };
            lines.push(format!("source {padding}= \"{source}\""));
        }
        if let Some(constraint) = constraint {
            lines.extend(self.comments.around(&format!("version = {constraint}")));
        }
        lines
    }

    /// The `source` and `version` for an object on one line, which has no room for comments.
    pub(super) fn on_one_line(&self) -> String {
        let mut fields = Vec::new();
        if let Some(source) = &self.source {
            fields.push(format!("source = \"{source}\""));
        }
        if let Some(constraint) = self.constraint() {
            fields.push(format!("version = {constraint}"));
        }
        fields.join(", ")
    }
}

fn terms(constraint: &str) -> impl Iterator<Item = &str> {
    constraint.split(',').map(str::trim)
}

/// `head {`, then `lines` indented, then `}`.
pub(super) fn in_braces(head: &str, lines: Vec<String>) -> Vec<String> {
    let mut block = vec![format!("{head} {{")];
    for line in lines {
        block.push(format!("  {line}"));
    }
    block.push("}".to_owned());
    block
}
