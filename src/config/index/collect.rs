//! Collects the references of a file for the index.

use std::sync::Arc;

use hcl::edit::Span as _;
use hcl::edit::expr::Expression;

use super::reference::Reference;
use crate::config::block_address::BlockAddress;
use crate::config::walk::{FoundReference, Observer, Place, walk_body};
use crate::syntax::native::range_of;
use crate::syntax::view::Body;
use crate::value::source::Source;

pub fn references(source: &Arc<Source>, body: Body) -> Vec<Reference> {
    let mut collector = Collector {
        source,
        references: Vec::new(),
    };
    walk_body(body, &mut collector);
    collector.references
}

struct Collector<'a> {
    source: &'a Arc<Source>,
    references: Vec<Reference>,
}

impl Observer for Collector<'_> {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        let Some(to) = BlockAddress::of_reference(found.names) else {
            return;
        };
        let span_of =
            |expression: &Expression| self.source.span(place.range_in_file(range_of(expression)));

        self.references.push(Reference {
            from: place.block(),
            argument: owned(&place.argument),
            attributes: owned(&found.names[to.names_in_reference()..]),
            to,
            usage: found.usage.into_owned(),
            in_for_directive_collection: place.conditions.is_in_directive_collection,
            span: span_of(found.expression),
            wrapped_span: span_of(found.wrapped),
            // The template that is a whole JSON string has no span, and encloses all that is in it.
            parsed_range: found.wrapped.span().unwrap_or(0..usize::MAX),
        });
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}
