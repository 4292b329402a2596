//! Works out the edits that make a root's constraints on one provider allow the version that it moves to.

use std::ops::Range;
use std::sync::Arc;

use semver::Version;

use super::edits::PinEdit;
use super::style;
use crate::config::file::WrittenConstraint;
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::value::addr::Provider;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::edit::Edit;
use crate::value::source::Span;
use crate::value::wanted::WantedVersion;

pub struct ConstraintMove<'a> {
    pub root: &'a Root,
    pub provider: &'a Provider,
    pub request: &'a WantedVersion,
    pub version: &'a Version,
    /// Whether the root module's own floor rises too, because a repair needs that.
    pub raises_floor: bool,
}

impl ConstraintMove<'_> {
    /// The error is a clause that follows "because".
    pub fn edits(&self) -> Result<Vec<PinEdit>, String> {
        let mut edits = Vec::new();

        for used in self.root.needs.get(self.provider).into_iter().flatten() {
            for written in self.written_in(used.node, &used.local_name) {
                let Some(old) = written
                    .value
                    .as_ref()
                    .ok()
                    .filter(|old| self.moves(used.node, old))
                else {
                    continue;
                };
                let place = Location::unquoted(self.root.as_written(&written.span));
                if self.root.tree.nodes[used.node].is_remote {
                    return Err(format!(
                        "the constraint at {place} belongs to a remote module"
                    ));
                }

                let edit = self.edit(&written.span, old);
                edits.push(edit.ok_or_else(|| {
                    format!("the constraint at {place} has to be changed by hand")
                })?);
            }
        }
        Ok(edits)
    }

    /// All the root's constraints once they have moved, as a lock file has them.
    pub fn result(&self) -> Constraint {
        let mut all = Vec::new();
        for used in self.root.needs.get(self.provider).into_iter().flatten() {
            for written in
                self.root.tree.nodes[used.node].module.providers[&used.local_name].constraints()
            {
                let old = written.value.as_ref().ok();
                let new = old
                    .filter(|old| self.moves(used.node, old))
                    .and_then(|_| self.new_text(&written.span));
                all.extend(
                    new.and_then(|text| Constraint::parse(&text, Dialect::Provider).ok())
                        .or(old.cloned()),
                );
            }
        }
        Constraint::all(Dialect::Provider, &all)
    }

    /// Those that an override file replaces count too, since a checkout without that file still has them.
    fn written_in(&self, node: usize, name: &str) -> Vec<&WrittenConstraint> {
        let files = self.root.tree.nodes[node].module.files.iter();
        let written = files.flat_map(|file| {
            let required = file
                .requirements
                .iter()
                .filter(|entry| entry.name == name)
                .map(|entry| &entry.version);
            let in_blocks = file
                .provider_blocks
                .iter()
                .filter(|block| block.name == name)
                .map(|block| &block.version);
            required.chain(in_blocks).flatten()
        });
        written.collect()
    }

    fn moves(&self, node: usize, old: &Constraint) -> bool {
        let is_low = || {
            old.lowest()
                .is_some_and(|lowest| lowest < self.request.lowest)
        };
        is_low() && (self.request.is_refused_by(old) || (self.raises_floor && node == 0))
    }

    fn new_text(&self, written: &Span) -> Option<String> {
        let old = written.text().strip_prefix('"')?.strip_suffix('"')?;
        style::provider_constraint(old, self.version, &self.request.lowest)
    }

    fn edit(&self, written: &Span, old: &Constraint) -> Option<PinEdit> {
        let literal = self.in_editable_file(written)?;
        let inside: Range<usize> = literal.range.start + 1..literal.range.end - 1;
        let is_plain =
            Constraint::parse(literal.source.text.get(inside.clone())?, Dialect::Provider).ok()?
                == *old;

        let edit = Edit::replace(inside, self.new_text(written).filter(|_| is_plain)?);
        Some(PinEdit::new(Arc::clone(&literal.source), edit))
    }

    /// A constraint that Terragrunt generates is the same literal in the contents of its `generate` block.
    fn in_editable_file(&self, written: &Span) -> Option<Span> {
        let Some(block) = self.root.generator_of(&written.source.path) else {
            return Some(written.clone());
        };

        let literal = written.text();
        let earlier = written.source.text[..written.range.start]
            .matches(literal)
            .count();
        let (offset, _) = block.source.text[block.range.start..]
            .match_indices(literal)
            .nth(earlier)?;
        let start = block.range.start + offset;
        Some(block.source.span(start..start + literal.len()))
    }
}
