//! What a walk reports.

use std::ops::Range;

use hcl::edit::expr::{BinaryOp, Expression, FuncCall, TraversalOperator};

use crate::config::block_address::BlockAddress;
use crate::syntax::native::range_of;

/// The arguments whose values look like references, and are addresses or keywords.
const ADDRESS_ARGUMENTS: [&str; 7] = [
    "provider",
    "providers",
    "configuration_aliases",
    "ignore_changes",
    "iterator",
    "from",
    "to",
];

pub trait Observer {
    fn reference(&mut self, _found: &FoundReference, _place: &Place) {}

    /// A use of the variable that stands for each element of `collection`, in a loop or a `dynamic` block. The
    /// first `names_spent` names only lead to that element.
    fn element(
        &mut self,
        _found: &FoundReference,
        _names_spent: usize,
        _collection: &Expression,
        _place: &Place,
    ) {
    }

    /// `range` is that of the whole call.
    fn call(&mut self, _call: &FuncCall, _range: Range<usize>, _place: &Place) {}

    /// An `&&` or an `||`.
    fn logic(&mut self, _operation: &BinaryOp, _place: &Place) {}
}

/// Two observers can share one walk.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        self.0.reference(found, place);
        self.1.reference(found, place);
    }

    fn element(
        &mut self,
        found: &FoundReference,
        names_spent: usize,
        collection: &Expression,
        place: &Place,
    ) {
        self.0.element(found, names_spent, collection, place);
        self.1.element(found, names_spent, collection, place);
    }

    fn call(&mut self, call: &FuncCall, range: Range<usize>, place: &Place) {
        self.0.call(call, range.clone(), place);
        self.1.call(call, range, place);
    }

    fn logic(&mut self, operation: &BinaryOp, place: &Place) {
        self.0.logic(operation, place);
        self.1.logic(operation, place);
    }
}

pub struct FoundReference<'a> {
    /// Such as `["var", "a"]`, with indexes and splats left out. It is never empty.
    pub names: &'a [&'a str],
    pub expression: &'a Expression,
    /// The same with whatever around it only hands its value on: parentheses, `"${...}"`, `element()`
    /// and `one()`.
    pub wrapped: &'a Expression,
    pub usage: Usage<&'a str>,
}

impl FoundReference<'_> {
    fn operators(&self) -> impl Iterator<Item = &hcl::edit::Decorated<TraversalOperator>> {
        let traversal = self.expression.as_traversal().into_iter();
        traversal.flat_map(|traversal| &traversal.operators)
    }

    /// How many of its names come before its first index or splat.
    pub fn names_before_index(&self) -> usize {
        let names = self
            .operators()
            .take_while(|step| matches!(step.value(), TraversalOperator::GetAttr(_)));
        1 + names.count()
    }

    /// The range of its first `count` names, which must come before any index. An index may be a literal
    /// that must not be shown.
    pub fn range_of_names(&self, count: usize) -> Range<usize> {
        let whole = range_of(self.expression);
        match self.operators().take(count - 1).last() {
            Some(last) => whole.start..range_of(last).end,
            None => whole.start..whole.start + self.names[0].len(),
        }
    }
}

/// What is done with the value of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage<Name = String> {
    /// It is the whole value of its argument or local value. In JSON, it is the whole of a string.
    WholeValue,
    /// It is passed to a function as it is. The first argument has position 0.
    FunctionArgument { function: Name, position: usize },
    /// It is part of some other expression, such as an object, a template or a conditional.
    Part,
}

impl Usage<&str> {
    pub fn into_owned(self) -> Usage {
        match self {
            Self::WholeValue => Usage::WholeValue,
            Self::FunctionArgument { function, position } => Usage::FunctionArgument {
                function: function.to_owned(),
                position,
            },
            Self::Part => Usage::Part,
        }
    }
}

/// Where something stands.
#[derive(Default)]
pub struct Place<'a> {
    /// The type and the labels of the top-level block, or `locals` and the name of a local value.
    pub header: Vec<&'a str>,
    /// The nested blocks with their labels, and then the argument. JSON cannot tell a block from an
    /// object, so there it goes on with the keys inside the argument.
    pub argument: Vec<&'a str>,
    /// In a JSON file, the range of the string. Offsets inside it do not fit the file.
    pub json_string: Option<Range<usize>>,
    pub conditions: Conditions,
}

/// What decides whether something is evaluated, and what a failure does.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    /// The outermost construct around it that may keep it from being evaluated, such as a conditional.
    pub guard: Option<&'static str>,
    /// Whether it stands in `try` or `can`.
    pub is_caught: bool,
    pub is_in_branch: bool,
    /// Whether its block has `count` or `for_each`.
    pub may_have_no_instances: bool,
    /// Whether it stands in the collection over which a template loops, as in `%{ for a in HERE }`.
    pub is_in_directive_collection: bool,
}

impl Place<'_> {
    pub fn block(&self) -> BlockAddress {
        match &self.header[..] {
            ["locals", name] => BlockAddress::Local((*name).to_owned()),
            [block_type, labels @ ..] => BlockAddress::of_block(block_type, labels),
            [] => BlockAddress::Other,
        }
    }

    /// The name of the argument or local value, in native syntax.
    pub fn argument_name(&self) -> Option<&str> {
        let name = self.argument.last().or(self.header.last());
        self.json_string
            .is_none()
            .then(|| name.copied().unwrap_or_default())
    }

    /// Whether the argument holds an address, as `provider = aws.west` does.
    pub fn holds_an_address(&self) -> bool {
        let count = if self.json_string.is_some() {
            usize::MAX
        } else {
            1
        };
        let mut names = self.argument.iter().rev().take(count);
        names.any(|name| ADDRESS_ARGUMENTS.contains(name))
    }

    pub fn is_in_dynamic_content(&self) -> bool {
        self.argument
            .array_windows()
            .any(|names| matches!(names, ["dynamic", _, "content"]))
    }

    /// The variables of `dynamic` blocks are not tracked in JSON.
    pub fn may_have_unknown_variables(&self) -> bool {
        self.json_string.is_some() && self.argument.contains(&"dynamic")
    }

    /// The place in the file of what has this range in the expression.
    pub fn range_in_file(&self, range: Range<usize>) -> Range<usize> {
        self.json_string.clone().unwrap_or(range)
    }
}
