//! Walks the expressions of a file and collects the references that they make.
//!
//! References come out in the order of the file, each before those in its own indexes.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{Expression, ForExpr, FuncCall};
use hcl::edit::structure::{Attribute, Block, Structure};
use hcl::edit::template::{Element, ForTemplateExpr};
use hcl::edit::visit::{self, Visit};
use hcl::edit::{Decorated, Ident, Span as _};

use super::address::{self, BlockAddress};
use super::reference::{Reference, Usage};
use crate::config::json_templates::{JsonTemplate, for_each_template};
use crate::syntax::range_of;
use crate::syntax::view::{Body, names};
use crate::value::source::{Source, Span};

/// The functions that give one element of their first argument, as an index does.
const INDEXING_FUNCTIONS: [&str; 2] = ["element", "one"];

pub fn references(source: &Arc<Source>, body: Body) -> Vec<Reference> {
    let mut collector = ReferenceCollector {
        source,
        from: BlockAddress::Other,
        argument: Vec::new(),
        json_string: None,
        loop_variables: Vec::new(),
        in_for_directive_collection: false,
        references: Vec::new(),
    };

    match body {
        Body::Native(body) => {
            for structure in body {
                collector.read_top_level(structure);
            }
        }
        Body::Json(json) => {
            for_each_template(json, &mut |template| collector.read_json_string(template));
        }
    }
    collector.references
}

struct ReferenceCollector<'a> {
    source: &'a Arc<Source>,
    /// The top-level block that is being read.
    from: BlockAddress,
    /// The way from that block down to the argument that is being read.
    argument: Vec<String>,
    /// In a JSON file, the range of the string that is being read.
    json_string: Option<Range<usize>>,
    /// The variables of the enclosing `for` loops, which hide blocks of the same name.
    loop_variables: Vec<String>,
    in_for_directive_collection: bool,
    references: Vec<Reference>,
}

impl ReferenceCollector<'_> {
    fn read_top_level(&mut self, structure: &Structure) {
        self.from = BlockAddress::Other;
        let Structure::Block(block) = structure else {
            self.visit_structure(structure);
            return;
        };

        if block.has_ident("locals") && block.labels.is_empty() {
            self.read_locals(block);
            return;
        }

        let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
        self.from = BlockAddress::of_block(block.ident.as_str(), &labels);
        self.visit_body(&block.body);
    }

    fn read_locals(&mut self, locals: &Block) {
        for structure in &locals.body {
            match structure {
                Structure::Attribute(local) => {
                    self.from = BlockAddress::Local(local.key.as_str().to_owned());
                    self.read_expression(&local.value, Usage::WholeValue);
                }
                // Terraform 0.11 let a local value that is a map be written as a block.
                Structure::Block(local) => {
                    self.from = BlockAddress::Local(local.ident.as_str().to_owned());
                    self.visit_body(&local.body);
                }
            }
        }
    }

    fn read_json_string(&mut self, template: JsonTemplate) {
        let argument = self.enter_json_block(template.keys);
        self.argument = owned(argument);
        self.json_string = Some(template.range);

        self.read_expression(template.expression, Usage::WholeValue);
    }

    /// Takes the address of the block from the first of `keys`, and returns the keys that are left.
    fn enter_json_block<'k>(&mut self, keys: &'k [&'k str]) -> &'k [&'k str] {
        if let ["locals", name, argument @ ..] = keys {
            self.from = BlockAddress::Local(name.to_string());
            return argument;
        }

        if let [block_type, rest @ ..] = keys
            && let Some(count) = address::label_count(block_type)
            && let Some((labels, argument)) = rest.split_at_checked(count)
        {
            self.from = BlockAddress::of_block(block_type, labels);
            return argument;
        }

        self.from = BlockAddress::Other;
        keys
    }

    /// Collects the references in an expression whose value is used as `usage` says.
    fn read_expression(&mut self, expression: &Expression, usage: Usage) {
        let mut inner = expression;
        let mut indexes = Vec::new();
        while let Some(wrapped) = handed_on_by(inner) {
            if let Expression::FuncCall(call) = inner {
                indexes.push(&call.args);
            }
            inner = wrapped;
        }

        self.record(inner, expression, usage);
        visit::visit_expr(self, inner);

        for arguments in indexes.into_iter().rev() {
            for index in arguments.iter().skip(1) {
                self.visit_expr(index);
            }
        }
    }

    /// Records `bare` if it is a reference. `wrapped` is the same with its wrappers around it.
    fn record(&mut self, bare: &Expression, wrapped: &Expression, usage: Usage) {
        let names = names(bare);
        let Some(to) = BlockAddress::of_reference(&names) else {
            return;
        };
        if self.loop_variables.iter().any(|name| name == names[0]) {
            return;
        }

        self.references.push(Reference {
            from: self.from.clone(),
            argument: self.argument.clone(),
            attributes: owned(&names[to.names_in_reference()..]),
            to,
            usage,
            in_for_directive_collection: self.in_for_directive_collection,
            span: self.span_of(bare),
            wrapped_span: self.span_of(wrapped),
            // The template that is a whole JSON string has no span, and encloses all that is in it.
            parsed_range: wrapped.span().unwrap_or(0..usize::MAX),
        });
    }

    fn span_of(&self, expression: &Expression) -> Span {
        let range = self.json_string.clone().unwrap_or(range_of(expression));
        self.source.span(range)
    }

    /// Runs `read_body` with the variables of a `for` loop in scope.
    fn in_loop(
        &mut self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        read_body: impl FnOnce(&mut Self),
    ) {
        let outer = self.loop_variables.len();
        for variable in key.into_iter().chain([value]) {
            self.loop_variables.push(variable.as_str().to_owned());
        }

        read_body(self);
        self.loop_variables.truncate(outer);
    }
}

impl Visit for ReferenceCollector<'_> {
    fn visit_block(&mut self, block: &Block) {
        let outer = self.argument.len();
        self.argument.push(block.ident.as_str().to_owned());
        for label in &block.labels {
            self.argument.push(label.as_str().to_owned());
        }

        self.visit_body(&block.body);
        self.argument.truncate(outer);
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        self.argument.push(attribute.key.as_str().to_owned());
        self.read_expression(&attribute.value, Usage::WholeValue);
        self.argument.pop();
    }

    fn visit_expr(&mut self, expression: &Expression) {
        self.read_expression(expression, Usage::Part);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        for (position, argument) in call.args.iter().enumerate() {
            let function = call.name.name.as_str().to_owned();
            self.read_expression(argument, Usage::FunctionArgument { function, position });
        }
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let intro = &node.intro;
        self.visit_expr(&intro.collection_expr);

        self.in_loop(intro.key_var.as_ref(), &intro.value_var, |collector| {
            if let Some(key) = &node.key_expr {
                collector.visit_expr(key);
            }
            collector.visit_expr(&node.value_expr);
            if let Some(condition) = &node.cond {
                collector.visit_expr(&condition.expr);
            }
        });
    }

    // The default method of hcl-rs leaves out the collection of a `%{ for }` directive.
    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        let outer = self.in_for_directive_collection;
        self.in_for_directive_collection = true;
        self.visit_expr(&node.collection_expr);
        self.in_for_directive_collection = outer;

        self.in_loop(node.key_var.as_ref(), &node.value_var, |collector| {
            collector.visit_template(&node.template);
        });
    }
}

/// The expression whose value `wrapper` hands on unchanged, or of which it picks one element.
fn handed_on_by(wrapper: &Expression) -> Option<&Expression> {
    match wrapper {
        Expression::Parenthesis(parenthesis) => Some(parenthesis.inner()),
        Expression::StringTemplate(template) => match template.as_single_element()? {
            Element::Interpolation(only) => Some(&only.expr),
            _ => None,
        },
        Expression::FuncCall(call) if INDEXING_FUNCTIONS.contains(&call.name.name.as_str()) => {
            call.args.get(0)
        }
        _ => None,
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}
