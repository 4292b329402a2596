//! Finds the references that read an attribute of a resource with `count` and give no index.
//!
//! Terraform 0.11 took the first instance. The resource and the reference may stand in different files.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::feature_use::FeatureUse;
use crate::config::index::{BlockAddress, FileIndex, ModuleIndex, Reference};
use crate::known::features::Form;
use crate::value::addr::ResourceAddr;
use crate::value::source::Source;

/// The arguments that hold an address, and not a value.
const ADDRESSES: [&str; 4] = ["depends_on", "replace_triggered_by", "from", "to"];

pub struct CountedResources<'a> {
    addresses: Vec<&'a ResourceAddr>,
    /// Finds each address with the dot after it.
    finder: AhoCorasick,
}

impl<'a> CountedResources<'a> {
    /// None if there are none.
    pub fn new(addresses: Vec<&'a ResourceAddr>) -> Option<Self> {
        addresses.first()?;
        let patterns = addresses.iter().map(|address| format!("{address}."));
        let finder = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(patterns)
            .ok()?;
        Some(Self { addresses, finder })
    }

    /// The file is parsed again only if its text seems to have such a reference.
    pub fn uses_in(&self, source: &Arc<Source>, index: &FileIndex) -> Vec<FeatureUse> {
        let text = &source.text;
        let mut found = self.finder.find_overlapping_iter(text);
        if !found.any(|found| starts_with_name(&text[found.end()..])) {
            return Vec::new();
        }

        let index = ModuleIndex::new([index].into_iter());
        let references = index.references();
        references.filter_map(|found| self.use_in(found)).collect()
    }

    fn use_in(&self, reference: &Reference) -> Option<FeatureUse> {
        let BlockAddress::Resource(address) = &reference.to else {
            return None;
        };
        let argument = reference.argument.last();
        if !self.addresses.contains(&address)
            || argument.is_some_and(|name| ADDRESSES.contains(&name.as_str()))
        {
            return None;
        }

        // What follows the address may hold a literal.
        let written = address.to_string();
        let span = &reference.span;
        let rest = span.text().strip_prefix(&written)?.strip_prefix('.')?;
        let range = span.range.start..span.range.start + written.len();

        starts_with_name(rest).then(|| {
            let mut found = FeatureUse::of_form(Form::CountedWithoutIndex, span.source.span(range));
            found.evaluation.argument = argument.cloned();
            found.named(&written)
        })
    }
}

fn starts_with_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}
