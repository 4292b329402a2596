//! Flattens YAML into a list of settings, so that nesting does not matter to those who read them.

use std::sync::Arc;

use crate::syntax::yaml::{Scalar, YamlNode};
use crate::value::source::{Source, Span};

/// A scalar, and the nearest key above it.
#[derive(Clone, Copy)]
pub struct PipelineSetting<'a> {
    pub key: &'a str,
    scalar: &'a Scalar,
}

impl<'a> PipelineSetting<'a> {
    pub fn text(&self) -> &'a str {
        &self.scalar.text
    }

    /// The key in lower case with no `_` or `-`, so that `TF_VERSION` and `tfVersion` are the same.
    pub fn normalized_key(&self) -> String {
        self.key.to_lowercase().replace(['_', '-'], "")
    }

    /// The place of `word` within the scalar, or the scalar's start if it is not written there.
    pub fn span_of(&self, source: &Arc<Source>, word: &str) -> Span {
        let start = self.scalar.range.start;
        let written = source.text.get(self.scalar.range.clone());

        match written.and_then(|text| text.find(word)) {
            Some(offset) => source.span(start + offset..start + offset + word.len()),
            None => source.span(start..start),
        }
    }

    /// The place of `word`, which is a slice of the scalar's text, even if the same word came before.
    pub fn span_of_slice(&self, source: &Arc<Source>, word: &str) -> Span {
        let offset_in_text = word.as_ptr().addr() - self.text().as_ptr().addr();
        let earlier = self.text()[..offset_in_text].matches(word).count();

        let start = self.scalar.range.start;
        let written = source
            .text
            .get(self.scalar.range.clone())
            .unwrap_or_default();
        match written.match_indices(word).nth(earlier) {
            Some((offset, _)) => source.span(start + offset..start + offset + word.len()),
            None => source.span(start..start),
        }
    }
}

/// Every scalar in `node`, which stands under `key`, in the order of the file.
pub fn flatten<'a>(key: &'a str, node: &'a YamlNode) -> Vec<PipelineSetting<'a>> {
    // Azure lists variables as `name` and `value`.
    if let Some(name) = node.get("name").and_then(YamlNode::scalar)
        && let Some(value) = node.get("value")
    {
        return flatten(&name.text, value);
    }

    match node {
        YamlNode::Scalar(scalar) => vec![PipelineSetting { key, scalar }],
        YamlNode::Sequence(items) => items.iter().flat_map(|item| flatten(key, item)).collect(),
        // A matrix tries several versions on purpose, so its versions are not pins.
        YamlNode::Mapping(entries) => entries
            .iter()
            .filter(|(key, _)| key != "matrix")
            .flat_map(|(key, value)| flatten(key, value))
            .collect(),
    }
}
