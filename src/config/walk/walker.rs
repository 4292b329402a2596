//! Goes through the blocks and expressions of a file, and keeps track of the place.

use hcl::edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, FuncCall, ObjectKey, Traversal,
    TraversalOperator,
};
use hcl::edit::structure::{self, Block, Structure};
use hcl::edit::template::{Directive, Element, Template};
use hcl::edit::{Decorated, Ident};

use super::json_templates::for_each_template;
use super::observer::{Conditions, FoundReference, Observer, Place, Usage};
use crate::config::block_address::label_count;
use crate::syntax::json::Json;
use crate::syntax::native::range_of;
use crate::syntax::view::{Body, Expr, names};

/// The functions that give one element of their first argument, as an index does.
const INDEXING_FUNCTIONS: [&str; 2] = ["element", "one"];

const TEMPLATE_DIRECTIVE: &str = "a template directive";

pub fn walk_body(body: Body, observer: &mut dyn Observer) {
    match body {
        Body::Native(body) => Walker::new(observer).file(body),
        Body::Json(json) => walk_json(json, header_length, observer),
    }
}

pub fn walk_value(value: Expr, observer: &mut dyn Observer) {
    match value {
        Expr::Native(expression) => Walker::new(observer).value(expression),
        Expr::Json(json) => walk_json(json, |_| 0, observer),
    }
}

pub fn walk_template(template: &Template, observer: &mut dyn Observer) {
    Walker::new(observer).template(template);
}

fn walk_json(json: &Json, header_length: fn(&[&str]) -> usize, observer: &mut dyn Observer) {
    for_each_template(json, &mut |template| {
        let (header, argument) = template.keys.split_at(header_length(template.keys));

        let mut walker = Walker::new(observer);
        walker.place.header = header.to_vec();
        walker.place.argument = argument.to_vec();
        walker.place.json_string = Some(template.range);
        walker.place.conditions.guard = template.keys.iter().find_map(|key| guard_of_block(key));
        walker.value(template.expression);
    });
}

/// How many of the keys that lead to a string in a JSON file are the type and the labels of its block.
fn header_length(keys: &[&str]) -> usize {
    let labels = match keys.first() {
        Some(&"locals") => Some(1),
        first => first.and_then(|block_type| label_count(block_type)),
    };
    labels
        .map(|count| count + 1)
        .filter(|length| *length <= keys.len())
        .unwrap_or(0)
}

/// The guard for a type of block whose arguments a plan need not evaluate, or may survive.
fn guard_of_block(block_type: &str) -> Option<&'static str> {
    match block_type {
        "content" => Some("a dynamic block"),
        "check" => Some("a check block"),
        "removed" => Some("a removed block"),
        _ => None,
    }
}

struct Walker<'a, 'o> {
    observer: &'o mut dyn Observer,
    place: Place<'a>,
    /// The variables of the loops and `dynamic` blocks around the place.
    variables: Vec<Variable<'a>>,
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    name: &'a str,
    /// What it takes its values from. None for a key, or if that depends on another such variable.
    collection: Option<&'a Expression>,
    /// Whether it has the element in its attribute `value`, as that of a `dynamic` block does.
    is_iterator: bool,
}

impl<'a, 'o> Walker<'a, 'o> {
    fn new(observer: &'o mut dyn Observer) -> Self {
        Self {
            observer,
            place: Place::default(),
            variables: Vec::new(),
        }
    }

    fn under(&mut self, change: impl FnOnce(&mut Conditions), visit: impl FnOnce(&mut Self)) {
        let outer = self.place.conditions;
        change(&mut self.place.conditions);
        visit(self);
        self.place.conditions = outer;
    }

    /// A guard further out is the one that counts.
    fn guarded(&mut self, guard: &'static str, visit: impl FnOnce(&mut Self)) {
        self.under(
            |conditions| conditions.guard = conditions.guard.or(Some(guard)),
            visit,
        );
    }

    fn with_variables(
        &mut self,
        variables: impl IntoIterator<Item = Variable<'a>>,
        visit: impl FnOnce(&mut Self),
    ) {
        let outer = self.variables.len();
        for mut variable in variables {
            let root = variable
                .collection
                .and_then(|collection| names(collection).first().copied());
            let hides_root = self.variables[..outer]
                .iter()
                .any(|other| Some(other.name) == root);
            variable.collection.take_if(|_| hides_root);
            self.variables.push(variable);
        }
        visit(self);
        self.variables.truncate(outer);
    }

    fn file(&mut self, body: &'a structure::Body) {
        for structure in body {
            self.place.header.clear();
            match structure {
                Structure::Block(block) if block.has_ident("locals") && block.labels.is_empty() => {
                    self.locals(block);
                }
                Structure::Block(block) => {
                    self.place.header.extend(type_and_labels(block));
                    self.block(block);
                }
                Structure::Attribute(_) => self.structure(structure),
            }
        }
    }

    fn locals(&mut self, locals: &'a Block) {
        for structure in &locals.body {
            self.place.header.clear();
            match structure {
                Structure::Attribute(local) => {
                    self.place.header.extend(["locals", local.key.as_str()]);
                    self.value(&local.value);
                }
                // Terraform 0.11 let a local value that is a map be written as a block.
                Structure::Block(local) => {
                    self.place.header.extend(["locals", local.ident.as_str()]);
                    local.body.iter().for_each(|inner| self.structure(inner));
                }
            }
        }
    }

    fn structure(&mut self, structure: &'a Structure) {
        let outer = self.place.argument.len();
        match structure {
            Structure::Attribute(attribute) => {
                self.place.argument.push(attribute.key.as_str());
                self.value(&attribute.value);
            }
            Structure::Block(block) => {
                self.place.argument.extend(type_and_labels(block));
                self.block(block);
            }
        }
        self.place.argument.truncate(outer);
    }

    fn block(&mut self, block: &'a Block) {
        let (block_type, body) = (block.ident.as_str(), &block.body);
        let is_repeated = matches!(block_type, "resource" | "data" | "ephemeral" | "module")
            && (body.has_attribute("count") || body.has_attribute("for_each"));

        // In a type, `list(string)` is not a call.
        let is_type = |structure: &Structure| {
            matches!(block_type, "variable" | "output")
                && structure
                    .as_attribute()
                    .is_some_and(|attribute| attribute.has_key("type"))
        };

        let change = |conditions: &mut Conditions| {
            conditions.guard = conditions.guard.or(guard_of_block(block_type));
            conditions.may_have_no_instances |= is_repeated;
        };
        let iterator = iterator_of(block).map(|name| Variable {
            name,
            collection: body
                .get_attribute("for_each")
                .map(|argument| &argument.value),
            is_iterator: true,
        });

        // A `dynamic` block's own variable has no value yet in its `for_each`.
        let is_outside = |structure: &Structure| {
            iterator.is_some()
                && structure
                    .as_attribute()
                    .is_some_and(|attribute| attribute.has_key("for_each"))
        };

        self.under(change, |walker| {
            for structure in body.iter().filter(|structure| !is_type(structure)) {
                let variable = iterator.filter(|_| !is_outside(structure));
                walker.with_variables(variable, |walker| walker.structure(structure));
            }
        });
    }

    fn value(&mut self, expression: &'a Expression) {
        self.expression(expression, expression, Usage::WholeValue);
    }

    fn part(&mut self, expression: &'a Expression) {
        self.expression(expression, expression, Usage::Part);
    }

    /// `wrapped` is the outermost expression that has the same value, and `usage` what is done with that.
    fn expression(
        &mut self,
        expression: &'a Expression,
        wrapped: &'a Expression,
        usage: Usage<&'a str>,
    ) {
        match expression {
            Expression::Null(_)
            | Expression::Bool(_)
            | Expression::Number(_)
            | Expression::String(_) => {}
            Expression::Variable(_) => self.report_reference(expression, wrapped, usage),
            Expression::Traversal(traversal) => {
                self.report_reference(expression, wrapped, usage);
                self.steps(traversal);
            }
            Expression::Parenthesis(parenthesis) => {
                self.expression(parenthesis.inner(), wrapped, usage)
            }
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => self.expression(&only.expr, wrapped, usage),
                _ => self.template(template),
            },
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::Array(items) => items.iter().for_each(|item| self.part(item)),
            Expression::Object(object) => {
                for (key, value) in object.iter() {
                    if let ObjectKey::Expression(key) = key {
                        self.part(key);
                    }
                    self.part(value.expr());
                }
            }
            Expression::FuncCall(call) => {
                self.observer.call(call, range_of(expression), &self.place);
                self.arguments(call, wrapped, usage);
            }
            Expression::Conditional(conditional) => {
                self.part(&conditional.cond_expr);
                self.under(
                    |conditions| conditions.is_in_branch = true,
                    |walker| {
                        for branch in [&conditional.true_expr, &conditional.false_expr] {
                            walker.guarded("a conditional", |walker| walker.part(branch));
                        }
                    },
                );
            }
            Expression::UnaryOp(operation) => self.part(&operation.expr),
            Expression::BinaryOp(operation) => self.operands(operation),
            Expression::ForExpr(repetition) => self.for_expression(repetition),
        }
    }

    fn report_reference(
        &mut self,
        expression: &'a Expression,
        wrapped: &'a Expression,
        usage: Usage<&'a str>,
    ) {
        let names = names(expression);
        let Some(root) = names.first() else {
            return;
        };
        let found = FoundReference {
            names: &names,
            expression,
            wrapped,
            usage,
        };

        let Some(variable) = self
            .variables
            .iter()
            .rfind(|variable| variable.name == *root)
        else {
            return self.observer.reference(&found, &self.place);
        };
        let is_element = !variable.is_iterator
            || (names.get(1) == Some(&"value") && found.names_before_index() > 1);
        if let Some(collection) = variable.collection.filter(|_| is_element) {
            self.observer.element(
                &found,
                1 + usize::from(variable.is_iterator),
                collection,
                &self.place,
            );
        }
    }

    /// What follows a splat is evaluated once for each element, and there may be none.
    fn steps(&mut self, traversal: &'a Traversal) {
        if !traversal.expr.is_variable() {
            self.part(&traversal.expr);
        }

        let mut follows_splat = false;
        for operator in &traversal.operators {
            match operator.value() {
                TraversalOperator::Index(key) if follows_splat => {
                    self.guarded("a splat expression", |walker| walker.part(key));
                }
                TraversalOperator::Index(key) => self.part(key),
                TraversalOperator::FullSplat(_) => follows_splat = true,
                _ => {}
            }
        }
    }

    fn arguments(&mut self, call: &'a FuncCall, wrapped: &'a Expression, usage: Usage<&'a str>) {
        let function = call.name.name.as_str();
        let outer = self.place.conditions;
        if matches!(function, "try" | "can") {
            self.place.conditions.is_caught = true;
            self.place.conditions.guard.get_or_insert("try() or can()");
        }

        for (position, argument) in call.args.iter().enumerate() {
            match position {
                // It is a type.
                1 if function == "convert" => {}
                0 if INDEXING_FUNCTIONS.contains(&function) => {
                    self.expression(argument, wrapped, usage)
                }
                _ if INDEXING_FUNCTIONS.contains(&function) => self.part(argument),
                _ => self.expression(
                    argument,
                    argument,
                    Usage::FunctionArgument { function, position },
                ),
            }
        }
        self.place.conditions = outer;
    }

    fn operands(&mut self, operation: &'a BinaryOp) {
        let both = |walker: &mut Self| {
            walker.part(&operation.lhs_expr);
            walker.part(&operation.rhs_expr);
        };

        if matches!(
            operation.operator.value(),
            BinaryOperator::And | BinaryOperator::Or
        ) {
            self.observer.logic(operation, &self.place);
            self.guarded("&& or ||", both);
        } else {
            both(self);
        }
    }

    fn for_expression(&mut self, repetition: &'a ForExpr) {
        let intro = &repetition.intro;
        self.part(&intro.collection_expr);

        let condition = repetition.cond.as_ref().map(|condition| &condition.expr);
        let parts = repetition
            .key_expr
            .iter()
            .chain([&repetition.value_expr])
            .chain(condition);
        self.with_variables(
            loop_variables(&intro.key_var, &intro.value_var, &intro.collection_expr),
            |walker| {
                walker.guarded("a for expression", |walker| {
                    parts.for_each(|part| walker.part(part))
                });
            },
        );
    }

    fn template(&mut self, template: &'a Template) {
        for element in template.iter() {
            match element {
                Element::Literal(_) => {}
                Element::Interpolation(part) => self.part(&part.expr),
                Element::Directive(directive) => self.directive(directive),
            }
        }
    }

    fn directive(&mut self, directive: &'a Directive) {
        match directive {
            Directive::If(choice) => {
                self.part(&choice.if_expr.cond_expr);
                self.guarded(TEMPLATE_DIRECTIVE, |walker| {
                    walker.template(&choice.if_expr.template);
                    if let Some(otherwise) = &choice.else_expr {
                        walker.template(&otherwise.template);
                    }
                });
            }
            Directive::For(repetition) => {
                let start = &repetition.for_expr;
                self.under(
                    |conditions| conditions.is_in_directive_collection = true,
                    |walker| walker.part(&start.collection_expr),
                );
                self.with_variables(
                    loop_variables(&start.key_var, &start.value_var, &start.collection_expr),
                    |walker| {
                        walker.guarded(TEMPLATE_DIRECTIVE, |walker| {
                            walker.template(&start.template)
                        });
                    },
                );
            }
        }
    }
}

fn type_and_labels(block: &Block) -> impl Iterator<Item = &str> {
    let labels = block.labels.iter().map(|label| label.as_str());
    [block.ident.as_str()].into_iter().chain(labels)
}

fn loop_variables<'a>(
    key: &'a Option<Decorated<Ident>>,
    value: &'a Decorated<Ident>,
    collection: &'a Expression,
) -> impl Iterator<Item = Variable<'a>> {
    let keys = key.iter().map(|key| (key, None));
    keys.chain([(value, Some(collection))])
        .map(|(name, collection)| Variable {
            name: name.as_str(),
            collection,
            is_iterator: false,
        })
}

/// The name of the variable that a `dynamic` block defines.
pub fn iterator_of(block: &Block) -> Option<&str> {
    if !block.has_ident("dynamic") {
        return None;
    }

    match block.body.get_attribute("iterator") {
        Some(iterator) => iterator
            .value
            .as_str()
            .or_else(|| names(&iterator.value).pop()),
        None => block.labels.first().map(|label| label.as_str()),
    }
}
