//! Compares the arguments and nested blocks of one resource or `provider` block with a schema, as `validate` does.

use std::collections::HashMap;

use super::early_values::{EarlyValues, is_late};
use super::misfit::{Certainty, Misfit, MisfitKind, Subject};
use super::types::{Field, Form, Role, Shapes, Type, TypeId};
use super::values::{self, Origin};
use crate::config::outline::{Argument, JsonBlocks, NestedBlock, OutlinedBody};
use crate::syntax::eval::Value;
use crate::value::source::Span;

/// The names at the top of a resource that are Terraform's own, or reserved for it.
const OF_RESOURCES: [&str; 8] = [
    "count",
    "for_each",
    "provider",
    "depends_on",
    "lifecycle",
    "provisioner",
    "connection",
    "locals",
];
const OF_CONFIGURATIONS: [&str; 8] = [
    "alias",
    "version",
    "for_each",
    "count",
    "depends_on",
    "source",
    "lifecycle",
    "locals",
];

/// What stands in it is the provider's, even if it has one of those names.
const ESCAPING_BLOCK: &str = "_";

pub struct BodyCheck<'a> {
    pub shapes: &'a Shapes,
    pub values: &'a EarlyValues<'a>,
    pub subject: Subject,
    pub found: &'a mut Vec<Misfit>,
}

/// Where a body stands.
#[derive(Clone, Copy)]
struct Setting<'a> {
    path: &'a [&'a str],
    certainty: Certainty,
    /// Whether `validate` takes all its values for unknown.
    is_in_dynamic: bool,
    /// Whether it stands for an element of an attribute, in which every key is optional.
    is_attribute_as_block: bool,
    /// The type of the whole resource or `provider` block.
    outermost: TypeId,
}

/// The arguments and blocks of one body. Those under the keys of a JSON file are sorted by the schema.
struct Members<'a> {
    arguments: Vec<Argument<'a>>,
    native: Vec<NestedBlock<'a>>,
    in_json: Vec<JsonBlocks>,
}

impl Members<'_> {
    fn blocks(&self) -> impl Iterator<Item = NestedBlock<'_>> {
        self.native
            .iter()
            .copied()
            .chain(self.in_json.iter().flat_map(JsonBlocks::blocks))
    }

    fn has(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| argument.name == name)
            || self.blocks().any(|block| block.name == name)
    }
}

impl<'a> BodyCheck<'a> {
    /// `parts` has the block's own body, and then those in override files.
    pub fn check(&mut self, header: &Span, parts: &[OutlinedBody], object: TypeId) {
        let own = match self.subject {
            Subject::Resource(_) => OF_RESOURCES,
            Subject::Configuration { .. } => OF_CONFIGURATIONS,
        };

        let escaped: Vec<Members> = parts
            .iter()
            .map(|&body| self.members(body, |name| name == ESCAPING_BLOCK))
            .collect();
        let mut layers = Vec::new();
        for (&body, escaped) in parts.iter().zip(&escaped) {
            let mut members = self.members_of(body, object);
            members.arguments.retain(|argument| {
                !own.contains(&argument.name) && argument.name != ESCAPING_BLOCK
            });
            members.native.retain(|block| {
                block.is_dynamic || (!own.contains(&block.name) && block.name != ESCAPING_BLOCK)
            });

            for block in escaped
                .blocks()
                .filter(|block| block.name == ESCAPING_BLOCK)
            {
                let inner = self.members_of(block.body, object);
                members.arguments.extend(inner.arguments);
                members.native.extend(inner.native);
                members.in_json.extend(inner.in_json);
            }
            layers.push(members);
        }

        // `validate` passes over a `provider` block with nothing in it, whose arguments a plan may ask for.
        let is_empty =
            |members: &Members| members.arguments.is_empty() && members.blocks().next().is_none();
        if matches!(self.subject, Subject::Configuration { .. }) && layers.iter().all(is_empty) {
            return;
        }

        let top = Setting {
            path: &[],
            certainty: Certainty::Sure,
            is_in_dynamic: false,
            is_attribute_as_block: false,
            outermost: object,
        };
        self.check_layers(header, &layers, object, top);
    }

    fn members_of<'b>(&self, body: OutlinedBody<'b>, object: TypeId) -> Members<'b> {
        self.members(body, |name| {
            name == "dynamic" || self.shapes.field(object, name).is_some_and(Field::is_block)
        })
    }

    fn members<'b>(
        &self,
        body: OutlinedBody<'b>,
        holds_blocks: impl Fn(&str) -> bool,
    ) -> Members<'b> {
        let mut members = Members {
            arguments: Vec::new(),
            native: body.blocks().collect(),
            in_json: Vec::new(),
        };
        for argument in body.arguments() {
            if argument.is_json() && holds_blocks(argument.name) {
                members.in_json.push(argument.as_blocks());
            } else {
                members.arguments.push(argument);
            }
        }
        members
    }

    /// The names of every layer are checked, but only what no later one replaces is looked into.
    fn check_layers(&mut self, header: &Span, layers: &[Members], object: TypeId, at: Setting) {
        let mut block_counts: HashMap<&str, BlockCount> = HashMap::new();

        let of_names = Setting {
            certainty: if layers.len() > 1 {
                Certainty::Ignored
            } else {
                at.certainty
            },
            ..at
        };

        for (index, members) in layers.iter().enumerate() {
            let is_replaced = |name: &str| layers[index + 1..].iter().any(|later| later.has(name));

            for &argument in &members.arguments {
                if let Some(field) = self.field_for_argument(argument, object, of_names)
                    && !is_replaced(argument.name)
                {
                    self.check_argument(argument, field, object, at);
                }
            }
            for block in members.blocks() {
                let of_name = if block.is_dynamic { at } else { of_names };
                if let Some(field) = self.field_for_block(block, object, of_name)
                    && !is_replaced(block.name)
                {
                    let count = block_counts.entry(block.name).or_default();
                    self.check_block(block, field, object, count, at);
                }
            }
        }

        if at.is_attribute_as_block {
            return;
        }
        for field in self.shapes.fields(object) {
            let kind = match field.form {
                Form::Block { fewest, .. } if fewest > 0 => {
                    let count = block_counts.get(&*field.name).copied().unwrap_or_default();
                    let is_short = !count.has_dynamic && count.written < fewest;
                    let is_argument = layers
                        .iter()
                        .flat_map(|members| &members.arguments)
                        .any(|argument| argument.name == &*field.name);
                    (is_short && !is_argument).then_some(MisfitKind::TooFewBlocks(fewest))
                }
                _ if field.role == Role::Required && !layers[0].has(&field.name) => {
                    Some(MisfitKind::MissingArgument)
                }
                _ => None,
            };
            if let Some(kind) = kind {
                self.add(kind, header.clone(), object, &field.name, at);
            }
        }
    }

    fn add(&mut self, kind: MisfitKind, span: Span, object: TypeId, name: &str, at: Setting) {
        // A provider's schema calls an argument optional only while a variable of the environment gives it.
        let may_be_supplied = kind == MisfitKind::MissingArgument
            && matches!(self.subject, Subject::Configuration { .. });

        self.found.push(Misfit {
            subject: self.subject.clone(),
            path: at
                .path
                .iter()
                .chain([&name])
                .map(|&name| name.into())
                .collect(),
            parent: Some(object),
            kind,
            span,
            certainty: if may_be_supplied {
                Certainty::UnlessSupplied
            } else {
                at.certainty
            },
        });
    }

    fn field_for_argument(
        &mut self,
        argument: Argument,
        object: TypeId,
        at: Setting,
    ) -> Option<&'a Field> {
        let kind = match self.shapes.field(object, argument.name) {
            None => MisfitKind::UnknownArgument,
            Some(field) if field.is_block() => MisfitKind::ArgumentForBlock,
            Some(field) => return Some(field),
        };
        self.add(kind, argument.name_span(), object, argument.name, at);
        None
    }

    fn check_argument(
        &mut self,
        argument: Argument,
        field: &Field,
        object: TypeId,
        mut at: Setting,
    ) {
        if at.is_in_dynamic {
            at.certainty = Certainty::IfReached;
        }
        if let Some(kind) = self.misfit_of_value(argument, field, at) {
            self.add(kind, argument.name_span(), object, argument.name, at);
        }
    }

    fn misfit_of_value(
        &self,
        argument: Argument,
        field: &Field,
        at: Setting,
    ) -> Option<MisfitKind> {
        if field.role == Role::Computed {
            let is_set = match self.values.value_of(argument) {
                Value::Null => false,
                Value::Unknown(why) => is_late(&why) && !at.is_in_dynamic,
                _ => true,
            };
            return is_set.then_some(MisfitKind::Computed);
        }

        if self.may_have_wrong_type(argument, field.type_id) {
            let value = self.values.value_of(argument);
            if let Some(refused) =
                values::refusal(self.shapes, field.type_id, &value, Origin::Configuration)
            {
                return Some(MisfitKind::WrongValue(refused.describe()));
            }
        }

        let advice = field
            .deprecation
            .as_ref()
            .filter(|_| argument.text() != "null")?;
        Some(MisfitKind::Deprecated(advice.clone()))
    }

    /// Tells from its first character whether a value is worth parsing.
    fn may_have_wrong_type(&self, argument: Argument, wanted: TypeId) -> bool {
        let text = argument.text();
        let has_parts_to_check = || {
            self.shapes[self.shapes.element(wanted)] != Type::String
                || text[1..].contains(['[', '{'])
        };

        match (text.as_bytes().first(), &self.shapes[wanted]) {
            (_, Type::Any) => false,
            (Some(b'"' | b'<'), wanted) => *wanted != Type::String,
            (Some(b'['), Type::List(_) | Type::Set(_)) | (Some(b'{'), Type::Map(_)) => {
                has_parts_to_check()
            }
            (Some(b'[' | b'{'), _) => true,
            (Some(b'0'..=b'9'), wanted) => !matches!(wanted, Type::String | Type::Number),
            (_, wanted) => {
                matches!(text, "true" | "false") && !matches!(wanted, Type::String | Type::Bool)
            }
        }
    }

    /// None if the schema takes no block of this type, which is then reported.
    fn field_for_block(
        &mut self,
        block: NestedBlock,
        object: TypeId,
        at: Setting,
    ) -> Option<&'a Field> {
        let kind = match self.shapes.field(object, block.name) {
            None => MisfitKind::UnknownBlock,
            Some(field) if field.is_block() || self.may_be_blocks(field, at) => return Some(field),
            Some(_) => MisfitKind::BlockForArgument,
        };
        self.add(kind, block.name_span(), object, block.name, at);
        None
    }

    /// A list or a set of objects may be written as blocks, unless the schema has what the old SDK could not make.
    fn may_be_blocks(&self, field: &Field, at: Setting) -> bool {
        let shapes = self.shapes;
        let is_modern = |field: &Field| {
            let element = shapes[field.type_id]
                .element()
                .map(|element| &shapes[element]);
            let is_deep = element
                .and_then(Type::element)
                .is_some_and(|inner| !shapes[inner].is_primitive());

            field.form == Form::Nested
                || (field.form == Form::Attribute
                    && (is_deep
                        || matches!(
                            (&shapes[field.type_id], element),
                            (Type::Tuple | Type::Object(_), _)
                                | (Type::Map(_), Some(Type::Object(_)))
                        )))
        };

        matches!(shapes[field.type_id], Type::List(element) | Type::Set(element) if shapes.is_object(element))
            && !shapes.has_field(at.outermost, Field::is_block, &is_modern)
    }

    fn check_block(
        &mut self,
        block: NestedBlock,
        field: &Field,
        object: TypeId,
        count: &mut BlockCount,
        at: Setting,
    ) {
        let mut inner = Setting {
            path: &[at.path, &[block.name]].concat(),
            is_attribute_as_block: !field.is_block(),
            ..at
        };
        // `validate` reads no further block of a type once one has made their number unknown.
        if count.has_unknown_number && field.is_block() {
            inner.certainty = Certainty::IfReached;
        }

        let content = self.members(block.body, |name| name == "content");
        let body = if block.is_dynamic {
            count.has_dynamic = true;
            let repetition = block
                .body
                .argument("for_each")
                .map(|collection| self.values.value_of(collection));
            match repetition {
                Some(Value::Unknown(why)) => {
                    count.has_unknown_number = true;
                    inner.is_in_dynamic = true;
                    if !is_late(&why) {
                        inner.certainty = Certainty::IfReached;
                    }
                }
                Some(Value::List(items) | Value::Set(items)) if !items.is_empty() => {}
                Some(Value::Object(entries)) if !entries.is_empty() => {}
                _ => return,
            }
            content
                .blocks()
                .find(|content| content.name == "content")
                .map(|content| content.body)
        } else {
            count.written += 1;
            Some(block.body)
        };

        let kind = match field.form {
            Form::Block { most, .. }
                if most > 0 && count.written == most + 1 && !block.is_dynamic =>
            {
                Some(MisfitKind::TooManyBlocks(most))
            }
            _ if field.role == Role::Computed && !inner.is_in_dynamic => Some(MisfitKind::Computed),
            _ => field.deprecation.clone().map(MisfitKind::Deprecated),
        };
        if let Some(kind) = kind {
            self.add(
                kind,
                block.name_span(),
                object,
                block.name,
                Setting {
                    path: at.path,
                    ..inner
                },
            );
        }

        if let Some(body) = body {
            let element = self.shapes.element(field.type_id);
            self.check_layers(
                &block.name_span(),
                &[self.members_of(body, element)],
                element,
                inner,
            );
        }
    }
}

/// The blocks of one type so far.
#[derive(Clone, Copy, Default)]
struct BlockCount {
    written: u32,
    has_dynamic: bool,
    has_unknown_number: bool,
}
