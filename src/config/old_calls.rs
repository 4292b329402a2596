//! Finds calls of `list()` and `map()`, and rewrites them by changing punctuation only.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{BinaryOperator, Expression, FuncCall};
use hcl::edit::structure::{Attribute, Block};
use hcl::edit::template::Directive;
use hcl::edit::visit::{self, Visit};

use super::old_syntax::{Site, each_template};
use crate::known::removals::{Construct, Feature};
use crate::syntax::range_of;
use crate::syntax::view::Body;
use crate::value::edit::Edit;
use crate::value::source::Source;

struct Calls<'a> {
    source: &'a Arc<Source>,
    guard: Option<&'static str>,
    /// In a JSON file, the string that is being read: offsets inside it do not fit the file.
    string: Option<Range<usize>>,
    argument: String,
    sites: Vec<Site>,
}

pub fn find(source: &Arc<Source>, body: Body) -> Vec<Site> {
    let text = source.text.as_bytes();
    if memchr::memmem::find(text, b"list")
        .or_else(|| memchr::memmem::find(text, b"map"))
        .is_none()
    {
        return Vec::new();
    }
    let mut calls = Calls {
        source,
        guard: None,
        string: None,
        argument: String::new(),
        sites: Vec::new(),
    };
    match body {
        Body::Native(body) => calls.visit_body(body),
        Body::Json(json) => each_template(json, &mut |expression, range| {
            calls.string = Some(range);
            calls.visit_expr(expression);
        }),
    }
    calls.sites
}

impl Calls<'_> {
    fn guarded(&mut self, guard: &'static str, visit: impl FnOnce(&mut Self)) {
        let outer = self.guard;
        self.guard = outer.or(Some(guard));
        visit(self);
        self.guard = outer;
    }

    fn record(&mut self, construct: Construct, call: &FuncCall, whole: Range<usize>) {
        let name = whole.start..whole.start + call.name.name.as_str().len();
        let edits = if self.string.is_none() {
            rewrite(&self.source.text, call, whole)
        } else {
            None
        };
        self.sites.push(Site {
            feature: Feature::Syntax(if call.args.is_empty() {
                Construct::EmptyCall
            } else {
                construct
            }),
            span: self.source.span(self.string.clone().unwrap_or(name)),
            guard: self.guard,
            argument: self.argument.clone(),
            edits: edits.unwrap_or_default(),
        });
    }
}

impl Visit for Calls<'_> {
    fn visit_block(&mut self, block: &Block) {
        match block.ident.as_str() {
            // `type = list(string)` is a type, not a call.
            "variable" | "output" => {
                block
                    .body
                    .attributes()
                    .filter(|attribute| !attribute.has_key("type"))
                    .for_each(|a| self.visit_attr(a));
                block
                    .body
                    .blocks()
                    .for_each(|inner| self.visit_block(inner));
            }
            "content" => self.guarded("a dynamic block", |calls| calls.visit_body(&block.body)),
            _ => self.visit_body(&block.body),
        }
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        attribute.key.as_str().clone_into(&mut self.argument);
        self.visit_expr(&attribute.value);
    }

    fn visit_directive(&mut self, directive: &Directive) {
        self.guarded("a template directive", |calls| {
            visit::visit_directive(calls, directive)
        });
    }

    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::FuncCall(call) if !call.name.is_namespaced() => {
                match call.name.name.as_str() {
                    "list" => self.record(Construct::ListFunction, call, range_of(expression)),
                    "map" => self.record(Construct::MapFunction, call, range_of(expression)),
                    "try" | "can" => {
                        return self
                            .guarded("try() or can()", |calls| calls.visit_func_args(&call.args));
                    }
                    // Its second argument is a type.
                    "convert" => {
                        return call
                            .args
                            .iter()
                            .take(1)
                            .for_each(|value| self.visit_expr(value));
                    }
                    _ => {}
                }
                self.visit_func_args(&call.args);
            }
            Expression::Conditional(choice) => {
                self.visit_expr(&choice.cond_expr);
                self.guarded("a conditional", |calls| {
                    [&choice.true_expr, &choice.false_expr].map(|e| calls.visit_expr(e))[0]
                });
            }
            Expression::ForExpr(each) => {
                self.visit_expr(&each.intro.collection_expr);
                let parts = each
                    .key_expr
                    .iter()
                    .chain([&each.value_expr])
                    .chain(each.cond.iter().map(|cond| &cond.expr));
                self.guarded("a for expression", |calls| {
                    parts.for_each(|part| calls.visit_expr(part))
                });
            }
            Expression::BinaryOp(operation)
                if matches!(
                    operation.operator.value(),
                    BinaryOperator::And | BinaryOperator::Or
                ) =>
            {
                self.guarded("&& or ||", |calls| calls.visit_binary_op(operation));
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}

/// Whether what follows a value is its comma on the same line, or the end of the call.
fn ends_pair(after: &str) -> bool {
    after.trim_start_matches([' ', '\t']).starts_with(',') || after.trim() == ")"
}

fn rewrite(text: &str, call: &FuncCall, whole: Range<usize>) -> Option<Vec<Edit>> {
    let name = call.name.name.as_str();
    let open = whole.start
        + text
            .get(whole.clone())?
            .strip_prefix(name)?
            .strip_suffix(')')?
            .find('(')?
        + name.len();
    let (head, tail) = (whole.start..open + 1, whole.end - 1..whole.end);
    let arguments: Vec<&Expression> = call.args.iter().collect();
    if call.args.expand_final() {
        let ([only], "list") = (&arguments[..], name) else {
            return None;
        };
        let dots = range_of(*only).end + text[range_of(*only).end..whole.end].rfind("...")?;
        return Some(vec![
            Edit::replace(head, "tolist("),
            Edit::delete(dots..dots + 3),
        ]);
    }
    if name == "list" {
        return Some(vec![
            Edit::replace(head, "tolist(["),
            Edit::replace(tail, "])"),
        ]);
    }
    let mut edits = vec![Edit::replace(head, "tomap({")];
    for pair in arguments.chunks(2) {
        let [key, value] = pair else { return None };
        let (key_range, value_range) = (range_of(*key), range_of(*value));
        // Line breaks end an item in an object, though not an argument in a call.
        let between = key_range.end..value_range.start;
        let after = &text[value_range.end..whole.end];
        if text[between.clone()].trim() != "," || !ends_pair(after) {
            return None;
        }
        let bare_key = !matches!(
            key,
            Expression::String(_) | Expression::StringTemplate(_) | Expression::Parenthesis(_)
        );
        let loose = value.is_conditional()
            || value.is_binary_op()
            || value.is_unary_op()
            || value.is_traversal();
        let broken_value = loose && text[value_range.clone()].contains('\n');
        let wrap = |needed: bool, mark: &'static str| if needed { mark } else { "" };
        edits.push(Edit::insert(key_range.start, wrap(bare_key, "(")));
        edits.push(Edit::replace(
            between,
            format!("{} = {}", wrap(bare_key, ")"), wrap(broken_value, "(")),
        ));
        edits.push(Edit::insert(value_range.end, wrap(broken_value, ")")));
    }
    edits.push(Edit::replace(tail, "})"));
    Some(edits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::view::SyntaxTree;
    use crate::value::edit;

    fn sites(text: &str) -> Vec<Site> {
        let source = Source::of("a.tf", text);
        find(&source, SyntaxTree::parse(&source).unwrap().body())
    }

    #[test]
    fn calls_are_rewritten() {
        for (old, new) in [
            ("list()", "tolist([])"),
            (
                "list(list(1), list(\"é\"))",
                "tolist([tolist([1]), tolist([\"é\"])])",
            ),
            ("list(var.x...)", "tolist(var.x)"),
            ("list(1)[0]", "tolist([1])[0]"),
            (
                "map(\"a\", 1, var.k, list(2))",
                "tomap({\"a\" = 1, (var.k) = tolist([2])})",
            ),
            (
                "map(\n  \"a\", b ?\n 1 : 2,\n)",
                "tomap({\n  \"a\" = (b ?\n 1 : 2),\n})",
            ),
            (
                "\"${merge(x, map(\"a\", \"b\"))}\"",
                "\"${merge(x, tomap({\"a\" = \"b\"}))}\"",
            ),
            (
                "<<-E\n    x ${list(1)}\n    E",
                "<<-E\n    x ${tolist([1])}\n    E",
            ),
            ("map(\"a\")", "map(\"a\")"),
            (
                "map(\"a\", 1 # c\n, \"b\", 2)",
                "map(\"a\", 1 # c\n, \"b\", 2)",
            ),
            ("map(\"a\", (!b))", "tomap({\"a\" = (!b)})"),
            ("map(\"a\", # why\n 1)", "map(\"a\", # why\n 1)"),
        ] {
            let text = format!("a = {old}\n");
            let edits = sites(&text)
                .into_iter()
                .flat_map(|site| site.edits)
                .collect();
            assert_eq!(edit::apply(&text, edits), format!("a = {new}\n"));
        }
    }

    #[test]
    fn types_are_not_calls_and_branches_are_guarded() {
        assert!(sites("variable \"a\" { type = map(list(string)) }").is_empty());
        let guards: Vec<_> =
            sites("a = list(1) == b ? list(2) : try(map(), [for x in list() : list(x)])")
                .iter()
                .map(|s| s.guard)
                .collect();
        assert_eq!(
            guards,
            [
                None,
                Some("a conditional"),
                Some("a conditional"),
                Some("a conditional"),
                Some("a conditional")
            ]
        );
    }
}
