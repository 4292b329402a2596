//! Finds calls of the functions `list()` and `map()`, which Terraform 0.15 removed.
//!
//! Such a call fails only when it is evaluated. Each is therefore recorded with its guard: the
//! outermost construct around it, such as a conditional, that may keep it from being evaluated.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, FuncCall};
use hcl::edit::structure::{Attribute, Block};
use hcl::edit::template::Directive;
use hcl::edit::visit::{self, Visit};
use memchr::memmem;

use super::feature_use::FeatureUse;
use super::rewrite;
use crate::config::json_templates::for_each_template;
use crate::known::removals::{Construct, Feature};
use crate::syntax::range_of;
use crate::syntax::view::Body;
use crate::value::source::Source;

pub fn find(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    // Searching the text costs far less than walking the tree, and rules out most files.
    let text = source.text.as_bytes();
    if memmem::find(text, b"list").is_none() && memmem::find(text, b"map").is_none() {
        return Vec::new();
    }

    let mut finder = CallFinder {
        source,
        guard: None,
        enclosing_tries: 0,
        enclosing_branches: 0,
        json_string: None,
        argument: String::new(),
        uses: Vec::new(),
    };
    match body {
        Body::Native(body) => finder.visit_body(body),
        Body::Json(json) => for_each_template(json, &mut |template| {
            finder.json_string = Some(template.range);
            finder.visit_expr(template.expression);
        }),
    }
    finder.uses
}

struct CallFinder<'a> {
    source: &'a Arc<Source>,
    guard: Option<&'static str>,
    /// How many calls of `try` or `can` are around the place that is being read.
    enclosing_tries: usize,
    /// How many branches of conditionals are.
    enclosing_branches: usize,
    /// In a JSON file, the range of the string that is being read.
    json_string: Option<Range<usize>>,
    /// In native syntax, the name of the argument that is being read.
    argument: String,
    uses: Vec<FeatureUse>,
}

impl CallFinder<'_> {
    /// Runs `visit` under `guard`, unless there is a guard further out.
    fn guarded(&mut self, guard: &'static str, visit: impl FnOnce(&mut Self)) {
        let outer = self.guard;
        self.guard = outer.or(Some(guard));
        visit(self);
        self.guard = outer;
    }

    /// Looks at the call of a built-in function that covers `range`, and at its arguments.
    fn visit_builtin_call(&mut self, call: &FuncCall, range: Range<usize>) {
        match call.name.name.as_str() {
            "list" => {
                self.record(Construct::ListFunction, call, range);
                self.visit_func_args(&call.args);
            }
            "map" => {
                self.record(Construct::MapFunction, call, range);
                self.visit_func_args(&call.args);
            }
            "try" | "can" => {
                self.enclosing_tries += 1;
                self.guarded("try() or can()", |finder| {
                    finder.visit_func_args(&call.args)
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

    fn record(&mut self, construct: Construct, call: &FuncCall, range: Range<usize>) {
        let construct = if call.args.is_empty() {
            Construct::EmptyCall
        } else {
            construct
        };
        let name = range.start..range.start + call.name.name.as_str().len();

        // Offsets inside a JSON string do not fit the file, so such a call is not rewritten.
        let edits = match self.json_string {
            Some(_) => None,
            None => rewrite::edits(&self.source.text, call, range),
        };

        self.uses.push(FeatureUse {
            feature: Feature::Syntax(construct),
            span: self.source.span(self.json_string.clone().unwrap_or(name)),
            guard: self.guard,
            is_caught: self.enclosing_tries > 0,
            is_in_branch: self.enclosing_branches > 0,
            module_call: None,
            argument: self.json_string.is_none().then(|| self.argument.clone()),
            edits: edits.unwrap_or_default(),
        });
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

impl Visit for CallFinder<'_> {
    fn visit_block(&mut self, block: &Block) {
        match block.ident.as_str() {
            "variable" | "output" => self.visit_all_but_type(block),
            "content" => self.guarded("a dynamic block", |finder| finder.visit_body(&block.body)),
            _ => self.visit_body(&block.body),
        }
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        attribute.key.as_str().clone_into(&mut self.argument);
        self.visit_expr(&attribute.value);
    }

    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::FuncCall(call) if !call.name.is_namespaced() => {
                self.visit_builtin_call(call, range_of(expression));
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_directive(&mut self, directive: &Directive) {
        self.guarded("a template directive", |finder| {
            visit::visit_directive(finder, directive);
        });
    }

    fn visit_conditional(&mut self, conditional: &Conditional) {
        self.visit_expr(&conditional.cond_expr);

        self.enclosing_branches += 1;
        self.guarded("a conditional", |finder| {
            finder.visit_expr(&conditional.true_expr);
            finder.visit_expr(&conditional.false_expr);
        });
        self.enclosing_branches -= 1;
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.visit_expr(&node.intro.collection_expr);

        self.guarded("a for expression", |finder| {
            if let Some(key) = &node.key_expr {
                finder.visit_expr(key);
            }
            finder.visit_expr(&node.value_expr);
            if let Some(condition) = &node.cond {
                finder.visit_expr(&condition.expr);
            }
        });
    }

    fn visit_binary_op(&mut self, operation: &BinaryOp) {
        match operation.operator.value() {
            BinaryOperator::And | BinaryOperator::Or => {
                self.guarded("&& or ||", |finder| {
                    visit::visit_binary_op(finder, operation)
                });
            }
            _ => visit::visit_binary_op(self, operation),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::view::SyntaxTree;
    use crate::value::edit;

    fn calls_in(text: &str) -> Vec<FeatureUse> {
        let source = Source::of("a.tf", text);
        find(&source, SyntaxTree::parse(&source).unwrap().body())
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
        let guards: Vec<_> = calls.iter().map(|call| call.guard).collect();

        assert_eq!(guards[0], None);
        assert_eq!(guards[1..], [Some("a conditional"); 4]);
    }
}
