//! The references that read a part of a resource, step by step, so that a provider's schema can be followed.
//!
//! A file is parsed again for them, once, and only where a schema or another root's outputs are at hand.

use std::ops::Range;

use hcl::edit::expr::{Expression, TraversalOperator};

use super::block_address::BlockAddress;
use super::walk::{FoundReference, Observer, Place, Usage, walk_body};
use crate::syntax::eval::{self, Value};
use crate::syntax::range_of;
use crate::syntax::view::{Body, Expr, SyntaxTree, names};
use crate::value::addr::Mode;
use crate::value::source::Source;

/// Their references name whole objects, or are not looked at before an apply.
const NOT_READING: [&str; 3] = ["depends_on", "replace_triggered_by", "actions"];

pub struct Read {
    pub start: Start,
    pub steps: Vec<Step>,
    pub from: BlockAddress,
    /// The argument of that block, or its nested block, in which it stands.
    pub member: Option<Box<str>>,
    pub is_whole_value: bool,
    /// Whether it is only given to `length` or `keys`.
    pub is_counted: bool,
    /// Whether it stands in `try` or `can`.
    pub is_caught: bool,
    /// Whether a plan may not evaluate it, as in a conditional or in a block with `count`.
    pub is_guarded: bool,
    /// Whether it stands in the content of a `dynamic` block, which is looked at only for each block that it makes.
    pub is_in_dynamic: bool,
    /// Whether it gets to its resource through the variable of a loop.
    pub is_in_loop: bool,
}

#[derive(Clone, PartialEq)]
pub enum Start {
    /// A resource or a local value.
    Block(BlockAddress),
    EachValue,
    /// `self`.
    Own,
    /// An item of `ignore_changes`.
    IgnoredChange,
}

#[derive(Clone)]
pub struct Step {
    pub kind: StepKind,
    /// For a name, the name alone. In JSON it is the whole string.
    pub range: Range<usize>,
}

#[derive(Clone, PartialEq)]
pub enum StepKind {
    Name(Box<str>),
    /// An index that is a string. It is never shown, as it may be a secret.
    Key(Box<str>),
    Position {
        is_first: bool,
    },
    /// An index that is computed.
    Computed,
    Splat,
    /// From a collection to the variable of a loop over it.
    Loop,
}

pub fn all_in(source: &Source) -> Vec<Read> {
    let mut collector = Collector(Vec::new());
    if let Ok(tree) = SyntaxTree::parse(source) {
        walk_body(tree.body(), &mut collector);
        collector.add_ignored_changes(tree.body());
    }
    collector.0.shrink_to_fit();
    collector.0
}

struct Collector(Vec<Read>);

impl Collector {
    fn add(
        &mut self,
        (start, mut steps): (Start, Vec<Step>),
        found: &FoundReference,
        place: &Place,
        is_in_loop: bool,
    ) {
        let from = place.block();
        let is_left_out = place.holds_an_address()
            || place.argument.iter().any(|name| NOT_READING.contains(name))
            || matches!(
                from,
                BlockAddress::Other | BlockAddress::Moved | BlockAddress::Removed
            )
            || (place.may_have_unknown_variables() && start != Start::Own);
        if is_left_out {
            return;
        }

        for step in &mut steps {
            step.range = place.range_in_file(step.range.clone());
        }
        self.0.push(Read {
            start,
            steps,
            from,
            member: place.argument.first().map(|&name| name.into()),
            is_whole_value: found.usage == Usage::WholeValue
                && std::ptr::eq(found.expression, found.wrapped),
            is_counted: matches!(
                found.usage,
                Usage::FunctionArgument {
                    function: "length" | "keys",
                    ..
                }
            ),
            is_caught: place.conditions.is_caught,
            is_guarded: place.conditions.guard.is_some() || place.conditions.may_have_no_instances,
            is_in_dynamic: place.is_in_dynamic_content(),
            is_in_loop,
        });
    }

    fn add_ignored_changes(&mut self, body: Body) {
        for block in body.blocks("resource", 2) {
            let lists = block
                .body
                .nested("lifecycle")
                .filter_map(|lifecycle| lifecycle.attribute("ignore_changes"));
            let items = lists.flat_map(|list| list.value.items().unwrap_or_default());

            self.0
                .extend(items.filter_map(ignored_steps).map(|steps| Read {
                    start: Start::IgnoredChange,
                    steps,
                    from: BlockAddress::resource(Mode::Managed, block.labels[0], block.labels[1]),
                    member: Some("lifecycle".into()),
                    is_whole_value: false,
                    is_counted: false,
                    is_caught: false,
                    is_guarded: false,
                    is_in_dynamic: false,
                    is_in_loop: false,
                }));
        }
    }
}

impl Observer for Collector {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        let read = start_and_steps(found.expression);
        if let Some(read) =
            read.filter(|(start, steps)| !steps.is_empty() || names_a_resource(start))
        {
            self.add(read, found, place, false);
        }
    }

    fn element(
        &mut self,
        found: &FoundReference,
        names_spent: usize,
        collection: &Expression,
        place: &Place,
    ) {
        let Some((start, mut steps)) = start_and_steps(collection) else {
            return;
        };

        match steps
            .iter()
            .filter(|step| step.kind == StepKind::Splat)
            .count()
        {
            0 => steps.push(Step {
                kind: StepKind::Loop,
                range: range_of(collection),
            }),
            1 => {}
            _ => return,
        }
        steps.extend(steps_of(found.expression).into_iter().skip(names_spent - 1));
        self.add((start, steps), found, place, true);
    }
}

fn names_a_resource(start: &Start) -> bool {
    matches!(start, Start::Block(BlockAddress::Resource(_)))
}

fn start_and_steps(expression: &Expression) -> Option<(Start, Vec<Step>)> {
    let (start, spent) = match names(expression)[..] {
        ["self", ..] => (Start::Own, 1),
        ["each", "value", ..] => (Start::EachValue, 2),
        ref names => match BlockAddress::of_reference(names)? {
            to @ (BlockAddress::Resource(_) | BlockAddress::Local(_)) => {
                let spent = to.names_in_reference();
                (Start::Block(to), spent)
            }
            _ => return None,
        },
    };

    let mut steps = steps_of(expression);
    let mut address = steps.drain(..(spent - 1).min(steps.len()));
    let is_plain = address.all(|step| matches!(step.kind, StepKind::Name(_)));
    drop(address);
    is_plain.then_some((start, steps))
}

fn steps_of(expression: &Expression) -> Vec<Step> {
    let operators = expression
        .as_traversal()
        .into_iter()
        .flat_map(|traversal| &traversal.operators);
    let mut steps: Vec<Step> = Vec::new();
    // In `a.*.b[0]`, the index picks one of the results, and not a part of `b`.
    let mut open_splat: Option<usize> = None;

    for operator in operators {
        let mut range = range_of(operator);
        let kind = match operator.value() {
            TraversalOperator::GetAttr(name) => {
                range.start = range.end.saturating_sub(name.len());
                StepKind::Name(name.as_str().into())
            }
            TraversalOperator::LegacyIndex(index) => StepKind::Position {
                is_first: *index.value() == 0,
            },
            TraversalOperator::AttrSplat(_) => {
                open_splat = Some(steps.len());
                StepKind::Splat
            }
            TraversalOperator::FullSplat(_) if open_splat.take().is_some() => continue,
            TraversalOperator::FullSplat(_) => StepKind::Splat,
            TraversalOperator::Index(key) => match open_splat.take() {
                Some(splat) => {
                    steps[splat].kind = StepKind::Computed;
                    continue;
                }
                None => index(key),
            },
        };
        steps.push(Step { kind, range });
    }
    steps
}

fn index(key: &Expression) -> StepKind {
    match key {
        Expression::Number(_) => StepKind::Position {
            is_first: eval::constant(key) == Value::count(0),
        },
        Expression::String(text) if text.parse::<usize>().is_ok() => StepKind::Position {
            is_first: text.as_str() == "0",
        },
        Expression::String(text) => StepKind::Key(text.as_str().into()),
        _ => StepKind::Computed,
    }
}

/// Of an item in quotes, only the first name is read.
fn ignored_steps(item: Expr) -> Option<Vec<Step>> {
    let name = item
        .reference()
        .into_iter()
        .next()
        .filter(|name| name != "*")?;
    let (quote, rest) = match item {
        Expr::Native(Expression::String(_)) | Expr::Json(_) => (1, Vec::new()),
        Expr::Native(traversal) => (0, steps_of(traversal)),
    };

    let start = item.range().start + quote;
    let first = Step {
        range: start..start + name.len(),
        kind: StepKind::Name(name.into()),
    };
    Some([vec![first], rest].concat())
}
