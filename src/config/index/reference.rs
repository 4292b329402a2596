//! A reference that an expression makes to a block, such as `data.a_b.c.id` or `var.region`.

use std::ops::Range;

use crate::config::block_address::BlockAddress;
use crate::config::walk::Usage;
use crate::value::source::Span;

/// One reference, with the place from which it is made.
///
/// Indexes and splats are left out, so `a_b.c[0].id` and `a_b.c[*].id` both read `id` of `a_b.c`.
/// The functions `element()` and `one()` count as indexing too.
pub struct Reference {
    /// The top-level block, or the local value, in which it stands.
    pub from: BlockAddress,
    /// The nested blocks and then the argument in which it stands, such as `["vapp",
    /// "properties"]`. It is empty for a local value. JSON cannot tell a block from an object, so
    /// there it goes on with the keys inside the argument; [`Self::is_in_argument`] allows for
    /// that.
    pub argument: Vec<String>,
    /// The block that it names. The module need not have one: `provider = aws.west` looks just
    /// like a reference to a resource.
    pub to: BlockAddress,
    /// The names that follow the address, such as `["outputs", "id"]`.
    pub attributes: Vec<String>,
    pub usage: Usage,
    /// Whether it stands in the collection over which a template loops, as in `%{ for a in HERE }`.
    pub in_for_directive_collection: bool,
    /// The reference itself. In JSON it is the whole string, whose other text may be a credential.
    pub span: Span,
    /// The reference with whatever around it only hands its value on: parentheses, `"${...}"`,
    /// `element()` and `one()`. In JSON it is the whole string as well.
    pub wrapped_span: Span,
    /// Where `wrapped_span` lies in the text that was parsed, which in JSON is a single string.
    pub(super) parsed_range: Range<usize>,
}

impl Reference {
    pub fn is_json(&self) -> bool {
        self.span.source.path.name().ends_with(".json")
    }

    /// Whether it stands anywhere in the value of an argument, such as `["vapp", "properties"]`.
    pub fn is_in_argument(&self, path: &[&str]) -> bool {
        if self.is_json() {
            self.argument.iter().take(path.len()).eq(path)
        } else {
            self.argument == path
        }
    }

    /// Whether `other` stands inside this reference, as `var.key` does in `local.map[var.key]`.
    pub fn contains(&self, other: &Self) -> bool {
        self.span.source.path == other.span.source.path
            && encloses(&self.wrapped_span.range, &other.wrapped_span.range)
            && encloses(&self.parsed_range, &other.parsed_range)
    }
}

fn encloses(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
