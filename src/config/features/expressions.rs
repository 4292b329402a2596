//! Walks the expressions of a file in search of function calls and references that releases
//! differ about.
//!
//! A call fails only when it is evaluated. Each is therefore recorded with its guard: the outermost
//! construct around it, such as a conditional, that may keep it from being evaluated. A reference
//! is checked before anything is evaluated, and so has no guard.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, FuncCall, Traversal,
    TraversalOperator,
};
use hcl::edit::structure::{Attribute, Block};
use hcl::edit::template::{ForTemplateExpr, IfDirective, Template};
use hcl::edit::visit::{self, Visit};

use super::feature_use::{Evaluation, FeatureUse};
use super::references::{loop_body, loop_variables};
use super::template_call::TemplateCall;
use super::{calls, short_circuit, traversals};
use crate::config::json_templates::for_each_template;
use crate::known::features::Form;
use crate::syntax::range_of;
use crate::syntax::view::Body;
use crate::value::source::{Source, Span};

/// The arguments whose values look like references, and are addresses or keywords.
const NOT_REFERENCES: [&str; 7] = [
    "provider",
    "providers",
    "configuration_aliases",
    "ignore_changes",
    "iterator",
    "from",
    "to",
];

const TEMPLATE_DIRECTIVE: &str = "a template directive";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Configuration,
    /// `init` parses a test, and evaluates nothing in it.
    Test,
    /// A file that `templatefile()` reads. Its variables are whatever the call passes.
    Template,
}

#[derive(Default)]
pub struct FoundInExpressions {
    pub uses: Vec<FeatureUse>,
    pub template_calls: Vec<TemplateCall>,
}

pub fn in_body(source: &Arc<Source>, body: Body, kind: FileKind) -> FoundInExpressions {
    let mut walker = ExpressionWalker::new(source, kind);
    match body {
        Body::Native(body) => walker.visit_body(body),
        Body::Json(json) => for_each_template(json, &mut |template| {
            walker.json_string = Some(template.range);
            walker.guard = template.keys.iter().find_map(|key| guard_of_block(key));
            walker.visit_expr(template.expression);
        }),
    }
    walker.found
}

pub fn in_template(source: &Arc<Source>, template: &Template) -> Vec<FeatureUse> {
    let mut walker = ExpressionWalker::new(source, FileKind::Template);
    walker.visit_template(template);
    walker.found.uses
}

struct ExpressionWalker<'a> {
    source: &'a Arc<Source>,
    kind: FileKind,
    guard: Option<&'static str>,
    /// How many calls of `try` or `can` are around the place that is being read.
    enclosing_tries: usize,
    /// How many branches of conditionals are.
    enclosing_branches: usize,
    /// Whether the block around that place has `count` or `for_each`.
    may_have_no_instances: bool,
    /// The variables of the loops and `dynamic` blocks around that place.
    loop_variables: Vec<String>,
    /// In a JSON file, the range of the string that is being read.
    json_string: Option<Range<usize>>,
    /// In native syntax, the name of the argument that is being read.
    argument: String,
    found: FoundInExpressions,
}

impl<'a> ExpressionWalker<'a> {
    fn new(source: &'a Arc<Source>, kind: FileKind) -> Self {
        Self {
            source,
            kind,
            guard: None,
            enclosing_tries: 0,
            enclosing_branches: 0,
            may_have_no_instances: false,
            loop_variables: Vec::new(),
            json_string: None,
            argument: String::new(),
            found: FoundInExpressions::default(),
        }
    }

    /// Runs `visit` under `guard`, unless there is a guard further out.
    fn guarded(&mut self, guard: &'static str, visit: impl FnOnce(&mut Self)) {
        let outer = self.guard;
        self.guard = outer.or(Some(guard));
        visit(self);
        self.guard = outer;
    }

    fn with_variables(&mut self, variables: Vec<String>, visit: impl FnOnce(&mut Self)) {
        let outer = self.loop_variables.len();
        self.loop_variables.extend(variables);
        visit(self);
        self.loop_variables.truncate(outer);
    }

    fn evaluation(&self) -> Evaluation {
        Evaluation {
            guard: self.guard,
            is_caught: self.enclosing_tries > 0,
            is_in_branch: self.enclosing_branches > 0,
            argument: self.json_string.is_none().then(|| self.argument.clone()),
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.source.span(self.json_string.clone().unwrap_or(range))
    }

    /// Offsets inside a JSON string do not fit the file, so a use there has the place of the whole
    /// string, and no edits.
    fn record(&mut self, mut found: FeatureUse) {
        if let Some(string) = &self.json_string {
            found.span = self.source.span(string.clone());
            found.edits.clear();
        }
        self.found.uses.push(found);
    }

    /// Looks at the call that covers `range`, and at its arguments.
    fn visit_call(&mut self, call: &FuncCall, range: Range<usize>) {
        if call.name.is_namespaced() {
            let name = range.start..range_of(&call.name.name).end;
            self.record(FeatureUse::of_form(
                calls::form_of_namespaced(call),
                self.span(name),
            ));
        } else if self.kind != FileKind::Test {
            self.record_builtin_call(call, range);
        }

        match call.name.name.as_str() {
            "try" | "can" => {
                self.enclosing_tries += 1;
                self.guarded("try() or can()", |walker| {
                    walker.visit_func_args(&call.args)
                });
                self.enclosing_tries -= 1;
            }
            // Its second argument is a type, where `list(string)` is not a call.
            "convert" => {
                if let Some(value) = call.args.get(0) {
                    self.visit_expr(value);
                }
            }
            _ => self.visit_func_args(&call.args),
        }
    }

    fn record_builtin_call(&mut self, call: &FuncCall, range: Range<usize>) {
        let name = range.start..range.start + call.name.name.as_str().len();
        let can_edit = self.json_string.is_none();

        for mut found in calls::uses(self.source, call, range, can_edit) {
            found.evaluation = self.evaluation();
            self.record(found);
        }

        if call.name.name.as_str() != "templatefile" {
            return;
        }
        if self.kind == FileKind::Template {
            let mut found = FeatureUse::of_form(Form::TemplateInTemplate, self.span(name));
            found.evaluation = self.evaluation();
            self.record(found);
        } else if let Some(path) = call.args.get(0) {
            // Validation renders a template only if it knows the names of its variables.
            let mut evaluation = self.evaluation();
            if self.may_have_no_instances && !call.args.get(1).is_some_and(Expression::is_object) {
                evaluation
                    .guard
                    .get_or_insert("a block that may have no instances");
            }
            self.found
                .template_calls
                .extend(TemplateCall::read(path, evaluation));
        }
    }

    fn record_reference(&mut self, traversal: &Traversal) {
        let Some(root) = traversal.expr.as_variable() else {
            return;
        };
        let Some(mut found) = traversals::use_in(self.source, root, traversal) else {
            return;
        };

        // In JSON the iterators of `dynamic` blocks are not tracked, and one may be called `path`.
        let may_be_iterator = self.json_string.is_some() && root.as_str() == "path";
        let is_reference = self.kind == FileKind::Configuration
            && !may_be_iterator
            && !NOT_REFERENCES.contains(&self.argument.as_str())
            && !self.loop_variables.iter().any(|name| name == root.as_str());
        if is_reference {
            found.evaluation.argument = self.evaluation().argument;
            self.record(found);
        }
    }

    /// What follows a splat is evaluated once for each element, and there may be none.
    fn visit_steps(&mut self, traversal: &Traversal) {
        self.visit_expr(&traversal.expr);

        let mut follows_splat = false;
        for operator in &traversal.operators {
            if follows_splat {
                self.guarded("a splat expression", |walker| {
                    walker.visit_traversal_operator(operator)
                });
            } else {
                self.visit_traversal_operator(operator);
            }
            follows_splat |= matches!(operator.value(), TraversalOperator::FullSplat(_));
        }
    }

    /// Visits all of a block but its `type` argument, where `list(string)` is not a call.
    fn visit_all_but_type(&mut self, block: &Block) {
        for attribute in block.body.attributes() {
            if !attribute.has_key("type") {
                self.visit_attr(attribute);
            }
        }
        for nested in block.body.blocks() {
            self.visit_block(nested);
        }
    }
}

impl Visit for ExpressionWalker<'_> {
    fn visit_block(&mut self, block: &Block) {
        let block_type = block.ident.as_str();
        if let Some(guard) = guard_of_block(block_type) {
            self.guarded(guard, |walker| walker.visit_body(&block.body));
            return;
        }

        match block_type {
            "variable" | "output" => self.visit_all_but_type(block),
            "dynamic" => {
                self.with_variables(iterator_of(block), |walker| walker.visit_body(&block.body));
            }
            "resource" | "data" | "ephemeral" | "module" => {
                let outer = self.may_have_no_instances;
                self.may_have_no_instances |=
                    block.body.has_attribute("count") || block.body.has_attribute("for_each");
                self.visit_body(&block.body);
                self.may_have_no_instances = outer;
            }
            _ => self.visit_body(&block.body),
        }
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        attribute.key.as_str().clone_into(&mut self.argument);
        self.visit_expr(&attribute.value);
    }

    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::FuncCall(call) => self.visit_call(call, range_of(expression)),
            Expression::Traversal(traversal) => {
                self.record_reference(traversal);
                self.visit_steps(traversal);
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_if_directive(&mut self, directive: &IfDirective) {
        self.visit_expr(&directive.if_expr.cond_expr);

        self.guarded(TEMPLATE_DIRECTIVE, |walker| {
            walker.visit_template(&directive.if_expr.template);
            if let Some(otherwise) = &directive.else_expr {
                walker.visit_template(&otherwise.template);
            }
        });
    }

    // The default method of hcl-rs leaves out the collection.
    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);

        let variables = loop_variables(node.key_var.as_ref(), &node.value_var);
        self.with_variables(variables, |walker| {
            walker.guarded(TEMPLATE_DIRECTIVE, |walker| {
                walker.visit_template(&node.template)
            });
        });
    }

    fn visit_conditional(&mut self, conditional: &Conditional) {
        self.visit_expr(&conditional.cond_expr);

        self.enclosing_branches += 1;
        self.guarded("a conditional", |walker| {
            walker.visit_expr(&conditional.true_expr);
            walker.visit_expr(&conditional.false_expr);
        });
        self.enclosing_branches -= 1;
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let intro = &node.intro;
        self.visit_expr(&intro.collection_expr);

        let variables = loop_variables(intro.key_var.as_ref(), &intro.value_var);
        self.with_variables(variables, |walker| {
            for part in loop_body(node) {
                walker.guarded("a for expression", |walker| walker.visit_expr(part));
            }
        });
    }

    fn visit_binary_op(&mut self, operation: &BinaryOp) {
        if !matches!(
            operation.operator.value(),
            BinaryOperator::And | BinaryOperator::Or
        ) {
            visit::visit_binary_op(self, operation);
            return;
        }

        let is_evaluated = self.kind != FileKind::Test && self.enclosing_tries == 0;
        if is_evaluated && short_circuit::is_relied_on(operation) {
            let span = self.span(range_of(&operation.operator));
            let mut found = FeatureUse::of_form(Form::ShortCircuit, span);
            found.evaluation.guard = Some(short_circuit::MAY_BE_NULL);
            self.record(found);
        }
        self.guarded("&& or ||", |walker| {
            visit::visit_binary_op(walker, operation)
        });
    }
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

/// The name of the variable that a `dynamic` block defines.
fn iterator_of(dynamic: &Block) -> Vec<String> {
    match Body::Native(&dynamic.body).attribute("iterator") {
        Some(iterator) => iterator.value.reference(),
        None => dynamic
            .labels
            .iter()
            .map(|label| label.as_str().to_owned())
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::view::SyntaxTree;
    use crate::value::edit;

    fn calls_in(text: &str) -> Vec<FeatureUse> {
        let source = Source::of("a.tf", text);
        let tree = SyntaxTree::parse(&source).unwrap();
        in_body(&source, tree.body(), FileKind::Configuration).uses
    }

    #[track_caller]
    fn assert_rewritten(old: &str, new: &str) {
        let text = format!("a = {old}\n");
        let edits = calls_in(&text).into_iter().flat_map(|call| call.edits);

        assert_eq!(edit::apply(&text, edits.collect()), format!("a = {new}\n"));
    }

    #[test]
    fn list_becomes_tolist() {
        assert_rewritten("list()", "tolist([])");
        assert_rewritten(
            "list(list(1), list(\"é\"))",
            "tolist([tolist([1]), tolist([\"é\"])])",
        );
        assert_rewritten("list(var.x...)", "tolist(var.x)");
        assert_rewritten("list(1)[0]", "tolist([1])[0]");
        assert_rewritten(
            "<<-E\n    x ${list(1)}\n    E",
            "<<-E\n    x ${tolist([1])}\n    E",
        );
    }

    #[test]
    fn map_becomes_tomap() {
        assert_rewritten(
            "map(\"a\", 1, var.k, list(2))",
            "tomap({\"a\" = 1, (var.k) = tolist([2])})",
        );
        assert_rewritten(
            "map(\n  \"a\", b ?\n 1 : 2,\n)",
            "tomap({\n  \"a\" = (b ?\n 1 : 2),\n})",
        );
        assert_rewritten(
            "\"${merge(x, map(\"a\", \"b\"))}\"",
            "\"${merge(x, tomap({\"a\" = \"b\"}))}\"",
        );
        assert_rewritten("map(\"a\", (!b))", "tomap({\"a\" = (!b)})");
    }

    #[test]
    fn a_map_with_a_missing_value_or_a_comment_in_a_pair_is_left_alone() {
        for call in [
            "map(\"a\")",
            "map(\"a\", 1 # c\n, \"b\", 2)",
            "map(\"a\", # why\n 1)",
        ] {
            assert_rewritten(call, call);
        }
    }

    #[test]
    fn types_are_not_calls() {
        assert!(calls_in("variable \"a\" { type = map(list(string)) }").is_empty());
    }

    #[test]
    fn the_outermost_guard_is_recorded() {
        let calls =
            calls_in("a = list(1) == b ? list(2) : try(map(), [for x in list() : list(x)])");
        let guards: Vec<_> = calls.iter().map(|call| call.evaluation.guard).collect();

        assert_eq!(guards[0], None);
        assert_eq!(guards[1..], [Some("a conditional"); 4]);
    }
}
