//! Tells whether a file has syntax that came with Terraform 0.12, and that 0.11 cannot parse.
//!
//! In 0.11 a value is a string, a number, a boolean, or a list or map of those. Everything else has
//! to stand inside `"${ ... }"`.

use hcl::edit::expr::Expression;
use hcl::edit::visit::{self, Visit};

use crate::syntax::view::{Body, SyntaxTree};
use crate::value::source::Source;

/// It parses the file again. The answer is no for JSON, and for a file that does not parse.
pub fn has_0_12_syntax(source: &Source) -> bool {
    let Ok(tree) = SyntaxTree::parse(source) else {
        return false;
    };
    let Body::Native(body) = tree.body() else {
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
            Expression::Array(_) | Expression::Object(_) => visit::visit_expr(self, expression),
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

    #[test]
    fn only_an_expression_outside_quotes_is_new() {
        for (value, expected) in [
            (r#""${list(var.a)}""#, false),
            (r#"["a", -1, { b = true, "c" = 1.5 }]"#, false),
            ("var.a", true),
            ("[{ a = null }]", true),
            ("string", true),
        ] {
            let source = Source::of("a.tf", format!("locals {{\n  a = {value}\n}}\n"));
            assert_eq!(has_0_12_syntax(&source), expected, "{value}");
        }
    }
}
