//! Tells whether a file has syntax that came with Terraform 0.12, and that 0.11 cannot parse.
//!
//! In 0.11 a value is a string, a number, a boolean, or a list or map of those. Everything else has
//! to stand inside `"${ ... }"`.

use hcl::edit::expr::Expression;
use hcl::edit::visit::{self, Visit};

use crate::syntax::view::Body;

/// The answer is no for JSON.
pub fn has_0_12_syntax(body: Body) -> bool {
    let Body::Native(body) = body else {
        return false;
    };

    let mut finder = BareExpressionFinder { found: false };
    finder.visit_body(body);
    finder.found
}

struct BareExpressionFinder {
    found: bool,
}

impl Visit for BareExpressionFinder {
    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            _ if self.found => {}
            Expression::Array(_) => visit::visit_expr(self, expression),
            // A key such as `a.b` is a plain name to 0.11.
            Expression::Object(object) => {
                for (_, value) in object {
                    self.visit_expr(value.expr());
                }
            }
            Expression::Bool(_)
            | Expression::Number(_)
            | Expression::String(_)
            | Expression::StringTemplate(_)
            | Expression::HeredocTemplate(_) => {}
            _ => self.found = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::view::SyntaxTree;
    use crate::value::source::Source;

    #[test]
    fn only_an_expression_outside_quotes_is_new() {
        for (value, expected) in [
            (r#""${list(var.a)}""#, false),
            (r#"["a", -1, { b = true, "c" = 1.5 }]"#, false),
            ("{ kubernetes.io = 1 }", false),
            ("var.a", true),
            ("[{ a = null }]", true),
            ("string", true),
        ] {
            let source = Source::of("a.tf", format!("locals {{\n  a = {value}\n}}\n"));
            let tree = SyntaxTree::parse(&source).ok().unwrap();
            assert_eq!(has_0_12_syntax(tree.body()), expected, "{value}");
        }
    }
}
