//! The outline of a file: where its blocks, their arguments and their nested blocks are written.
//!
//! It is made during the first parse, and is far smaller than the syntax tree. A value is parsed again
//! by itself when it is first evaluated.

use std::ops::Range;
use std::sync::Arc;

use crate::syntax::json::{Json, JsonValue};

use hcl::edit::expr::Expression;
use hcl::edit::structure::Structure;

use super::block_address::{BLOCK_TYPES, BlockAddress};
use crate::syntax::eval::{self, EvalScope, Value};
use crate::syntax::json;
use crate::syntax::native::{self, range_of};
use crate::syntax::view::{self, Body, Expr};
use crate::value::memo::Memo;
use crate::value::source::{Source, Span};

/// No file is large enough to need more bits.
type Offsets = Range<u32>;

pub struct Outline {
    source: Arc<Source>,
    blocks: Box<[TopLevel]>,
    /// Those of all the blocks. Each nested block is followed by its own.
    members: Box<[Member]>,
    /// By the offset at which each starts.
    parsed_values: Memo<u32, Option<Arc<Expression>>>,
}

struct TopLevel {
    /// A [`BlockAddress`] as text.
    address: Box<str>,
    header: Offsets,
    end: u32,
    /// Indexes into the outline's members.
    members: Range<u32>,
}

struct Member {
    name: Offsets,
    form: Form,
}

enum Form {
    Argument {
        value: Offsets,
    },
    /// With the number of the members inside it, at any depth.
    Block(u32),
    /// Its name is its label.
    Dynamic(u32),
}

impl Member {
    fn inner_count(&self) -> usize {
        match self.form {
            Form::Argument { .. } => 0,
            Form::Block(count) | Form::Dynamic(count) => count as usize,
        }
    }
}

fn narrow(range: Range<usize>) -> Offsets {
    range.start as u32..range.end as u32
}

fn widen(range: &Offsets) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Outline {
    pub fn empty(source: Arc<Source>) -> Self {
        Self {
            source,
            blocks: Box::default(),
            members: Box::default(),
            parsed_values: Memo::default(),
        }
    }

    pub fn read(source: &Arc<Source>, body: Body) -> Self {
        let mut builder = Builder::default();

        for (block_type, labels) in BLOCK_TYPES {
            for block in body.blocks(block_type, labels) {
                builder.add_block(BlockAddress::of_block(block_type, &block.labels), &block);
                if block_type != "check" {
                    continue;
                }
                for data in block.body.blocks("data", 2) {
                    builder.add_block(BlockAddress::of_block("data", &data.labels), &data);
                }
            }
        }
        for locals in body.nested("locals") {
            builder.add_locals(source, locals);
        }

        Self {
            blocks: builder.blocks.into(),
            members: builder.members.into(),
            ..Self::empty(Arc::clone(source))
        }
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Those of one type are in the order of the file.
    pub fn block(&self, index: usize) -> OutlinedBlock<'_> {
        OutlinedBlock {
            outline: self,
            block: &self.blocks[index],
        }
    }

    fn name_of(&self, member: &Member) -> &str {
        self.source.text[widen(&member.name)].trim_matches('"')
    }
}

#[derive(Default)]
struct Builder {
    blocks: Vec<TopLevel>,
    members: Vec<Member>,
}

impl Builder {
    fn add_block(&mut self, address: BlockAddress, block: &view::Block) {
        let first = self.members.len();
        self.add_members(block.body);
        self.finish_block(&address, block.header.clone(), block.range.end, first);
    }

    fn finish_block(
        &mut self,
        address: &BlockAddress,
        header: Range<usize>,
        end: usize,
        first_member: usize,
    ) {
        self.blocks.push(TopLevel {
            address: address.to_string().into(),
            header: narrow(header),
            end: end as u32,
            members: narrow(first_member..self.members.len()),
        });
    }

    /// Each counts as a block with one argument. One that is written as a block, as in 0.11, has none.
    fn add_locals(&mut self, source: &Source, locals: Body) {
        for local in locals.attributes() {
            let first = self.members.len();
            self.add_argument(&local);
            let address = BlockAddress::Local(local.name.to_owned());
            self.finish_block(&address, local.name_range.clone(), local.range().end, first);
        }

        if let Body::Native(locals) = locals {
            for name in locals.blocks().map(|block| range_of(&block.ident)) {
                let address = BlockAddress::Local(source.text[name.clone()].to_owned());
                self.finish_block(&address, name.clone(), name.end, self.members.len());
            }
        }
    }

    fn add_argument(&mut self, argument: &view::Attribute) {
        self.members.push(Member {
            name: narrow(argument.name_range.clone()),
            form: Form::Argument {
                value: narrow(argument.value.range()),
            },
        });
    }

    fn add_members(&mut self, body: Body) {
        let Body::Native(native) = body else {
            // JSON cannot tell a block from an object. Only a schema could, but for Terraform's own block.
            for argument in body.attributes() {
                match argument.value {
                    Expr::Json(inner) if argument.name == "lifecycle" => {
                        self.add_nested(argument.name_range, Form::Block, Body::Json(inner));
                    }
                    _ => self.add_argument(&argument),
                }
            }
            return;
        };

        for structure in native {
            match structure {
                Structure::Attribute(attribute) => {
                    self.add_argument(&view::Attribute::native(attribute))
                }
                Structure::Block(block) => match block.labels.first() {
                    Some(label) if block.has_ident("dynamic") => {
                        self.add_nested(range_of(label), Form::Dynamic, Body::Native(&block.body));
                    }
                    _ => self.add_nested(
                        range_of(&block.ident),
                        Form::Block,
                        Body::Native(&block.body),
                    ),
                },
            }
        }
    }

    fn add_json_blocks(&mut self, name: &str, name_range: Range<usize>, value: &Json) {
        if name == "dynamic" {
            for label in Body::Json(value).attributes() {
                self.add_json_bodies(label.name_range, Form::Dynamic, label.value);
            }
        } else {
            self.add_json_bodies(name_range, Form::Block, Expr::Json(value));
        }
    }

    /// `value` is one body, or an array of them.
    fn add_json_bodies(&mut self, name: Range<usize>, form: fn(u32) -> Form, value: Expr) {
        for body in value.items().unwrap_or(vec![value]) {
            if let Expr::Json(
                json @ Json {
                    kind: JsonValue::Object(_),
                    ..
                },
            ) = body
            {
                self.add_nested(name.clone(), form, Body::Json(json));
            }
        }
    }

    fn add_nested(&mut self, name: Range<usize>, form: fn(u32) -> Form, body: Body) {
        let own = self.members.len();
        self.members.push(Member {
            name: narrow(name),
            form: form(0),
        });
        self.add_members(body);
        self.members[own].form = form((self.members.len() - own - 1) as u32);
    }
}

/// A top-level block, or a local value.
#[derive(Clone, Copy)]
pub struct OutlinedBlock<'a> {
    outline: &'a Outline,
    block: &'a TopLevel,
}

impl<'a> OutlinedBlock<'a> {
    /// Its [`BlockAddress`] as text.
    pub fn address(self) -> &'a str {
        &self.block.address
    }

    /// Its type and labels.
    pub fn span(self) -> Span {
        self.outline.source.span(widen(&self.block.header))
    }

    /// From its type to its closing brace.
    pub fn whole(self) -> Span {
        self.outline
            .source
            .span(widen(&(self.block.header.start..self.block.end)))
    }

    pub fn body_text(self) -> &'a str {
        &self.outline.source.text[widen(&(self.block.header.end..self.block.end))]
    }

    pub fn body(self) -> OutlinedBody<'a> {
        OutlinedBody {
            outline: self.outline,
            members: &self.outline.members[widen(&self.block.members)],
        }
    }
}

/// What stands between the braces of a block.
#[derive(Clone, Copy)]
pub struct OutlinedBody<'a> {
    outline: &'a Outline,
    members: &'a [Member],
}

#[derive(Clone, Copy)]
pub struct NestedBlock<'a> {
    pub name: &'a str,
    name_range: &'a Offsets,
    pub is_dynamic: bool,
    pub body: OutlinedBody<'a>,
}

impl NestedBlock<'_> {
    /// Its type, or the label of a `dynamic` block.
    pub fn name_span(self) -> Span {
        self.body.outline.source.span(widen(self.name_range))
    }
}

impl<'a> OutlinedBody<'a> {
    /// Each of its own members, with those inside that.
    fn own_members(self) -> impl Iterator<Item = (&'a Member, &'a [Member])> {
        let mut rest = self.members;
        std::iter::from_fn(move || {
            let (member, after) = rest.split_first()?;
            let inner;
            (inner, rest) = after.split_at(member.inner_count());
            Some((member, inner))
        })
    }

    pub fn arguments(self) -> impl Iterator<Item = Argument<'a>> {
        self.own_members()
            .filter_map(move |(member, _)| match &member.form {
                Form::Argument { value } => Some(Argument {
                    outline: self.outline,
                    name: self.outline.name_of(member),
                    name_range: &member.name,
                    value,
                }),
                _ => None,
            })
    }

    pub fn argument(self, name: &str) -> Option<Argument<'a>> {
        self.arguments().find(|argument| argument.name == name)
    }

    pub fn blocks(self) -> impl Iterator<Item = NestedBlock<'a>> {
        let outline = self.outline;
        let nested = self
            .own_members()
            .filter(|(member, _)| !matches!(member.form, Form::Argument { .. }));
        nested.map(move |(member, members)| NestedBlock {
            name: outline.name_of(member),
            name_range: &member.name,
            is_dynamic: matches!(member.form, Form::Dynamic(_)),
            body: OutlinedBody { outline, members },
        })
    }

    /// An argument of its `lifecycle` block.
    pub fn lifecycle(self, name: &str) -> Option<Argument<'a>> {
        let mut blocks = self.blocks().filter(|block| block.name == "lifecycle");
        blocks.find_map(|block| block.body.argument(name))
    }
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    outline: &'a Outline,
    pub name: &'a str,
    name_range: &'a Offsets,
    value: &'a Offsets,
}

impl<'a> Argument<'a> {
    /// Its value as it is written.
    pub fn span(self) -> Span {
        self.outline.source.span(widen(self.value))
    }

    pub fn text(self) -> &'a str {
        &self.outline.source.text[widen(self.value)]
    }

    pub fn name_span(self) -> Span {
        self.outline.source.span(widen(self.name_range))
    }

    /// What it stands for if it is a key in JSON that a schema shows to hold blocks.
    pub fn as_blocks(self) -> JsonBlocks {
        let mut builder = Builder::default();
        if let Ok(json) = json::parse_part(&self.outline.source.text, widen(self.value)) {
            builder.add_json_blocks(self.name, widen(self.name_range), &json);
        }

        JsonBlocks(Outline {
            members: builder.members.into(),
            ..Outline::empty(Arc::clone(&self.outline.source))
        })
    }

    pub fn is_json(self) -> bool {
        self.outline.source.path.name().ends_with(".json")
    }

    /// In JSON, it is what the string holds, as for a type or an address.
    pub fn expression(self) -> Option<Arc<Expression>> {
        self.outline.parsed_values.get(self.value.start, || {
            let parsed = if self.is_json() {
                native::parse_value(&self.constant().text().ok()?)
            } else {
                native::parse_value(self.text())
            };
            parsed.map(Arc::new)
        })
    }

    /// Its value with no variables and no functions. A string in JSON is taken as it is.
    pub fn constant(self) -> Value {
        let value = if self.is_json() {
            json::parse(self.text())
                .ok()
                .map(|json| Expr::Json(&json).constant())
        } else {
            self.expression()
                .map(|expression| eval::constant(&expression))
        };
        value.unwrap_or_else(not_parsed)
    }

    pub fn evaluate(self, scope: &dyn EvalScope) -> Value {
        if self.is_json() {
            return eval::evaluate_json(self.constant(), scope);
        }
        self.expression()
            .map_or_else(not_parsed, |expression| eval::evaluate(&expression, scope))
    }
}

/// The blocks under one key of a JSON file.
pub struct JsonBlocks(Outline);

impl JsonBlocks {
    pub fn blocks(&self) -> impl Iterator<Item = NestedBlock<'_>> {
        OutlinedBody {
            outline: &self.0,
            members: &self.0.members,
        }
        .blocks()
    }
}

fn not_parsed() -> Value {
    Value::unknown("an object that is too large or has a key twice")
}
