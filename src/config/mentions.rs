//! The references that Terraform resolves, and that must therefore name something which is declared.
//!
//! The first parse keeps only the distinct names. A file is parsed again for the places of those that are
//! not declared, which is rare.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::block_address::BlockAddress;
use super::walk::{FoundReference, Observer, Place, walk_body};
use crate::syntax::view::SyntaxTree;
use crate::value::addr::Mode;
use crate::value::source::{Source, Span};

/// The blocks whose expressions are evaluated in the module's own scope.
const EVALUATED_BLOCKS: [&str; 11] = [
    "resource",
    "data",
    "ephemeral",
    "action",
    "locals",
    "output",
    "module",
    "check",
    "import",
    "variable",
    "provider",
];

/// What a file names, one on each line: `var.a`, `module.a` and also `module.a.output`.
#[derive(Default)]
pub struct MentionedNames(Box<str>);

impl MentionedNames {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.lines()
    }
}

/// Gathers the names during a walk.
#[derive(Default)]
pub struct NameCollector(BTreeSet<String>);

impl NameCollector {
    pub fn finish(self) -> MentionedNames {
        MentionedNames(Vec::from_iter(self.0).join("\n").into())
    }
}

impl Observer for NameCollector {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        let Some(to) = target(found, place) else {
            return;
        };

        if let Some(output) = output(&to, found, place) {
            self.0.insert(format!("{to}.{output}"));
        }
        self.0
            .insert(found.names[..to.names_in_reference()].join("."));
    }
}

pub struct Mention {
    pub to: BlockAddress,
    /// For a call, the name that follows, unless `try` or `can` allows for its absence.
    pub output: Option<String>,
    /// Whether an index or a splat follows the address.
    pub picks_an_instance: bool,
    pub from: BlockAddress,
    /// The argument of that block, or its nested block, in which it stands.
    pub member: Option<String>,
    /// Whether it stands in the content of a `dynamic` block, which nothing looks at unless that makes a block.
    pub is_in_dynamic: bool,
    /// Whether it is evaluated whenever its module is.
    pub is_always_evaluated: bool,
    pub span: Span,
}

pub fn all_in(source: &Arc<Source>) -> Vec<Mention> {
    let mut collector = MentionCollector {
        source,
        mentions: Vec::new(),
    };
    if let Ok(tree) = SyntaxTree::parse(source) {
        walk_body(tree.body(), &mut collector);
    }
    collector.mentions
}

struct MentionCollector<'a> {
    source: &'a Arc<Source>,
    mentions: Vec<Mention>,
}

impl Observer for MentionCollector<'_> {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        let Some(to) = target(found, place) else {
            return;
        };

        let (length, unindexed) = (to.names_in_reference(), found.names_before_index());
        let range = found.range_of_names(unindexed.min(length));
        self.mentions.push(Mention {
            output: output(&to, found, place).map(str::to_owned),
            picks_an_instance: unindexed == length && found.names.len() > length,
            from: place.block(),
            member: place.argument.first().map(|name| (*name).to_owned()),
            is_in_dynamic: place.is_in_dynamic_content(),
            is_always_evaluated: place.conditions.guard.is_none()
                && !place.conditions.may_have_no_instances,
            span: self.source.span(place.range_in_file(range)),
            to,
        });
    }
}

fn target(found: &FoundReference, place: &Place) -> Option<BlockAddress> {
    if !EVALUATED_BLOCKS.contains(place.header.first()?) || place.holds_an_address() {
        return None;
    }

    // In `var["a"].b`, the second name is not that of the variable.
    let to = BlockAddress::of_reference(found.names)?;
    let may_be_iterator = place.may_have_unknown_variables()
        && to
            .as_resource()
            .is_some_and(|resource| resource.mode == Mode::Managed);
    (found.names_before_index() >= to.names_in_reference() && !may_be_iterator).then_some(to)
}

fn output<'a>(to: &BlockAddress, found: &FoundReference<'a>, place: &Place) -> Option<&'a str> {
    let is_needed = matches!(to, BlockAddress::Module(_)) && !place.conditions.is_caught;
    found.names.get(2).copied().filter(|_| is_needed)
}
